/* Sums with no rounding until the end, so that the order of the terms cannot change them. */
#pragma once

#include "parquet/type.h"

enum {
    PQ_SUM_HAS_TERM = 1,
    PQ_SUM_HAS_NAN = 2,
    PQ_SUM_HAS_INFINITY = 4,
    PQ_SUM_HAS_MINUS_INFINITY = 8
};

/* mantissa * 2^exponent: one number, or the sum of some of like size. Zeroed, it has no term. It
 * may lie anywhere in a record. */
typedef struct __attribute__((packed, may_alias)) {
    __int128 mantissa;
    int16_t exponent;
    uint8_t flags;
} pq_partial_sum;

static inline pq_partial_sum pq_partial_of_integer(__int128 value)
{
    return (pq_partial_sum){value, 0, PQ_SUM_HAS_TERM};
}

/* Its mantissa has at most 53 bits, so it may be multiplied by a count. */
static inline pq_partial_sum pq_partial_of_double(double value)
{
    enum { FRACTION_BITS = 52, SPECIAL = 0x7FF, BIAS = 1075 };
    uint64_t bits = pq_load64(&value), hidden_bit = (uint64_t)1 << FRACTION_BITS;
    int64_t magnitude = (int64_t)(bits & (hidden_bit - 1));
    int exponent = (int)(bits >> FRACTION_BITS & SPECIAL);
    if (exponent == SPECIAL) {
        int infinity = bits >> 63 ? PQ_SUM_HAS_MINUS_INFINITY : PQ_SUM_HAS_INFINITY;
        return (pq_partial_sum){.flags = PQ_SUM_HAS_TERM | (magnitude ? PQ_SUM_HAS_NAN : infinity)};
    }
    magnitude |= exponent ? (int64_t)hidden_bit : 0;
    return (pq_partial_sum){bits >> 63 ? -magnitude : magnitude,
                            (int16_t)(PQ_MAX(exponent, 1) - BIAS), PQ_SUM_HAS_TERM};
}

/* False, with nothing changed, if the sum needs more than 128 bits. */
static inline bool pq_partial_add(pq_partial_sum *sum, pq_partial_sum term)
{
    pq_partial_sum fine = *sum, coarse = term;
    if (!fine.mantissa || (term.mantissa && term.exponent < fine.exponent))
        fine = term, coarse = *sum;
    int shift = coarse.mantissa ? coarse.exponent - fine.exponent : 0;
    if (shift > 127)
        return false;
    __int128 aligned = (__int128)((unsigned __int128)coarse.mantissa << shift), total;
    if (aligned >> shift != coarse.mantissa ||
        __builtin_add_overflow(aligned, fine.mantissa, &total))
        return false;
    *sum = (pq_partial_sum){total, fine.exponent, sum->flags | term.flags};
    return true;
}

double pq_float_value(pq_bytes value); /* of a float of any width */

/* Integers, decimals of up to 76 digits, floats, and booleans as 0 and 1. */
bool pq_type_can_be_summed(const pq_type *type);

/* A value of such a type, as terms whose sum it is, with a decimal's point left out. Gives how
 * many. Only one of over 64 bits has more than one, and each may be multiplied by a count. */
enum { PQ_MOST_TERMS = 4 };
size_t pq_terms_of_value(const pq_type *type, pq_bytes value, pq_partial_sum out[PQ_MOST_TERMS]);

/* The sum of up to 2^64 terms of any size. Zero `small` and `is_large` to empty it. */
enum { PQ_SUM_WORDS = 37 };
typedef struct {
    pq_partial_sum small; /* what is not yet in the words; and the flags of all */
    bool is_large;
    uint64_t words[PQ_SUM_WORDS]; /* two's complement, least significant first */
} pq_exact_sum;

void pq_exact_sum_add(pq_exact_sum *sum, pq_partial_sum term);

/* The nearest double to the sum divided by `count`, which is not 0, with a decimal's point put
 * back. That does not overflow where only the sum would. */
double pq_exact_sum_divided(const pq_exact_sum *sum, uint64_t count, const pq_type *terms);

/* Writes a sum of integers as a decimal of this type. False if it has too many digits. */
bool pq_exact_sum_as_decimal(const pq_exact_sum *sum, const pq_type *type, uint8_t *out);
