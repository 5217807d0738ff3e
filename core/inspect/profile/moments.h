/* The mean and the standard deviation of numbers of one type: integers, decimals or floats. */
#pragma once

#include "sort/exact_sum.h"

static inline bool pq_type_is_number(const pq_type *type)
{
    return pq_type_can_be_summed(type) && type->kind != PQ_KIND_BOOLEAN;
}

/* Set `type`, which is a number's, and zero the rest. */
typedef struct {
    const pq_type *type;
    uint64_t count;
    pq_exact_sum sum;

    /* Of the values less the first, so that large numbers that lie close together lose nothing. */
    __int128 first[PQ_MOST_TERMS];
    size_t first_count;
    long double first_float, mean, squares;
} pq_moments;

/* Adds a value `count` times. The last digit of the deviation may depend on the order. */
void pq_moments_add(pq_moments *self, pq_bytes value, uint64_t count);

double pq_moments_mean(const pq_moments *self);   /* of at least one value */
double pq_moments_stddev(const pq_moments *self); /* of a sample, so of at least two */
