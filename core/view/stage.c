/* A stable sort gives the same rows whether a test comes before it or after, and a sample is as
 * fair either way. So the steps between a sort and the next rows/ are moved in front of it. */
#include "view/stage.h"

#include "query/reach.h"
#include "view/view_private.h"

pq_view *pq_view_of_result(const pq_table *table, const pq_view *input)
{
    pq_view *view = pq_view_of_table(table);
    view->shape.input = view->lender = pq_retain(input);
    return view;
}

pq_status pq_view_with_stage(const pq_view *parent, const pq_stage *stage, pq_view **out,
                             pq_error *err)
{
    PQ_TRY(pq_view_check_depth(parent, err));
    pq_view *view = *out = pq_view_derive(parent, stage->table ? "group" : "sort", stage->text);
    view->step = PQ_STAGE_STEP;
    view->shape.stage = view->stage = pq_retain(stage);
    if (!stage->table)
        return PQ_OK;

    pq_release(view->shape.table);
    view->mask_step = NULL;
    view->lender = pq_view_columns(parent, stage->fields, stage->field_count);
    view->shape = (pq_view_shape){.table = pq_retain(stage->table),
                                  .steps = view->shape.steps,
                                  .stage = stage,
                                  .input = view->lender};
    const pq_field *root = pq_table_root(stage->table);
    pq_view_heading *columns = pq_view_replace_columns(view, root->child_count);
    for (uint32_t i = 0; i < root->child_count; i++)
        columns[i] = (pq_view_heading){&root->children[i], root->children[i].name};
    return PQ_OK;
}

const pq_view *pq_view_before_stages(const pq_view *view)
{
    while (view->shape.stage)
        view = view->parent;
    return view;
}

bool pq_view_has_row_groups(const pq_view *view)
{
    bool is_sliced = false;
    for (const pq_view *step = view; step->shape.stage; step = step->parent) {
        is_sliced |= step->step == PQ_ROWS_STEP;
        if (step->stage && (is_sliced || step->stage->table))
            return false;
    }
    return !view->shape.in_row_group;
}

/* Whether a step has a row just when its parent has. */
static bool follows_parent(const pq_view *step)
{
    switch (step->step) {
    case PQ_COLUMNS_STEP: return true;
    case PQ_STAGE_STEP: return !step->stage->is_total;
    case PQ_SAMPLE_STEP: return step->sample_rows > 0;
    case PQ_ROWS_STEP:
        return !step->list_count && !step->first.rows && !step->first.from_end &&
               step->end.from_end == !step->end.rows;
    default: return false;
    }
}

pq_status pq_view_has_rows(const pq_view *view, const pq_cancel *cancel, bool *out, pq_error *err)
{
    while (view->shape.stage && follows_parent(view))
        view = view->parent;
    uint64_t rows = 1;
    PQ_AUTO pq_view *first_row = pq_view_head(view, 1);
    if (!view->stage)
        PQ_TRY(pq_view_count(first_row, cancel, &rows, err));
    *out = rows > 0;
    return PQ_OK;
}

static pq_status repeat_step(const pq_view *step, const pq_view *onto, pq_view **out, pq_error *err)
{
    switch (step->step) {
    case PQ_ROWS_STEP: return pq_view_rows(onto, step->text, out, err);
    case PQ_SAMPLE_STEP: return pq_view_sample(onto, step->text, out, err);
    case PQ_ROW_GROUP_STEP:
        *out = pq_view_row_group(onto, step->shape.part, step->shape.group);
        return PQ_OK;
    case PQ_TEST_STEP:
        *out = pq_view_with_predicate(onto, step->operator_name, step->text, step->predicate);
        return PQ_OK;
    default: *out = pq_retain(onto); return PQ_OK;
    }
}

/* Repeats `count` steps that end with `last`. Those that only choose columns do nothing here. */
static pq_status repeat_steps(const pq_view *last, size_t count, const pq_view *onto, pq_view **out,
                              pq_error *err)
{
    if (!count) {
        *out = pq_retain(onto);
        return PQ_OK;
    }
    PQ_AUTO pq_view *before = NULL;
    PQ_TRY(repeat_steps(last->parent, count - 1, onto, &before, err));
    return repeat_step(last, before, out, err);
}

