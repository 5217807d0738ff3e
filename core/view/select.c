/* The steps that choose columns. */
#include "base/ascii.h"
#include "query/reach.h"
#include "query/typed.h"
#include "view/view_private.h"

typedef PQ_ARRAY(const pq_field *) field_list;

static pq_view_heading heading_of(const pq_field *field, pq_arena *arena)
{
    field = pq_field_keep(field, arena);
    if (!field->parent || !field->parent->parent)
        return (pq_view_heading){field, field->name};
    PQ_AUTO_BUFFER pq_buffer path = {0};
    pq_field_path(field, &path);
    const char *label = pq_arena_copy(arena, pq_buffer_bytes(&path));
    return (pq_view_heading){field, {(const uint8_t *)label, path.size}};
}

static pq_view *with_columns(const pq_view *parent, const char *operator_name, const char *text,
                             const pq_field *const *columns, size_t count)
{
    pq_view *view = pq_view_derive(parent, operator_name, text);
    pq_view_heading *headings = pq_view_replace_columns(view, count);
    for (size_t i = 0; i < count; i++)
        headings[i] = heading_of(columns[i], &view->arena);
    return view;
}

static bool is_same(const pq_field *a, const pq_field *b)
{
    return pq_field_holds(a, b) && pq_field_holds(b, a);
}

/* Adds what is left of `column` without `unwanted`. A struct that holds it comes apart into its
 * other fields. */
static pq_status add_without(const pq_field *column, const pq_field *unwanted, field_list *out,
                             bool *found, pq_error *err)
{
    if (pq_field_holds(unwanted, column)) {
        *found = true;
        return PQ_OK;
    }
    if (!pq_field_holds(column, unwanted)) {
        pq_array_push(out, column);
        return PQ_OK;
    }
    if (column->shape != PQ_SHAPE_STRUCT || column->mixed) {
        PQ_AUTO_BUFFER pq_buffer name = {0};
        pq_field_tree_path(column, &name);
        return pq_fail(err, PQ_INVALID,
                       "select/ can leave out %s only as a whole; name the parts to keep instead",
                       pq_buffer_text(&name));
    }
    for (uint32_t i = 0; i < column->child_count; i++)
        PQ_TRY(add_without(&column->children[i], unwanted, out, found, err));
    return PQ_OK;
}

static pq_status leave_out(field_list *columns, const pq_field *unwanted, pq_error *err)
{
    PQ_AUTO_ARRAY field_list before = *columns;
    *columns = (field_list){0};
    bool found = false;
    PQ_EACH (column, &before)
        PQ_TRY(add_without(*column, unwanted, columns, &found, err));
    if (!columns->count && found)
        return pq_fail(err, PQ_INVALID, "select/ leaves out every column");
    if (found)
        return PQ_OK;
    PQ_AUTO_BUFFER pq_buffer name = {0};
    pq_field_tree_path(unwanted, &name);
    return pq_fail(err, PQ_INVALID, "select/ cannot leave out %s, which is not among its columns",
                   pq_buffer_text(&name));
}

/* Adds a name's field to `wanted`, or after a minus to `unwanted`. A column's own name may start
 * with a minus too, and then means that column. */
static pq_status add_named(const pq_table *table, pq_bytes typed, pq_arena *arena,
                           field_list *wanted, field_list *unwanted, pq_error *err)
{
    if (!typed.size)
        return pq_fail(err, PQ_INVALID,
                       "select/ takes names with a comma between each two, but one is missing");
    const pq_field *field;
    field_list *list = wanted;
    if (pq_column_reach(table, typed, arena, &field, err) != PQ_OK) {
        pq_bytes name = pq_bytes_trim(typed);
        if (!pq_typed_take(&name, "-"))
            return pq_error_status(err);
        PQ_TRY(pq_column_reach(table, name, arena, &field, err));
        list = unwanted;
    }
    PQ_EACH (earlier, list)
        if (is_same(*earlier, field))
            return pq_fail(err, PQ_INVALID, "select/ names the column %.*s twice",
                           PQ_BYTES_ARG(typed));
    pq_array_push(list, field);
    return PQ_OK;
}

pq_status pq_view_select(const pq_view *parent, const char *text, pq_view **out, pq_error *err)
{
    PQ_TRY(pq_view_check_depth(parent, err));
    PQ_AUTO_ARENA pq_arena arena = {0};
    PQ_AUTO_ARRAY field_list wanted = {0};
    PQ_AUTO_ARRAY field_list unwanted = {0};
    pq_bytes rest = pq_bytes_of(text);
    for (pq_bytes typed; pq_typed_split(&rest, ",", &typed);)
        PQ_TRY(add_named(parent->shape.table, typed, &arena, &wanted, &unwanted, err));
    PQ_TRY(add_named(parent->shape.table, rest, &arena, &wanted, &unwanted, err));

    if (!wanted.count)
        for (size_t i = 0; i < parent->shape.column_count; i++)
            pq_array_push(&wanted, parent->shape.columns[i].field);
    PQ_EACH (field, &unwanted)
        PQ_TRY(leave_out(&wanted, *field, err));
    *out = with_columns(parent, "select", text, wanted.items, wanted.count);
    return PQ_OK;
}

pq_view *pq_view_columns(const pq_view *parent, const pq_field *const *columns, size_t count)
{
    PQ_AUTO_BUFFER pq_buffer paths = {0};
    for (size_t i = 0; i < count; i++) {
        pq_buffer_add_text(&paths, i ? "," : "");
        pq_field_tree_path(columns[i], &paths);
    }
    return with_columns(parent, "columns", pq_buffer_text(&paths), columns, count);
}

pq_view *pq_view_column(const pq_view *parent, const pq_field *column)
{
    return pq_view_columns(parent, &column, 1);
}
