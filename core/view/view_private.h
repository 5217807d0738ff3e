/* The inside of a view, for the files of this directory. */
#pragma once

#include "view/view.h"

/* One end of a slice, counted as Python counts it. */
typedef struct {
    uint64_t rows;
    bool from_end;
} pq_row_bound;

struct pq_view {
    pq_view_shape shape; /* borrows from the parent whatever this step leaves as it was */
    const pq_view *parent;
    unsigned depth;

    enum { PQ_COLUMNS_STEP, PQ_TEST_STEP, PQ_ROWS_STEP, PQ_ROW_GROUP_STEP } step;
    const char *operator_name, *text; /* of this step, as typed */
    pq_row_bound first, end;          /* of a rows step */
    const pq_predicate *predicate;    /* of a test step */
    pq_arena arena;
};

/* view.c. The first gives a copy of `parent`, for the caller to narrow. */
PQ_FRESH pq_view *pq_view_derive(const pq_view *parent, const char *operator_name,
                                 const char *text);
PQ_CHECKED pq_status pq_view_check_depth(const pq_view *view, pq_error *err);
pq_view_heading *pq_view_replace_columns(pq_view *view, size_t count); /* for the caller to fill */

/* where.c */
PQ_FRESH pq_view *pq_view_with_predicate(const pq_view *parent, const char *operator_name,
                                         const char *text, const pq_predicate *predicate);

/* slice.c: parses what follows rows/. */
PQ_CHECKED pq_status pq_row_bounds_parse(const char *text, pq_row_bound *first, pq_row_bound *end,
                                         pq_error *err);
