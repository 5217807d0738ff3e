/* The kernels of integers and floats with AVX2, four values to a vector. Each value is spelled with
 * leading zeros in a slot of its own, and its cell points at the part that is wanted.
 *
 * A block of values goes through one step after another. In a single loop, each vector would wait
 * for the long chain of multiplications of the one before. */
#include "text/kernel.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt,fma")))

enum { LANES = 4, BLOCK_VALUES = 64, VECTORS = BLOCK_VALUES / LANES };
enum { DIGITS = 24, SLOT_BYTES = 32 };

typedef uint64_t words __attribute__((vector_size(32)));
typedef int64_t signed_words __attribute__((vector_size(32)));
typedef double reals __attribute__((vector_size(32)));
typedef uint16_t pairs __attribute__((vector_size(32)));
typedef int8_t bytes __attribute__((vector_size(32)));

typedef struct {
    size_t vectors;
    reals exact[VECTORS];              /* a float's magnitude, */
    reals reach[VECTORS];              /* and how far from that a decimal still reads back */
    words high[VECTORS], low[VECTORS]; /* a magnitude is high * 10^8 + low, */
    words decimals[VECTORS];           /* and for a float, over ten to this power */
    words negative[VECTORS];           /* 1 or 0 */
    bytes digits[BLOCK_VALUES];        /* from 0 to 9, not yet text */
} block;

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

AVX2 static void spell(block *self)
{
    for (size_t i = 0; i < self->vectors; i++) {
        words first = {0}, middle = self->high[i], last = eight_digits(self->low[i]);
        if (!is_zero(middle)) {
            words top = times(middle >> 8, 1441151881) >> 49; /* over 10^8 */
            first = four_digits_twice(top << 32);
            middle = eight_digits(middle - times(top, PQ_E8));
        }
        __m256i even = _mm256_unpacklo_epi64((__m256i)first, (__m256i)middle);
        __m256i odd = _mm256_unpackhi_epi64((__m256i)first, (__m256i)middle);
        __m256i even_end = _mm256_unpacklo_epi64((__m256i)last, _mm256_setzero_si256());
        __m256i odd_end = _mm256_unpackhi_epi64((__m256i)last, _mm256_setzero_si256());
        bytes *out = self->digits + i * LANES;
        out[0] = (bytes)_mm256_permute2x128_si256(even, even_end, 0x20);
        out[1] = (bytes)_mm256_permute2x128_si256(odd, odd_end, 0x20);
        out[2] = (bytes)_mm256_permute2x128_si256(even, even_end, 0x31);
        out[3] = (bytes)_mm256_permute2x128_si256(odd, odd_end, 0x31);
    }
}

AVX2 PQ_INLINE uint32_t nonzero(bytes digits)
{
    return (uint32_t)_mm256_movemask_epi8((__m256i)(digits > 0));
}

AVX2 PQ_INLINE uint64_t lane(const words *vectors, size_t index)
{
    return pq_load64((const uint8_t *)vectors + index * sizeof(uint64_t));
}

/* Adding 2^52 to a double rounds it to an integer, which is then in its low bits. */
#define ROUNDER 0x1p52
#define ROUNDER_BITS UINT64_C(0x4330000000000000)

/* `high` was rounded to the nearest, so `low` may be negative. Only its low 32 bits count. */
AVX2 PQ_INLINE void set_magnitudes(block *self, size_t i, words high, words low)
{
    words borrows = (words)((signed_words)(low << 32) < 0);
    self->high[i] = high + borrows;
    self->low[i] = (low + (borrows & PQ_E8)) & UINT32_MAX;
}

AVX2 PQ_INLINE signed_words load_integers(const uint8_t *values, size_t width, size_t i)
{
    const void *from = values + i * LANES * width;
    return (signed_words)(width == 4 ? _mm256_cvtepi32_epi64(_mm_loadu_si128(from))
                                     : _mm256_loadu_si256(from));
}

