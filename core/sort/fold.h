/* Reading all of a view's rows into a sorter, on every thread and in no order. */
#pragma once

#include "parquet/batch.h"
#include "sort/sorter.h"
#include "writer/out_schema.h"

/* The view's columns as a fold gives them: with the same types and levels whatever file they come
 * from. Column n is child n of its root. It fails, by name, on a column whose files have types that
 * do not merge. `out` starts zeroed, and is to be freed whether or not this succeeds. */
PQ_CHECKED pq_status pq_fold_schema_build(const pq_view_shape *shape, pq_out_schema *out,
                                          pq_error *err);

/* A sorter with the runtime and the scratch directory of the view's table. */
PQ_FRESH pq_sorter *pq_fold_sorter(const pq_view *view, pq_sorter_options options);

typedef struct {
    const pq_batch *batch;    /* as its file has it */
    const pq_vector *vectors; /* as the fold's schema has it: leaf n's is vectors[n] */
    size_t part;
    unsigned worker; /* under the runtime's threads; no other running visit has it */
    pq_lane *lane;   /* the worker's */
} pq_fold_batch;

typedef struct {
    const pq_out_schema *schema; /* of the view's first columns: it may have fewer than the view */
    pq_sorter *sorter;           /* its memory is leased, and it is spilled if others need that */
    pq_status (*visit)(void *context, const pq_fold_batch *batch, pq_error *err);
    void *context;
    uint64_t worker_bytes; /* the memory that `visit` needs on each worker, beyond a batch's keys */

    bool *parts_read; /* if not NULL, is set for each part that gave a row */
} pq_fold;

/* It takes a lease, so the caller must hold none. */
PQ_CHECKED pq_status pq_view_fold(const pq_view *view, pq_fold fold, const pq_cancel *cancel,
                                  pq_error *err);
