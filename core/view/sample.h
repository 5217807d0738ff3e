/* A simple random sample of the numbers below some limit: every subset of its size is equally
 * likely. It is never stored. Any part of it is worked out from the seed when it is asked for, and
 * comes out the same in any order. Safe for any thread. */
#pragma once

#include "base/memory.h"

typedef struct pq_sample pq_sample;

/* Drawing takes time that grows with the square root of the size, so this bounds it. */
#define PQ_MOST_SAMPLED ((uint64_t)1 << 40)

/* A shared object. `size` is at most `limit`. */
PQ_FRESH pq_sample *pq_sample_new(uint64_t limit, uint64_t size, uint64_t seed);

/* How many of its numbers are below `number`. */
uint64_t pq_sample_rank(pq_sample *sample, uint64_t number);

/* Turns rising ranks into the numbers that have them. */
void pq_sample_select(pq_sample *sample, uint64_t *ranks, size_t count);

/* How many of some rising numbers are below `limit`. */
static inline size_t pq_count_below(const uint64_t *rising, size_t count, uint64_t limit)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (rising[middle] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