/* Most integers are from 0 to 10^8, and need a slot of only one word. False if these are not. */
AVX2 PQ_INLINE bool put_small_integers(const uint8_t *values, size_t width, size_t vectors,
                                       uint8_t *text, pq_cell *cells)
{
    _Static_assert(offsetof(pq_cell, size) == 8 && sizeof(pq_cell) == 16, "a cell is two words");
    for (size_t i = 0; i < vectors; i++) {
        signed_words value = load_integers(values, width, i);
        if (!is_zero((words)((value < 0) | (value >= PQ_E8))))
            return false;
        /* The middle lanes change places, so that the cells can be stored with no more crossing. */
        words digits = eight_digits((words)_mm256_permute4x64_epi64((__m256i)value, 0xD8));
        words marked = digits | UINT64_C(1) << 56;
        bytes is_leading = (bytes)((marked - 1) & ~marked) < 0;
        words leading = (words)_mm256_sad_epu8((__m256i)(is_leading & 1), _mm256_setzero_si256());
        words starts = {0}, sizes = 8 - leading, spelled = digits | PQ_ASCII_ZEROS;
        if (text) {
            uint8_t *slots = memcpy(text + i * sizeof spelled, &spelled, sizeof spelled);
            starts = (uintptr_t)slots + (words){0, 8, 16, 24} + leading;
        }
        __m256i *out = (void *)(cells + i * LANES);
        _mm256_storeu_si256(out, _mm256_unpacklo_epi64((__m256i)starts, (__m256i)sizes));
        _mm256_storeu_si256(out + 1, _mm256_unpackhi_epi64((__m256i)starts, (__m256i)sizes));
    }
    return true;
}

AVX2 PQ_INLINE void put_integers(block *self, const uint8_t *values, size_t width, uint8_t *text,
                                 pq_cell *cells)
{
    if (put_small_integers(values, width, self->vectors, text, cells))
        return;
    for (size_t i = 0; i < self->vectors; i++) {
        signed_words value = load_integers(values, width, i);
        words signs = (words)(value < 0), magnitude = ((words)value ^ signs) - signs;
        reals coarse = (reals)(magnitude >> 12 | ROUNDER_BITS) - ROUNDER;
        words high = (words)(coarse * (4096.0 / PQ_E8) + ROUNDER) ^ ROUNDER_BITS;
        set_magnitudes(self, i, high, magnitude - times(high, PQ_E8));
        self->negative[i] = signs >> 63;
    }
    spell(self);
    for (size_t i = 0, count = self->vectors * LANES; i < count; i++) {
        unsigned first = _tzcnt_u32(nonzero(self->digits[i]) | 1U << (DIGITS - 1));
        size_t start = first - lane(self->negative, i);
        uint8_t *slot = text ? text + i * SLOT_BYTES : NULL;
        if (slot) {
            _mm256_storeu_si256((void *)slot, (__m256i)(self->digits[i] + '0'));
            slot[first - 1] = '-';
        }
        cells[i] = (pq_cell){slot ? slot + start : NULL, (uint32_t)(DIGITS - start), 0};
    }
}

AVX2 PQ_INLINE reals nearest(reals value)
{
    return _mm256_round_pd(value, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

AVX2 PQ_INLINE reals magnitude_of(reals value)
{
    return (reals)((words)value & INT64_MAX);
}

AVX2 PQ_INLINE reals load_reals(const uint8_t *values, size_t width, size_t i)
{
    const void *from = values + i * LANES * width;
    return width == 4 ? (reals)_mm256_cvtps_pd((__m128)_mm_loadu_si128(from))
                      : (reals)_mm256_loadu_si256(from);
}

/* Gives a bit for each value that is unusual: shown with an exponent, or too large to have a
 * fraction. Those are taken for zero. */
AVX2 PQ_INLINE uint64_t take_reals(block *self, const uint8_t *values, size_t width)
{
    const unsigned fraction_bits = width == 4 ? 23 : 52;
    const double least = 1e-4, limit = (double)(UINT64_C(1) << (fraction_bits - 1));
    uint64_t unusual = 0;
    for (size_t i = 0; i < self->vectors; i++) {
        reals value = load_reals(values, width, i), magnitude = magnitude_of(value);
        words usual = (words)(((magnitude >= least) & (magnitude < limit)) | (magnitude == 0));
        unusual |= (uint64_t)_mm256_movemask_pd((reals)~usual) << i * LANES;
        self->exact[i] = (reals)((words)magnitude & usual);
        words exponent = (words)_mm256_max_pd(self->exact[i], _mm256_set1_pd(least)) >> 52;
        self->reach[i] = (reals)((exponent - fraction_bits - 1) << 52);
        self->decimals[i] = (times(1023 + fraction_bits - exponent, 1233) >> 12) + 1;
        self->negative[i] = (words)value >> 63;
    }
    return unusual;
}

/* The method of pq_shortest_usual(), in doubles: a product and its rounding error are together
 * exact. A power of two in this range needs no care of its own, as the tests show for each. */
AVX2 static void find_shortest(block *self)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9, 1e10,
                                    1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20};
    for (size_t i = 0; i < self->vectors; i++) {
        const words *tens = self->decimals + i;
        reals power = {powers[lane(tens, 0)], powers[lane(tens, 1)], powers[lane(tens, 2)],
                       powers[lane(tens, 3)]};
        reals product = self->exact[i] * power;
        reals error = _mm256_fmsub_pd(self->exact[i], power, product);
        reals high = nearest(product * (1.0 / PQ_E8));
        reals low = _mm256_fnmadd_pd(high, _mm256_set1_pd(PQ_E8), product);
        reals ten = nearest((low + error) * 0.1) * 10;
        reals ten_fits = (reals)(magnitude_of(low - ten + error) <= self->reach[i] * power);
        low = _mm256_blendv_pd(nearest(low) + nearest(error), ten, ten_fits);
        set_magnitudes(self, i, (words)(high + ROUNDER) ^ ROUNDER_BITS,
                       (words)(low + 1.5 * ROUNDER));
    }
}

