/* Some files, some rows, some columns. A table, a row group, a column and a query are all views.
 *
 * A view is its parent narrowed by one step, and making one reads nothing. Whatever the steps, it
 * comes down to a span of the table's rows, perhaps a mask over them, predicates that must all
 * hold, and a list of columns. Views are shared, and safe for any thread. */
#pragma once

#include "query/filter.h"

typedef struct pq_view pq_view;

/* The place just before a row of the table. Positions order as pairs. */
typedef struct {
    size_t part;
    uint64_t row; /* in that file */
} pq_position;

typedef struct {
    pq_position first, end;
} pq_span;

static inline bool pq_position_before(pq_position a, pq_position b)
{
    return a.part != b.part ? a.part < b.part : a.row < b.row;
}

/* The part after the last that a span touches. */
static inline size_t pq_span_end_part(pq_span span)
{
    return span.end.part + (span.end.row > 0);
}

PQ_FRESH pq_view *pq_view_of_table(const pq_table *table);

/* These take a path component as typed. PQ_INVALID says what is wrong with it. Names resolve in
 * the table, so a filter may use a column that an earlier select/ left out. */
PQ_CHECKED pq_status pq_view_where(const pq_view *view, const char *text, pq_view **out,
                                   pq_error *err);
PQ_CHECKED pq_status pq_view_select(const pq_view *view, const char *text, pq_view **out,
                                    pq_error *err);
PQ_CHECKED pq_status pq_view_rows(const pq_view *view, const char *text, pq_view **out,
                                  pq_error *err);
PQ_CHECKED pq_status pq_view_sample(const pq_view *view, const char *text, pq_view **out,
                                    pq_error *err);
PQ_CHECKED pq_status pq_view_search(const pq_view *view, const char *text, pq_view **out,
                                    pq_error *err);

/* The same for one more alternative to the test that `view` ends with. */
PQ_CHECKED pq_status pq_view_or(const pq_view *view, const char *text, pq_view **out,
                                pq_error *err);

/* Those of its rows that lie in a span. */
PQ_FRESH pq_view *pq_view_within(const pq_view *view, pq_span span);

/* Just these rows, which must be among the view's. They are copied. */
PQ_FRESH pq_view *pq_view_at_positions(const pq_view *view, const pq_position *rising,
                                       size_t count);

/* Its rows from `first` up to `end`; and its first rows. */
PQ_FRESH pq_view *pq_view_slice(const pq_view *view, uint64_t first, uint64_t end);
PQ_FRESH pq_view *pq_view_head(const pq_view *view, uint64_t rows);

/* Some columns, or one alone: fields of the table that are reached through structs only, or fields
 * from pq_column_reach(), which are copied. */
PQ_FRESH pq_view *pq_view_columns(const pq_view *view, const pq_field *const *columns,
                                  size_t count);
PQ_FRESH pq_view *pq_view_column(const pq_view *view, const pq_field *column);

/* One row group, by its number in its part. */
PQ_FRESH pq_view *pq_view_row_group(const pq_view *view, size_t part, size_t group);

typedef struct {
    const pq_field *field; /* the table's, or a reached one that lasts as long as the view */
    pq_bytes label;        /* its heading: the stored names down to it, with dots between */
} pq_view_heading;

/* What a view comes down to, but for its span and mask. */
typedef struct {
    const pq_table *table;
    const pq_view_heading *columns;
    size_t column_count;
    const pq_predicate *const *predicates;
    size_t predicate_count;
    bool sliced;              /* by rows/ or sample/ */
    bool has_one_row_at_most; /* as a slice on the way shows */
    bool in_row_group;
    size_t part, group; /* if so */

    const struct pq_stage *stage; /* the last sort/ or group/, if it is pending: see stage.h */
    const pq_view *input;         /* that its table is made from, if it is a derived one */
    const char *steps; /* tells this view from every other of its table, for cache keys */
} pq_view_shape;

const pq_view_shape *pq_view_shape_of(const pq_view *view);

/* False within a row group, and where a sort or a group has taken the rows out of theirs. */
bool pq_view_has_row_groups(const pq_view *view);

/* Adds a key for something that depends on just this view of this version of its table. */
void pq_view_key(const pq_view *view, const char *prefix, pq_buffer *out);

/* Holds the files that reading it may touch, as pq_store_hold() does, for as long as the shared
 * object in `*out` lives. PQ_STALE if one has changed already. */
PQ_CHECKED pq_status pq_view_hold(const pq_view *view, const pq_cancel *cancel, void **out,
                                  pq_error *err);

/* The threads on which to read it: not the few that decode, if they would wait for a network. */
pq_pool *pq_view_pool(const pq_view *view);

/* A slice or a sample after a filter has to count matches, so this may scan. It takes a
 * lease if it does, and remembers the answer. */
PQ_CHECKED pq_status pq_view_span(const pq_view *view, const pq_cancel *cancel, pq_span *out,
                                  pq_error *err);

/* How many rows it has: from footers, unless it has predicates. Remembered likewise. */
PQ_CHECKED pq_status pq_view_count(const pq_view *view, const pq_cancel *cancel, uint64_t *out,
                                   pq_error *err);

/* As pq_categories_find(), in all the files that the view's tests of paths do not rule out. */
PQ_CHECKED pq_status pq_view_find_categories(const pq_view *view, const pq_field *const *leaves,
                                             size_t count, const pq_cancel *cancel,
                                             pq_categories **out, pq_error *err);

/* The same for one leaf, and remembered. */
PQ_CHECKED pq_status pq_view_categories(const pq_view *view, const pq_field *leaf,
                                        const pq_cancel *cancel, pq_categories **out,
                                        pq_error *err);
