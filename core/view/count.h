/* Counting the rows that pass a view's predicates, and finding where the nth of them is. */
#pragma once

#include "view/bitmap.h"

/* From one match to just past another, in one row group. */
typedef struct {
    pq_span span;
    uint64_t matches;
} pq_stretch;

typedef struct {
    uint64_t matches;
    PQ_ARRAY(pq_stretch) stretches; /* where they are; for the caller to free */
} pq_count;

/* Scans `span`. It may stop once it has found `enough`. */
PQ_CHECKED pq_status pq_count_take(const pq_view *view, pq_span span, uint64_t enough,
                                   const pq_cancel *cancel, pq_count *out, pq_error *err);

/* The same, but it adds the matches to `bitmap`, which is empty. */
PQ_CHECKED pq_status pq_count_mark(const pq_view *view, pq_span span, uint64_t enough,
                                   pq_bitmap *bitmap, const pq_cancel *cancel, pq_error *err);

/* The least span that holds the matches from `first` up to `end`, at least one, all counted. */
PQ_CHECKED pq_status pq_count_locate(const pq_count *count, const pq_view *view, uint64_t first,
                                     uint64_t end, const pq_cancel *cancel, pq_span *out,
                                     pq_error *err);