AVX2 PQ_INLINE void put_reals(block *self, uint8_t *text, pq_cell *cells)
{
    static const int8_t window[2 * SLOT_BYTES] = {[SLOT_BYTES... 2 * SLOT_BYTES - 1] = -1};
    find_shortest(self);
    spell(self);
    for (size_t i = 0, count = self->vectors * LANES; i < count; i++) {
        size_t point = DIGITS - lane(self->decimals, i);
        uint32_t shown = nonzero(self->digits[i]) | 3U << (point - 1); /* a digit on each side */
        size_t first = _tzcnt_u32(shown), start = first - lane(self->negative, i);
        uint8_t *slot = text ? text + i * SLOT_BYTES : NULL;
        if (slot) {
            /* The digits after the point move up by one, to make room for it. */
            __m256i moved = _mm256_loadu_si256((void *)((int8_t *)&self->digits[i] - 1));
            __m256i is_after = _mm256_loadu_si256((const void *)(window + SLOT_BYTES - point));
            bytes digits = (bytes)_mm256_blendv_epi8((__m256i)self->digits[i], moved, is_after);
            _mm256_storeu_si256((void *)slot, (__m256i)(digits + '0'));
            slot[point] = '.';
            slot[first - 1] = '-';
        }
        cells[i] =
            (pq_cell){slot ? slot + start : NULL, (uint32_t)(33 - _lzcnt_u32(shown) - start), 0};
    }
}

/* The plain kernel does what is unusual, the last few values, and all that is left once most are
 * unusual. */
AVX2 PQ_INLINE void render(pq_kernel *plain, bool is_real, size_t width, pq_cell_style style,
                           const uint8_t *values, size_t count, uint8_t *text, pq_cell *cells)
{
    block self;
    while ((self.vectors = PQ_MIN(count / LANES, VECTORS))) {
        uint64_t unusual = is_real ? take_reals(&self, values, width) : 0;
        if (__builtin_popcountll(unusual) > BLOCK_VALUES / 2)
            break;
        if (is_real)
            put_reals(&self, text, cells);
        else
            put_integers(&self, values, width, text, cells);
        for (; unusual; unusual &= unusual - 1) {
            size_t i = _tzcnt_u64(unusual);
            uint8_t aside[PQ_KERNEL_BYTES + PQ_SLACK]; /* it may spoil bytes past a slot */
            plain(style, values + i * width, 1, aside, cells + i);
            cells[i].data = text ? memcpy(text + i * SLOT_BYTES, aside, SLOT_BYTES) : NULL;
        }
        size_t done = self.vectors * LANES;
        values += done * width;
        count -= done;
        cells += done;
        text = text ? text + done * SLOT_BYTES : NULL;
    }
    plain(style, values, count, text, cells);
}

#define DEFINE_TWIN(name, plain, is_real, width)                                                   \
    AVX2 static void name(pq_cell_style style, const void *values, size_t count, uint8_t *text,    \
                          pq_cell *cells)                                                          \
    {                                                                                              \
        render(plain, is_real, width, style, values, count, text, cells);                          \
    }

DEFINE_TWIN(render_int32, pq_render_int32, false, 4)
DEFINE_TWIN(render_int64, pq_render_int64, false, 8)
DEFINE_TWIN(render_float, pq_render_float, true, 4)
DEFINE_TWIN(render_double, pq_render_double, true, 8)
#endif

pq_kernel *pq_kernel_best(pq_kernel *plain)
{
#ifdef __x86_64__
    static const struct {
        pq_kernel *plain, *avx2;
    } twins[] = {{pq_render_int32, render_int32},
                 {pq_render_int64, render_int64},
                 {pq_render_float, render_float},
                 {pq_render_double, render_double}};
    for (size_t i = 0; i < PQ_COUNT(twins); i++)
        if (twins[i].plain == plain && __builtin_cpu_supports("avx2") &&
            __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma"))
            return twins[i].avx2;
#endif
    return plain;
}
