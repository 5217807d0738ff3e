/* Integers as decimal digits, eight at a time in one word.
 *
 * Each pq_put function writes at `at` and gives the end of its text. It may spoil bytes after that
 * end, which the next text then covers, or which fall in a buffer's slack. */
#pragma once

#include "base/bytes.h"

#define PQ_UNROLLED _Pragma("GCC unroll 4") /* before a loop whose body is a few moves */
#define PQ_ASCII_ZEROS UINT64_C(0x3030303030303030)

enum { PQ_E4 = 10000, PQ_E8 = 100000000 };

extern const uint64_t pq_powers_of_ten[20], pq_powers_of_five[26];
extern const char pq_digit_fours[PQ_E4][4]; /* "0000" to "9999" */

PQ_INLINE void pq_store64(uint8_t *at, uint64_t word)
{
    memcpy(at, &word, sizeof word);
}

/* Zero has one digit. */
PQ_INLINE unsigned pq_digit_count(uint64_t value)
{
    unsigned bits = 64 - (unsigned)__builtin_clzll(value | 1);
    unsigned at_least = bits * 1233 >> 12; /* 1233 / 4096 is log10(2) */
    return at_least + ((value | 1) >= pq_powers_of_ten[at_least]);
}

/* The text of a value under 10^4, with leading zeros, as a word. */
PQ_INLINE uint64_t pq_four_digits(uint32_t value)
{
    return pq_load32(pq_digit_fours[value]);
}

/* The same under 10^8. */
PQ_INLINE uint64_t pq_eight_digits(uint32_t value)
{
    return pq_four_digits(value / PQ_E4) | pq_four_digits(value % PQ_E4) << 32;
}

/* Exactly `count` digits, from 1 to 8, of a value that has no more. */
PQ_INLINE uint8_t *pq_put_few_digits(uint8_t *at, uint32_t value, unsigned count)
{
    pq_store64(at, pq_eight_digits(value) >> (64 - 8 * count));
    return at + count;
}

/* The same, for 1 to 20 digits. */
PQ_INLINE uint8_t *pq_put_digits(uint8_t *at, uint64_t value, unsigned count)
{
    if (count <= 8)
        return pq_put_few_digits(at, (uint32_t)value, count);
    uint64_t high = value / PQ_E8;
    if (count <= 16) {
        pq_put_few_digits(at, (uint32_t)high, count - 8);
    } else {
        pq_put_few_digits(at, (uint32_t)(high / PQ_E8), count - 16);
        pq_put_few_digits(at + count - 16, high % PQ_E8, 8);
    }
    return pq_put_few_digits(at + count - 8, value % PQ_E8, 8);
}

/* A value under 10^8, without leading zeros. */
PQ_INLINE uint8_t *pq_put_small(uint8_t *at, uint32_t value)
{
    uint64_t text = pq_eight_digits(value);
    unsigned zeros = (unsigned)__builtin_ctzll((text ^ PQ_ASCII_ZEROS) | UINT64_C(1) << 56) / 8;
    pq_store64(at, text >> 8 * zeros);
    return at + 8 - zeros;
}

PQ_INLINE uint8_t *pq_put_unsigned(uint8_t *at, uint64_t value)
{
    if (value < PQ_E8)
        return pq_put_small(at, (uint32_t)value);
    uint64_t high = value / PQ_E8;
    if (high < PQ_E8)
        at = pq_put_small(at, (uint32_t)high);
    else
        at = pq_put_few_digits(pq_put_small(at, (uint32_t)(high / PQ_E8)), high % PQ_E8, 8);
    return pq_put_few_digits(at, value % PQ_E8, 8);
}

PQ_INLINE uint8_t *pq_put_byte(uint8_t *at, uint8_t byte)
{
    *at = byte;
    return at + 1;
}

/* Signs and the like follow no pattern, so this does not branch. */
PQ_INLINE uint8_t *pq_put_byte_if(uint8_t *at, uint8_t byte, bool wanted)
{
    *at = byte;
    return at + wanted;
}

PQ_INLINE uint64_t pq_magnitude(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

PQ_INLINE uint8_t *pq_put_signed(uint8_t *at, int64_t value)
{
    return pq_put_unsigned(pq_put_byte_if(at, '-', value < 0), pq_magnitude(value));
}

PQ_INLINE uint8_t *pq_put_hex(uint8_t *at, uint8_t byte)
{
    at[0] = (uint8_t) "0123456789abcdef"[byte >> 4];
    at[1] = (uint8_t) "0123456789abcdef"[byte & 15];
    return at + 2;
}
