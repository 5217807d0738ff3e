/* Counts of numbers or times, in bins that start at round values. */
#pragma once

#include "query/order.h"

/* Values are first given places: whole numbers in their order. A place at or past PQ_FAR_PLACE, of
 * either sign, is that of an infinity, a NaN or a number of over 37 digits. It is in no bin. */
#define PQ_FAR_PLACE ((pq_rank)1 << 124)

bool pq_type_has_histogram(const pq_type *type);
pq_rank pq_histogram_place(const pq_type *type, pq_bytes value);

enum { PQ_MOST_BINS = 14 };

typedef struct {
    pq_rank starts[PQ_MOST_BINS];
    uint64_t counts[PQ_MOST_BINS];
    size_t bin_count;
    size_t current;                /* the bin of the last value */
    uint64_t far_below, far_above; /* counts of values that are in no bin */
    enum { PQ_BY_YEAR, PQ_BY_MONTH, PQ_BY_DAY, PQ_BY_MINUTE, PQ_BY_SECOND, PQ_BY_LESS } precision;
    bool is_logarithmic;
} pq_histogram;

/* Bins of one width; and for numbers with a long tail, bins that grow. The second may have none.
 * `least` and `most` are not far. */
pq_histogram pq_histogram_even(const pq_type *type, pq_rank least, pq_rank most);
pq_histogram pq_histogram_logarithmic(const pq_type *type, pq_rank least, pq_rank most);

/* Values must come in rising order. */
static inline void pq_histogram_add(pq_histogram *self, pq_rank place, uint64_t count)
{
    if (place <= -PQ_FAR_PLACE || place >= PQ_FAR_PLACE) {
        *(place < 0 ? &self->far_below : &self->far_above) += count;
        return;
    }
    while (self->current + 1 < self->bin_count && place >= self->starts[self->current + 1])
        self->current++;
    self->counts[self->current] += count;
}

/* Whichever of the two shows more, with no empty bins at its start. */
pq_histogram pq_histogram_choose(pq_histogram even, pq_histogram logarithmic);

/* Adds where a bin starts. A time is cut short to the precision of the bins. */
void pq_histogram_label(const pq_histogram *self, const pq_type *type, size_t bin, pq_buffer *out);
