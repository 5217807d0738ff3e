/* The hybrid of runs and bit-packing, which holds levels, dictionary indices and booleans. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

typedef struct {
    pq_bytes in; /* after the current run */
    unsigned width;
    uint64_t left;         /* in the current run */
    const uint8_t *packed; /* NULL in a run of one value */
    uint64_t bit;
    uint32_t value;
} pq_rle;

/* `in` has no length before it, and `width` is at most 32. */
pq_rle pq_rle_start(pq_bytes in, unsigned width);

/* `out` has PQ_SLACK after it. The second is for a width of at most 8. */
PQ_CHECKED pq_status pq_rle_read(pq_rle *rle, size_t count, uint32_t *out, pq_error *err);
PQ_CHECKED pq_status pq_rle_read_bytes(pq_rle *rle, size_t count, uint8_t *out, pq_error *err);
PQ_CHECKED pq_status pq_rle_skip(pq_rle *rle, uint64_t count, pq_error *err);

/* Skips `count` values only if one run shows that they all equal `value`. */
bool pq_rle_skip_equal(pq_rle *rle, uint64_t count, uint32_t value);
