/* DELTA_BINARY_PACKED, as a stream of integers. The state is a plain value. Arithmetic wraps in 64
 * bits, so that the low 32 are right whether or not a writer of INT32 let its deltas overflow. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

typedef struct {
    pq_bytes in; /* after the current miniblock */
    uint64_t miniblocks, miniblock_values;
    uint64_t left; /* in the stream */
    uint64_t last, min_delta;
    pq_bytes widths; /* of the block's miniblocks still to come */

    const uint8_t *packed; /* the current miniblock */
    uint64_t bit, packed_left;
    unsigned width;
} pq_delta;

PQ_CHECKED pq_status pq_delta_start(pq_delta *delta, pq_bytes in, pq_error *err);

/* Reads integers of `width` bytes, 4 or 8. */
PQ_CHECKED pq_status pq_delta_read(pq_delta *delta, size_t count, size_t width, void *out,
                                   pq_error *err);

/* Finds the bytes that follow the stream, without decoding it. */
PQ_CHECKED pq_status pq_delta_rest(pq_delta delta, pq_bytes *rest, pq_error *err);
