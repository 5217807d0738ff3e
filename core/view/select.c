/* The steps that choose columns. */
#include "base/ascii.h"
#include "view/view_private.h"

static pq_view_heading heading_of(const pq_field *field, pq_arena *arena)
{
    if (!field->parent || !field->parent->parent)
        return (pq_view_heading){field, field->name};
    PQ_AUTO_BUFFER pq_buffer path = {0};
    pq_field_path(field, &path);
    const char *label = pq_arena_copy(arena, pq_buffer_bytes(&path));
    return (pq_view_heading){field, {(const uint8_t *)label, path.size}};
}

/* People put a space after a comma, but a name may also start with one. */
static pq_status resolve_selected(const pq_table *table, pq_bytes typed, const pq_field **out,
                                  pq_error *err)
{
    if (!typed.size)
        return pq_fail(err, PQ_INVALID,
                       "select/ takes names with a comma between each two, but one is missing");
    if (pq_column_resolve(table, typed, out, err) == PQ_OK)
        return PQ_OK;
    return pq_column_resolve(table, pq_bytes_trim(typed), out, err);
}

pq_status pq_view_select(const pq_view *parent, const char *text, pq_view **out, pq_error *err)
{
    PQ_TRY(pq_view_check_depth(parent, err));
    size_t count = 1;
    for (const char *at = text; *at; at++)
        count += *at == ',';

    PQ_AUTO pq_view *view = pq_view_derive(parent, "select", text);
    pq_view_heading *columns = pq_view_replace_columns(view, count);
    for (size_t i = 0; i < count; i++) {
        pq_bytes typed = {(const uint8_t *)text, strcspn(text, ",")};
        text += typed.size + 1;
        const pq_field *field;
        PQ_TRY(resolve_selected(view->shape.table, typed, &field, err));
        for (size_t earlier = 0; earlier < i; earlier++)
            if (columns[earlier].field == field)
                return pq_fail(err, PQ_INVALID, "select/ names the column %.*s twice",
                               PQ_BYTES_ARG(typed));
        columns[i] = heading_of(field, &view->arena);
    }
    *out = PQ_STEAL(view);
    return PQ_OK;
}

pq_view *pq_view_columns(const pq_view *parent, const pq_field *const *columns, size_t count)
{
    PQ_AUTO_BUFFER pq_buffer paths = {0};
    for (size_t i = 0; i < count; i++) {
        pq_buffer_add_text(&paths, i ? "," : "");
        pq_field_tree_path(columns[i], &paths);
    }
    pq_view *view = pq_view_derive(parent, "columns", pq_buffer_text(&paths));
    pq_view_heading *headings = pq_view_replace_columns(view, count);
    for (size_t i = 0; i < count; i++)
        headings[i] = heading_of(columns[i], &view->arena);
    return view;
}

pq_view *pq_view_column(const pq_view *parent, const pq_field *column)
{
    return pq_view_columns(parent, &column, 1);
}
