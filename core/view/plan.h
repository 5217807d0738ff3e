/* What a scan will read, in order: for each file a part, and for each row group that pruning leaves
 * a segment. Planning reads footers, statistics and indexes, and no page. */
#pragma once

#include "query/reach.h"
#include "table/deletes.h"
#include "view/cost.h"
#include "view/mask.h"
#include "view/scan.h"

/* A view, bound to one of its table's files. Shared; frozen but for the counters. */
typedef struct {
    const pq_view *view;
    size_t number;
    pq_file *file;
    pq_filter *filter;   /* NULL if the view has no predicates */
    pq_mask *mask;       /* NULL if it has none */
    pq_deletes *deletes; /* NULL if the file has none */
    pq_reached *columns;
    size_t column_count;

    /* The file's leaves that are read, each once, the filter's first. A slot is an index here. */
    uint32_t *leaves;
    size_t slot_count, filter_slot_count;
    uint32_t *slot_of_leaf;

    _Atomic uint64_t windows_tested, windows_matched; /* by the sieves, so far */
    pq_arena arena;
} pq_bound_part;

/* Shared and frozen. Its rows count from the start of the row group. */
typedef struct pq_segment {
    pq_bound_part *part;
    size_t group;
    uint64_t first_row, rows; /* of the row group, in the file */
    const pq_row_range *ranges;
    size_t range_count; /* at least 1 */
    pq_scan_cost cost;
    pq_chunk *heaviest; /* the slowest to decode; NULL if there is none */
    pq_chunk *chunks[]; /* one for each slot */
} pq_segment;

/* A reader that has been through so many row groups is likely to go on, unlike `head`. */
enum { PQ_LONG_SCAN_GROUPS = 64 };

/* The plan for one part, made a batch of row groups at a time. Set the first seven members. */
typedef struct {
    const pq_view *view;
    pq_span span;
    const pq_mask *mask; /* the view's; borrowed */
    size_t number;
    bool columns;
    bool may_fetch_gaps; /* the queue's */
    pq_trace *trace;

    pq_bound_part *part;
    size_t next_group;
    bool complete;
    PQ_ARRAY(pq_segment *) segments; /* references, for the caller to take */
    pq_cost cost;                    /* but for the bytes of pages */
} pq_plan;

/* Whether the view's mask leaves no reason to open the part. */
bool pq_plan_skips_part(const pq_plan *plan);

/* Adds the segments of the next batch, which may be none. On failure, those before the fault have
 * been added. */
PQ_CHECKED pq_status pq_plan_extend(pq_plan *plan, const pq_cancel *cancel, pq_error *err);
void pq_plan_free(pq_plan *plan);

/* bound_part.c: gives NULL for a file with no rows to offer. */
PQ_CHECKED pq_status pq_bound_part_open(const pq_view *view, size_t number, bool columns,
                                        const pq_cancel *cancel, pq_bound_part **out,
                                        pq_error *err);
size_t pq_bound_part_batch_rows(const pq_bound_part *part);
void pq_bound_part_prefetch(const pq_bound_part *part, pq_ranges *ranges); /* which it empties */

/* segment.c: takes over the candidate's ranges. Its chunks are for the caller to fill, before it
 * calls the second. */
PQ_FRESH pq_segment *pq_segment_new(pq_bound_part *part, pq_candidate *candidate);
void pq_segment_estimate(pq_segment *segment);

/* The first of the segment's ranges that overlaps `rows`, cut to them; empty if there is none. */
pq_row_range pq_segment_range(const pq_segment *segment, pq_row_range rows);

static inline pq_row_range pq_morsel_rows(const pq_morsel *morsel)
{
    uint64_t base = morsel->segment->first_row;
    return (pq_row_range){morsel->span.first.row - base, morsel->span.end.row - base};
}
