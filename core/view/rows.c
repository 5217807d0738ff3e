/* The steps that choose rows by position, or by chance. */
#include <inttypes.h>

#include "view/view_private.h"

static pq_view *slice(const pq_view *parent, const char *operator_name, const char *text,
                      pq_row_bound first, pq_row_bound end)
{
    pq_view *view = pq_view_derive(parent, operator_name, text);
    view->step = PQ_ROWS_STEP;
    view->first = first;
    view->end = end;
    view->shape.sliced = true;
    return view;
}

/* All the rows of its parent, until the caller says which of them it picks. */
static pq_view *mask_step(const pq_view *parent, const char *operator_name, const char *text)
{
    pq_view *view =
        slice(parent, operator_name, text, (pq_row_bound){0}, (pq_row_bound){.from_end = true});
    view->mask_step = view;
    return view;
}

/* Listings act on this flag, so it is not set where the row may take a whole scan to find. */
static void note_one_row(pq_view *view)
{
    pq_row_bound first = view->first, end = view->end;
    bool follows_scan = view->mask_step && view->mask_step->shape.predicate_count;
    view->shape.has_one_row_at_most |=
        !follows_scan && first.from_end == end.from_end &&
        (first.from_end ? first.rows <= end.rows + 1 : end.rows <= first.rows + 1);
}

pq_status pq_view_rows(const pq_view *parent, const char *text, pq_view **out, pq_error *err)
{
    PQ_AUTO_ARRAY pq_row_choice choice = {0};
    PQ_TRY(pq_view_check_depth(parent, err));
    PQ_TRY(pq_row_choice_parse(text, &choice, err));
    pq_view *view = *out = slice(parent, "rows", text, choice.first, choice.end);
    view->stride = choice.stride;
    if (choice.list.count) {
        view->list = pq_arena_copy_array(&view->arena, choice.list.items, choice.list.count,
                                         sizeof *view->list);
        view->list_count = choice.list.count;
    }
    if (view->list_count || view->stride > 1)
        view->mask_step = view;
    note_one_row(view);
    return PQ_OK;
}

pq_status pq_view_sample(const pq_view *parent, const char *text, pq_view **out, pq_error *err)
{
    uint64_t rows, seed;
    PQ_TRY(pq_view_check_depth(parent, err));
    PQ_TRY(pq_sample_parse(text, &rows, &seed, err));
    pq_view *view = *out = mask_step(parent, "sample", text);
    view->step = PQ_SAMPLE_STEP;
    view->sample_rows = rows;
    view->seed = seed;
    return PQ_OK;
}

pq_view *pq_view_within(const pq_view *parent, pq_span span)
{
    PQ_AUTO_FREE char *text = pq_format("%zu.%" PRIu64 ":%zu.%" PRIu64, span.first.part,
                                        span.first.row, span.end.part, span.end.row);
    pq_view *view = pq_view_derive(parent, "within", text);
    view->step = PQ_SPAN_STEP;
    view->span = span;
    view->shape.sliced = true;
    return view;
}

pq_view *pq_view_at_positions(const pq_view *parent, const pq_position *rising, size_t count)
{
    size_t bytes = count * sizeof *rising;
    pq_version hash = pq_version_of((pq_bytes){(const uint8_t *)rising, bytes});
    PQ_AUTO_FREE char *text = pq_format("%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
    pq_view *view = mask_step(parent, "positions", text);
    view->step = PQ_POSITIONS_STEP;
    view->positions = pq_arena_copy_array(&view->arena, rising, count, sizeof *rising);
    view->position_count = count;
    return view;
}

pq_view *pq_view_slice(const pq_view *parent, uint64_t first, uint64_t end)
{
    PQ_AUTO_FREE char *text = pq_format("%" PRIu64 ":%" PRIu64, first, end);
    pq_view *view =
        slice(parent, "rows", text, (pq_row_bound){.rows = first}, (pq_row_bound){.rows = end});
    note_one_row(view);
    return view;
}

pq_view *pq_view_head(const pq_view *parent, uint64_t rows)
{
    return pq_view_slice(parent, 0, rows);
}
