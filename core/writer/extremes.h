/* The statistics of a page or a chunk, as we write them. */
#pragma once

#include "writer/draft.h"

enum {
    PQ_SHORT_BOUND_BYTES = 64,     /* longer text and binary is cut to about this */
    PQ_LONGEST_BOUND_BYTES = 1024, /* what cannot be cut, and is over this, is not stated */
};

typedef struct {
    pq_buffer value;
    bool exact; /* some row holds it */
} pq_extreme;

/* Zeroed, it describes no rows. Bounds leave out NaN. A least zero is -0, and a greatest +0. */
typedef struct {
    uint64_t values, nulls, nans; /* `values` counts the NaNs but not the nulls */
    bool unbounded;               /* the type has no order, or a bound is too long to state */
    pq_extreme min, max;
} pq_extremes;

static inline bool pq_extremes_have_bounds(const pq_extremes *extremes)
{
    return !extremes->unbounded && extremes->values > extremes->nans;
}

void pq_extremes_find(const pq_type *type, const pq_draft *draft, pq_extremes *out); /* zeroed */
void pq_extremes_merge(pq_extremes *into, const pq_type *type, const pq_extremes *other);
void pq_extremes_free(pq_extremes *extremes); /* and leaves it zeroed */
