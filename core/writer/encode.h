/* The encodings that we write. Each adds to `out`. */
#pragma once

#include "base/buffer.h"

unsigned pq_bit_width(uint64_t greatest);

/* The hybrid of runs and bit-packing, with no length before it. `width` is 1 to 32. */
void pq_encode_runs(const uint32_t *values, size_t count, unsigned width, pq_buffer *out);

/* Levels as a v1 page holds them, after their length. `greatest` is not 0. */
void pq_encode_levels(pq_bytes levels, uint8_t greatest, pq_buffer *out);

/* PLAIN, from one byte for each, 0 or 1. */
void pq_encode_booleans(pq_bytes values, pq_buffer *out);

/* DELTA_BINARY_PACKED and BYTE_STREAM_SPLIT, from PLAIN values of `width` bytes, 4 or 8. */
void pq_encode_delta(pq_bytes values, size_t width, pq_buffer *out);
void pq_encode_split(pq_bytes values, size_t width, pq_buffer *out);
