/* A borrowed run of bytes, and the checked way to read input: take from its front. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Parquet's integers are loaded as is");

#define PQ_KIB ((uint64_t)1 << 10)
#define PQ_MIB ((uint64_t)1 << 20)
#define PQ_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PQ_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PQ_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Buffers and blobs have this many spare bytes after their end, so that a kernel may load or
 * store a whole word or vector there. What they hold means nothing. */
enum { PQ_SLACK = 64 };

#define PQ_INLINE static inline __attribute__((always_inline))

typedef struct {
    const uint8_t *data;
    size_t size;
} pq_bytes;

/* The arguments of "%.*s". */
#define PQ_BYTES_ARG(bytes) (int)(bytes).size, (const char *)(bytes).data

static inline pq_bytes pq_bytes_of(const char *text)
{
    return (pq_bytes){(const uint8_t *)text, strlen(text)};
}

/* Orders as unsigned bytes, a prefix first. */
static inline int pq_bytes_compare(pq_bytes a, pq_bytes b)
{
    size_t common = PQ_MIN(a.size, b.size);
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool pq_bytes_equal(pq_bytes a, pq_bytes b)
{
    return a.size == b.size && pq_bytes_compare(a, b) == 0;
}

static inline bool pq_bytes_is(pq_bytes bytes, const char *text)
{
    return pq_bytes_equal(bytes, pq_bytes_of(text));
}

static inline uint32_t pq_load32(const void *from)
{
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline uint64_t pq_load64(const void *from)
{
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

/* Each of these gives false if `in` is too short. */

static inline bool pq_take(pq_bytes *in, uint64_t size, pq_bytes *out)
{
    if (size > in->size)
        return false;
    *out = (pq_bytes){in->data, size};
    if (size) {
        in->data += size;
        in->size -= size;
    }
    return true;
}

/* A little-endian unsigned integer of up to 8 bytes. */
static inline bool pq_take_uint(pq_bytes *in, size_t width, uint64_t *out)
{
    pq_bytes taken;
    if (!pq_take(in, width, &taken))
        return false;
    *out = 0;
    for (size_t i = 0; i < width; i++)
        *out |= (uint64_t)taken.data[i] << (8 * i);
    return true;
}

/* The same, big-endian, of 1 to 8 bytes. */
static inline bool pq_take_big_endian(pq_bytes *in, size_t width, uint64_t *out)
{
    if (!pq_take_uint(in, width, out))
        return false;
    *out = __builtin_bswap64(*out) >> (64 - 8 * width);
    return true;
}

/* ULEB128. Also false, with bytes left in `in`, if it runs past 64 bits. */
static inline bool pq_take_varint(pq_bytes *in, uint64_t *out)
{
    *out = 0;
    for (unsigned shift = 0; shift < 64 && in->size; shift += 7) {
        uint8_t byte = *in->data++;
        in->size--;
        *out |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static inline int64_t pq_unzigzag(uint64_t value)
{
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}