/* The headings are shared, so their fields stay the very ones that the caller has. */
static pq_view *with_headings_of(const pq_view *onto, const pq_view *model)
{
    pq_view *view = pq_view_derive(onto, "headings", model->shape.steps);
    view->lender = pq_retain(model);
    view->shape.columns = model->shape.columns;
    view->shape.column_count = model->shape.column_count;
    return view;
}

/* How many of its parent's first rows a step needs, to give its own first `rows`. */
static uint64_t rows_for(const pq_view *step, uint64_t rows)
{
    if (step->step != PQ_ROWS_STEP)
        return step->step == PQ_COLUMNS_STEP ? rows : UINT64_MAX;
    bool is_plain =
        step->mask_step != step && !step->first.from_end && !(step->end.from_end && step->end.rows);
    uint64_t needed = pq_view_rows_needed(step);
    return is_plain && rows <= INT64_MAX ? PQ_MIN(needed, step->first.rows + rows) : needed;
}

static int by_address(const void *first, const void *second)
{
    uintptr_t a = *(const uintptr_t *)first, b = *(const uintptr_t *)second;
    return (a > b) - (a < b);
}

static void find_columns(const pq_view *view, pq_view_use use, pq_stage_request *out)
{
    PQ_AUTO_ARRAY PQ_ARRAY(const pq_field *) all = {0};
    for (size_t i = 0; use != PQ_FOR_COUNT && i < view->shape.column_count; i++)
        pq_array_push(&all, pq_field_base(view->shape.columns[i].field));
    if (use == PQ_FOR_CELLS) {
        pq_array_push(&all, pq_table_hidden_column(view->shape.table, pq_bytes_of("_row")));
        pq_array_push(&all, pq_table_hidden_column(view->shape.table, pq_bytes_of("_file")));
    }
    for (size_t step = 0; step < out->later_steps; step++, view = view->parent)
        for (size_t i = 0; view->predicate && i < pq_predicate_field_count(view->predicate); i++)
            pq_array_push(&all, pq_predicate_field(view->predicate, i));
    if (!all.count)
        return;

    qsort((void *)all.items, all.count, sizeof *all.items, by_address);
    for (size_t i = 0; i < all.count; i++) {
        bool is_kept = i && all.items[i] == all.items[i - 1];
        for (const pq_field *outer = all.items[i]->parent; outer; outer = outer->parent)
            is_kept |= bsearch((const void *)&outer, (const void *)all.items, all.count,
                               sizeof *all.items, by_address) != NULL;
        if (!is_kept)
            pq_array_push(&out->columns, all.items[i]);
    }
}

pq_status pq_view_stage_request(const pq_view *view, pq_view_use use, pq_stage_request *out,
                                pq_error *err)
{
    out->stage = view->shape.stage;
    const pq_view *own = view, *last_moved = view;
    size_t steps = 0;
    for (; !own->stage; own = own->parent) {
        steps++;
        if (own->step == PQ_ROWS_STEP || out->stage->table) {
            out->later_steps = steps;
            last_moved = own->parent;
        }
    }
    out->rows = UINT64_MAX;
    for (const pq_view *step = view; step != last_moved; step = step->parent)
        out->rows = PQ_MAX(rows_for(step, out->rows), 1);
    if (!out->stage->table)
        find_columns(view, use, out);
    return repeat_steps(last_moved, steps - out->later_steps, own->parent, &out->input, err);
}

void pq_stage_request_free(pq_stage_request *request)
{
    pq_release(request->input);
    pq_array_free(&request->columns);
}

pq_status pq_view_resolve(const pq_view *view, pq_view_use use, const pq_cancel *cancel,
                          pq_view **out, pq_error *err)
{
    if (!view->shape.stage) {
        *out = pq_retain(view);
        return PQ_OK;
    }
    PQ_AUTO_REQUEST pq_stage_request request = {0};
    PQ_TRY(pq_view_stage_request(view, use, &request, err));

    bool order_shows = request.columns.count && (use != PQ_FOR_ANY_ORDER || request.later_steps);
    PQ_AUTO pq_view *result = NULL, *narrowed = NULL;
    if (request.stage->table || order_shows)
        PQ_TRY(request.stage->make(&request, cancel, &result, err));
    PQ_TRY(
        repeat_steps(view, request.later_steps, result ? result : request.input, &narrowed, err));
    PQ_AUTO pq_view *whole = with_headings_of(narrowed, view);
    return pq_view_resolve(whole, use, cancel, out, err);
}
