/* Integers packed from the least significant bit. The input has PQ_SLACK readable bytes after it,
 * and the caller has checked that the bits asked for are there. */
#pragma once

#include "base/bytes.h"

/* One value of 0 to 64 bits, starting `bit` bits into `data`. */
static inline uint64_t pq_unpack_one(const uint8_t *data, uint64_t bit, unsigned width)
{
    unsigned shift = bit % 8;
    uint64_t value = pq_load64(data + bit / 8) >> shift;
    if (shift + width > 64)
        value |= (uint64_t)data[bit / 8 + 8] << (64 - shift);
    return width < 64 ? value & (((uint64_t)1 << width) - 1) : value;
}

/* `count` values of up to 32 bits. It may write 7 more than that. */
void pq_unpack(const uint8_t *data, uint64_t bit, unsigned width, size_t count, uint32_t *out);
void pq_unpack_plain(const uint8_t *data, uint64_t bit, unsigned width, size_t count,
                     uint32_t *out);

/* The same for values of up to 8 bits, into bytes. */
void pq_unpack_bytes(const uint8_t *data, uint64_t bit, unsigned width, size_t count, uint8_t *out);
