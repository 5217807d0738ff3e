#include "inspect/profile/moments.h"

#include <math.h>

/* The terms of an integer are its words, least first. */
static __int128 word_less_first(const pq_moments *self, const pq_partial_sum *terms, size_t count,
                                size_t word)
{
    return (word < count ? terms[word].mantissa : 0) - self->first[word];
}

static long double less_first(pq_moments *self, const pq_partial_sum *terms, size_t count)
{
    for (size_t i = 0; !self->count && i < count; i++)
        self->first[self->first_count++] = terms[i].mantissa;

    /* Nothing is rounded until the difference is too large for the lower words to cancel it. */
    __int128 exact = 0;
    size_t left = PQ_MAX(count, self->first_count);
    for (; left && exact == (int32_t)exact; left--)
        exact = exact * ((__int128)1 << 64) + word_less_first(self, terms, count, left - 1);
    long double difference = exact == (int64_t)exact ? (int64_t)exact : (long double)exact;
    while (left--)
        difference = difference * 0x1p64L + (long double)word_less_first(self, terms, count, left);
    return difference;
}

void pq_moments_add(pq_moments *self, pq_bytes value, uint64_t count)
{
    pq_partial_sum terms[PQ_MOST_TERMS];
    size_t term_count = pq_terms_of_value(self->type, value, terms);
    long double number;
    if (pq_type_is_float(self->type)) {
        number = pq_float_value(value);
        self->first_float = self->count ? self->first_float : number;
        number -= self->first_float;
    } else {
        number = less_first(self, terms, term_count);
    }
    for (size_t i = 0; i < term_count; i++) {
        terms[i].mantissa *= count;
        pq_exact_sum_add(&self->sum, terms[i]);
    }

    /* Welford's method, with weights. A long double has room for the square of any double. */
    long double before = (long double)(int64_t)self->count;
    self->count += count;
    long double share = (long double)(int64_t)count / (long double)(int64_t)self->count;
    long double distance = number - self->mean;
    self->mean += distance * share;
    self->squares += distance * distance * share * before;
}

static long double unit_of(const pq_type *type)
{
    return type->kind == PQ_KIND_DECIMAL ? powl(10, type->scale) : 1;
}

double pq_moments_mean(const pq_moments *self)
{
    return pq_exact_sum_divided(&self->sum, self->count, self->type);
}

double pq_moments_stddev(const pq_moments *self)
{
    if (self->sum.small.flags != PQ_SUM_HAS_TERM)
        return NAN;
    return (double)(sqrtl(self->squares / (self->count - 1)) / unit_of(self->type));
}
