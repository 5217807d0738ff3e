/* The steps that choose rows by position. */
#include <inttypes.h>

#include "view/view_private.h"

static pq_view *slice(const pq_view *parent, const char *text, pq_row_bound first, pq_row_bound end)
{
    pq_view *view = pq_view_derive(parent, "rows", text);
    view->step = PQ_ROWS_STEP;
    view->first = first;
    view->end = end;
    view->shape.sliced = true;
    view->shape.has_one_row_at_most |=
        first.from_end == end.from_end &&
        (first.from_end ? first.rows <= end.rows + 1 : end.rows <= first.rows + 1);
    return view;
}

pq_status pq_view_rows(const pq_view *parent, const char *text, pq_view **out, pq_error *err)
{
    pq_row_bound first, end;
    PQ_TRY(pq_view_check_depth(parent, err));
    PQ_TRY(pq_row_bounds_parse(text, &first, &end, err));
    *out = slice(parent, text, first, end);
    return PQ_OK;
}

pq_view *pq_view_slice(const pq_view *parent, uint64_t first, uint64_t end)
{
    PQ_AUTO_FREE char *text = pq_format("%" PRIu64 ":%" PRIu64, first, end);
    return slice(parent, text, (pq_row_bound){.rows = first}, (pq_row_bound){.rows = end});
}

pq_view *pq_view_head(const pq_view *parent, uint64_t rows)
{
    return pq_view_slice(parent, 0, rows);
}
