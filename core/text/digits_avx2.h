/* What the AVX2 kernels share: four values to a vector, and their decimal digits.
 *
 * Each value is spelled with leading zeros in a slot of its own, and its cell points at the part
 * that is wanted. A block of values goes through one step after another, since in a single loop
 * each vector would wait for the long chain of multiplications of the one before. */
#pragma once

#include <immintrin.h>

#include "text/kernel.h"

#define AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt,fma")))

enum { LANES = 4, BLOCK_VALUES = 64, VECTORS = BLOCK_VALUES / LANES };
enum { DIGITS = 24, SLOT_BYTES = 32 };

typedef uint64_t words __attribute__((vector_size(32)));
typedef int64_t signed_words __attribute__((vector_size(32)));
typedef double reals __attribute__((vector_size(32)));
typedef uint16_t pairs __attribute__((vector_size(32)));
typedef int8_t bytes __attribute__((vector_size(32)));

/* Of the low 32 bits. */
AVX2 PQ_INLINE words times(words value, uint32_t factor)
{
    return (words)_mm256_mul_epu32((__m256i)value, _mm256_set1_epi64x(factor));
}

/* The high 16 bits of the product. */
AVX2 PQ_INLINE pairs times_fraction(pairs value, uint16_t factor)
{
    return (pairs)_mm256_mulhi_epu16((__m256i)value, _mm256_set1_epi16((short)factor));
}

AVX2 PQ_INLINE bool is_zero(words value)
{
    return _mm256_testz_si256((__m256i)value, (__m256i)value);
}

/* A byte for each digit of two values under 10^4. It divides by multiplying, and puts each
 * remainder beside its quotient. */
AVX2 PQ_INLINE words four_digits_twice(words fours)
{
    pairs hundreds = times_fraction((pairs)fours, 5243) >> 3;
    words rest = fours - (words)_mm256_madd_epi16((__m256i)hundreds, _mm256_set1_epi16(100));
    pairs twos = (pairs)((words)hundreds | rest << 16), tens = times_fraction(twos, 6554);
    pairs ones = twos - (pairs)_mm256_maddubs_epi16((__m256i)tens, _mm256_set1_epi8(10));
    return (words)(tens | ones << 8);
}

/* The same for one value under 10^8. */
AVX2 PQ_INLINE words eight_digits(words value)
{
    words upper = times(value, 109951163) >> 40;
    return four_digits_twice(upper | (value - times(upper, PQ_E4)) << 32);
}

/* Turns three vectors of eight digits into one of DIGITS for each value, followed by zeros. */
AVX2 PQ_INLINE void line_up(words first, words middle, words last, bytes *out)
{
    __m256i even = _mm256_unpacklo_epi64((__m256i)first, (__m256i)middle);
    __m256i odd = _mm256_unpackhi_epi64((__m256i)first, (__m256i)middle);
    __m256i even_end = _mm256_unpacklo_epi64((__m256i)last, _mm256_setzero_si256());
    __m256i odd_end = _mm256_unpackhi_epi64((__m256i)last, _mm256_setzero_si256());
    out[0] = (bytes)_mm256_permute2x128_si256(even, even_end, 0x20);
    out[1] = (bytes)_mm256_permute2x128_si256(odd, odd_end, 0x20);
    out[2] = (bytes)_mm256_permute2x128_si256(even, even_end, 0x31);
    out[3] = (bytes)_mm256_permute2x128_si256(odd, odd_end, 0x31);
}

/* Adding 2^52 to a double rounds it to an integer, which is then in its low bits. */
#define ROUNDER 0x1p52
#define ROUNDER_BITS UINT64_C(0x4330000000000000)

typedef struct {
    words quotient, remainder;
} division;

/* Takes a quotient that was rounded to the nearest, and the low 32 bits of what that leaves. */
AVX2 PQ_INLINE division round_down(words quotient, words left, uint32_t divisor)
{
    words borrows = (words)((signed_words)(left << 32) < 0);
    return (division){quotient + borrows, (left + (borrows & divisor)) & UINT32_MAX};
}

/* The divisor is under 2^31, and the quotient under 2^48. */
AVX2 PQ_INLINE division divide(words value, uint32_t divisor)
{
    reals upper = (reals)(value >> 32 | ROUNDER_BITS) - ROUNDER;
    reals lower = (reals)((value & UINT32_MAX) | ROUNDER_BITS) - ROUNDER;
    reals whole = _mm256_fmadd_pd(upper, _mm256_set1_pd(0x1p32), lower);
    words quotient = (words)(whole * (1.0 / divisor) + ROUNDER) ^ ROUNDER_BITS;
    return round_down(quotient, value - times(quotient, divisor), divisor);
}

pq_kernel pq_render_int32_avx2, pq_render_int64_avx2, pq_render_decimal32_avx2,
    pq_render_decimal64_avx2, pq_render_float_avx2, pq_render_double_avx2, pq_render_timestamp_avx2;
