/* Ruling rows out without decoding them. It never loses a row: whatever is doubtful is kept, and
 * the scan still tests every row that is kept. */
#pragma once

#include "query/filter.h"
#include "reader/chunk.h"

typedef struct {
    uint64_t first, end;
} pq_row_range;

typedef PQ_ARRAY(pq_row_range) pq_row_ranges; /* rising and apart */

/* What is to be read of one row group. */
typedef struct {
    size_t group;
    pq_row_range wanted; /* given: the rows of the group that the view covers; not empty */
    bool may_fetch_gaps; /* given: see pq_object_prefetch_close() */

    pq_row_ranges ranges; /* found: the rows in it that may match */

    /* Found: for each of the filter's leaves, its chunk if pruning opened it (with its offset
     * index, if it has one), or NULL. The scan reads on from these, so nothing is read twice.
     * The array itself may be NULL; the caller releases and frees. */
    pq_chunk **chunks;
} pq_candidate;

/* What pruning did and could not do, for explain.txt. Defined in query/trace.h. */
typedef struct pq_trace pq_trace;

/* Prunes several row groups of one file together, so that each level costs a remote source one
 * round trip for all of them. `trace` may be NULL. */
PQ_CHECKED pq_status pq_prune(const pq_filter *filter, pq_candidate *candidates, size_t count,
                              pq_trace *trace, const pq_cancel *cancel, pq_error *err);
