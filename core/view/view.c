#include "view/view_private.h"

enum { MOST_STEPS = 200 };

static void destroy(void *object)
{
    pq_view *view = object;
    pq_release(view->predicate);
    pq_release(view->stage);
    pq_release(view->lender);
    pq_release(view->parent);
    pq_release(view->shape.table);
    pq_arena_free(&view->arena);
}

pq_view *pq_view_derive(const pq_view *parent, const char *operator_name, const char *text)
{
    pq_view *view = pq_shared_new(sizeof *view, destroy);
    view->shape = parent->shape;
    pq_retain(view->shape.table);
    view->parent = pq_retain(parent);
    view->mask_step = parent->mask_step;
    view->depth = parent->depth + 1;
    PQ_AUTO_FREE char *steps = pq_format("%s/%s/%s", parent->shape.steps, operator_name, text);
    view->shape.steps = pq_arena_copy(&view->arena, pq_bytes_of(steps));
    view->operator_name = operator_name;
    view->text = view->shape.steps + strlen(steps) - strlen(text);
    return view;
}

pq_status pq_view_check_depth(const pq_view *view, pq_error *err)
{
    if (view->depth < MOST_STEPS)
        return PQ_OK;
    return pq_fail(err, PQ_INVALID, "a query is over the limit of %d steps", MOST_STEPS);
}

pq_view_heading *pq_view_replace_columns(pq_view *view, size_t count)
{
    pq_view_heading *columns = pq_arena_alloc(&view->arena, count, sizeof *columns);
    view->shape.columns = columns;
    view->shape.column_count = count;
    return columns;
}

pq_view *pq_view_of_table(const pq_table *table)
{
    pq_view *view = pq_shared_new(sizeof *view, destroy);
    view->shape = (pq_view_shape){.table = pq_retain(table), .steps = ""};
    const pq_field *root = pq_table_root(table);
    pq_view_heading *columns = pq_view_replace_columns(view, root->child_count);
    for (uint32_t i = 0; i < root->child_count; i++)
        columns[i] = (pq_view_heading){&root->children[i], root->children[i].name};
    return view;
}

pq_view *pq_view_row_group(const pq_view *parent, size_t part, size_t group)
{
    PQ_AUTO_FREE char *text = pq_format("%zu:%zu", part, group);
    pq_view *view = pq_view_derive(parent, "row_groups", text);
    view->step = PQ_ROW_GROUP_STEP;
    view->shape.in_row_group = true;
    view->shape.part = part;
    view->shape.group = group;
    return view;
}

const pq_view_shape *pq_view_shape_of(const pq_view *view)
{
    return &view->shape;
}

void pq_view_key(const pq_view *view, const char *prefix, pq_buffer *out)
{
    pq_version version = pq_table_version(view->shape.table);
    pq_buffer_add_text(out, prefix);
    pq_buffer_add(out, &version, sizeof version);
    pq_buffer_add(out, view->shape.steps, strlen(view->shape.steps) + 1);
}

pq_pool *pq_view_pool(const pq_view *view)
{
    return pq_table_io(view->shape.table).pool;
}
