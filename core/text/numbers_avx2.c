/* The kernels of integers, decimals and floats with AVX2. */
#include "text/kernel.h"

#ifdef __x86_64__
#include "text/digits_avx2.h"

typedef enum { INTEGER, DECIMAL, REAL } number_kind;

typedef struct {
    size_t vectors;
    reals exact[VECTORS];       /* a float's magnitude, */
    reals reach[VECTORS];       /* and how far from that a decimal still reads back */
    division halves[VECTORS];   /* the digits as an integer, divided by 10^8 */
    words decimals[VECTORS];    /* how many of them come after the point */
    words negative[VECTORS];    /* 1 or 0 */
    bytes digits[BLOCK_VALUES]; /* from 0 to 9, not yet text */
} block;

AVX2 PQ_INLINE uint64_t lane(const words *vectors, size_t index)
{
    return pq_load64((const uint8_t *)vectors + index * sizeof(uint64_t));
}

AVX2 PQ_INLINE signed_words load_integers(const uint8_t *values, size_t width, size_t i)
{
    const void *from = values + i * LANES * width;
    return (signed_words)(width == 4 ? _mm256_cvtepi32_epi64(_mm_loadu_si128(from))
                                     : _mm256_loadu_si256(from));
}

AVX2 PQ_INLINE bool are_small(const uint8_t *values, size_t width, size_t vectors)
{
    signed_words outside = {0};
    for (size_t i = 0; i < vectors; i++) {
        signed_words value = load_integers(values, width, i);
        outside |= value | (PQ_E8 - 1 - value);
    }
    return !_mm256_movemask_pd((reals)outside);
}

/* Most integers are from 0 to 10^8 - 1, and need a slot of only one word. */
AVX2 PQ_INLINE void put_small(const uint8_t *values, size_t width, size_t vectors, uint8_t *text,
                              pq_cell *cells)
{
    _Static_assert(offsetof(pq_cell, size) == 8 && sizeof(pq_cell) == 16, "a cell is two words");
    for (size_t i = 0; i < vectors; i++) {
        signed_words value = load_integers(values, width, i);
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
}

AVX2 PQ_INLINE void take_integers(block *self, const uint8_t *values, size_t width, uint64_t scale)
{
    for (size_t i = 0; i < self->vectors; i++) {
        signed_words value = load_integers(values, width, i);
        words signs = (words)(value < 0);
        self->halves[i] = divide(((words)value ^ signs) - signs, PQ_E8);
        self->decimals[i] = (words){scale, scale, scale, scale};
        self->negative[i] = signs >> 63;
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
        self->halves[i] =
            round_down((words)(high + ROUNDER) ^ ROUNDER_BITS, (words)(low + 1.5 * ROUNDER), PQ_E8);
    }
}

AVX2 static void spell(block *self)
{
    for (size_t i = 0; i < self->vectors; i++) {
        words first = {0}, middle = self->halves[i].quotient;
        if (!is_zero(middle)) {
            words top = times(middle >> 8, 1441151881) >> 49; /* over 10^8 */
            first = four_digits_twice(top << 32);
            middle = eight_digits(middle - times(top, PQ_E8));
        }
        line_up(first, middle, eight_digits(self->halves[i].remainder), self->digits + i * LANES);
    }
}

/* Moves up the digits from `point` on, to make room for it. It reads the byte before them all. */
AVX2 PQ_INLINE bytes make_room(const bytes *digits, size_t point)
{
    static const int8_t window[2 * SLOT_BYTES] = {[SLOT_BYTES... 2 * SLOT_BYTES - 1] = -1};
    return (bytes)_mm256_blendv_epi8(
        (__m256i)*digits, _mm256_loadu_si256((const void *)((const int8_t *)digits - 1)),
        _mm256_loadu_si256((const void *)(window + SLOT_BYTES - point)));
}

AVX2 PQ_INLINE void put_spelled(const block *self, number_kind kind, uint8_t *text, pq_cell *cells)
{
    for (size_t i = 0, count = self->vectors * LANES; i < count; i++) {
        size_t point = kind == INTEGER ? DIGITS : DIGITS - lane(self->decimals, i);
        /* A digit stays on each side of the point, and only a float drops zeros at its end. */
        uint32_t shown = (uint32_t)_mm256_movemask_epi8((__m256i)(self->digits[i] > 0));
        shown |= 3U << (point - 1);
        size_t first = _tzcnt_u32(shown), start = first - lane(self->negative, i);
        size_t end = (kind == REAL ? 32 - _lzcnt_u32(shown) : DIGITS) + (kind != INTEGER);
        uint8_t *slot = text ? text + i * SLOT_BYTES : NULL;
        if (slot) {
            bytes digits = kind == INTEGER ? self->digits[i] : make_room(&self->digits[i], point);
            _mm256_storeu_si256((void *)slot, (__m256i)(digits + '0'));
            slot[first - 1] = '-';
            if (kind != INTEGER)
                slot[point] = '.';
        }
        cells[i] = (pq_cell){slot ? slot + start : NULL, (uint32_t)(end - start), 0};
    }
}

/* The plain kernel does what is unusual, the last few values, and all that is left once most are
 * unusual. */
AVX2 PQ_INLINE void render(pq_kernel *plain, number_kind kind, size_t width, pq_cell_style style,
                           const uint8_t *values, size_t count, uint8_t *text, pq_cell *cells)
{
    block self;
    if (kind == DECIMAL && !style.digits)
        kind = INTEGER;
    while ((self.vectors = PQ_MIN(count / LANES, VECTORS))) {
        uint64_t unusual = kind == REAL ? take_reals(&self, values, width) : 0;
        if (__builtin_popcountll(unusual) > BLOCK_VALUES / 2)
            break;
        size_t done = self.vectors * LANES;
        bool is_small = kind == INTEGER && are_small(values, width, self.vectors);
        if (is_small) {
            put_small(values, width, self.vectors, text, cells);
        } else {
            if (kind == REAL)
                find_shortest(&self);
            else
                take_integers(&self, values, width, style.digits);
            spell(&self);
            put_spelled(&self, kind, text, cells);
        }
        for (; unusual; unusual &= unusual - 1) {
            size_t i = _tzcnt_u64(unusual);
            uint8_t aside[PQ_KERNEL_BYTES + PQ_SLACK]; /* it may spoil bytes past a slot */
            plain(style, values + i * width, 1, aside, cells + i);
            cells[i].data = text ? memcpy(text + i * SLOT_BYTES, aside, SLOT_BYTES) : NULL;
        }
        values += done * width;
        count -= done;
        cells += done;
        text = text ? text + done * (is_small ? sizeof(uint64_t) : SLOT_BYTES) : NULL;
    }
    plain(style, values, count, text, cells);
}

#define DEFINE_TWIN(plain, kind, width)                                                            \
    AVX2 void plain##_avx2(pq_cell_style style, const void *values, size_t count, uint8_t *text,   \
                           pq_cell *cells)                                                         \
    {                                                                                              \
        render(plain, kind, width, style, values, count, text, cells);                             \
    }

DEFINE_TWIN(pq_render_int32, INTEGER, 4)
DEFINE_TWIN(pq_render_int64, INTEGER, 8)
DEFINE_TWIN(pq_render_decimal32, DECIMAL, 4)
DEFINE_TWIN(pq_render_decimal64, DECIMAL, 8)
DEFINE_TWIN(pq_render_float, REAL, 4)
DEFINE_TWIN(pq_render_double, REAL, 8)
#endif
