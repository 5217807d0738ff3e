/* The statistics of a page or a chunk, as we write them. */
#pragma once

#include "writer/page_builder.h"

enum {
    PQ_SHORT_BOUND_BYTES = 64,     /* longer text and binary is cut to about this */
    PQ_LONGEST_BOUND_BYTES = 1024, /* what cannot be cut, and is over this, is not stated */
};

typedef struct {
    pq_buffer value;
    bool exact; /* some row holds it */
} pq_stats_bound;

/* Zeroed, it describes no rows. Bounds leave out NaN. A least zero is -0, and a greatest +0. */
typedef struct {
    uint64_t values, nulls, nans; /* `values` counts the NaNs but not the nulls */
    bool unbounded;               /* the type has no order, or a bound is too long to state */
    pq_stats_bound min, max;
} pq_stats_builder;

static inline bool pq_stats_builder_have_bounds(const pq_stats_builder *stats)
{
    return !stats->unbounded && stats->values > stats->nans;
}

void pq_stats_builder_find(const pq_type *type, const pq_page_builder *builder,
                           pq_stats_builder *out); /* zeroed */
void pq_stats_builder_merge(pq_stats_builder *into, const pq_type *type,
                            const pq_stats_builder *other);
void pq_stats_builder_free(pq_stats_builder *stats); /* and leaves it zeroed */
