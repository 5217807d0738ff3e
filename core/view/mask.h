/* The rows that a step such as rows/1,5,9, rows/::2 or sample/1000 leaves of a table.
 *
 * A view's rows are those in its span and its mask that pass its predicates. A row's rank is the
 * number of the mask's rows before it. Masks are shared, and safe for any thread. */
#pragma once

#include "query/prune.h"
#include "view/view.h"

typedef struct pq_mask pq_mask;

/* Gives NULL for a view that has none. As for its span, this may scan, and the answer is kept. */
PQ_CHECKED pq_status pq_view_mask(const pq_view *view, const pq_cancel *cancel, pq_mask **out,
                                  pq_error *err);

pq_span pq_mask_span(const pq_mask *mask); /* the least that holds its rows */

/* The ranks of its rows that lie in `span`. */
PQ_CHECKED pq_status pq_mask_ranks(const pq_mask *mask, pq_span span, pq_row_range *out,
                                   pq_error *err);

/* The least span that holds the rows of these ranks, of which there is at least one. */
PQ_CHECKED pq_status pq_mask_locate(const pq_mask *mask, pq_row_range ranks, pq_span *out,
                                    pq_error *err);

/* The rows of these ranks: at least one, and all in one part. */
PQ_CHECKED pq_status pq_mask_rows(const pq_mask *mask, pq_row_range ranks, uint64_t *out,
                                  pq_error *err);
