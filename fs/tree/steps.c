#include "tree/steps.h"

#include <stdio.h>

#include "parquet/names.h"
#include "query/reach.h"

static void narrow(pq_place *place, pq_view *view)
{
    pq_release(place->view);
    place->view = view;
}

/* A selected column may lie within a struct, and is then listed by its whole path. */
pq_status pq_view_find_column(const pq_view_shape *shape, const char *name, pq_arena *arena,
                              const pq_field **out, pq_error *err)
{
    for (size_t i = 0; i < shape->column_count; i++) {
        *out = shape->columns[i].field;
        if (!(*out)->parent->parent && strcmp((*out)->tree_name, name) == 0)
            return PQ_OK;
    }
    if (pq_column_reach(shape->table, pq_bytes_of(name), arena, out, err) != PQ_OK)
        return pq_fail(err, PQ_NOT_FOUND, "%s", err->message);
    if (*out == pq_table_hidden_column(shape->table, (*out)->name))
        return PQ_OK;
    for (size_t i = 0; i < shape->column_count; i++)
        if (pq_field_holds(shape->columns[i].field, *out))
            return PQ_OK;
    return pq_fail(err, PQ_NOT_FOUND, "%s is not a column of this view, but select/%s reaches it",
                   name, name);
}

pq_status pq_step_column(pq_place *place, const char *name, const pq_cancel *cancel, pq_error *err)
{
    (void)cancel;
    const pq_view_shape *shape = pq_view_shape_of(place->view);
    PQ_AUTO_ARENA pq_arena arena = {0};
    const pq_field *field;
    if (place->one_column)
        field = pq_field_child(shape->columns->field, pq_bytes_of(name));
    else
        PQ_TRY(pq_view_find_column(shape, name, &arena, &field, err));
    /* A struct's reports name its fields by their whole paths. */
    if (!field && (pq_view_find_column(shape, name, &arena, &field, err) != PQ_OK ||
                   !pq_field_holds(shape->columns->field, field) ||
                   pq_field_holds(field, shape->columns->field)))
        return pq_fail(err, PQ_NOT_FOUND, "the struct has no such field");
    narrow(place, pq_view_column(place->view, field));
    place->one_column = true;
    return PQ_OK;
}

pq_status pq_list_columns(const pq_place *place, const pq_lister *lister, const pq_cancel *cancel,
                          pq_error *err)
{
    PQ_TRY(pq_cancel_check(cancel, err));
    const pq_view_shape *shape = pq_view_shape_of(place->view);
    if (place->one_column) {
        const pq_field *parent = shape->columns->field;
        for (uint32_t i = 0; i < parent->child_count; i++)
            pq_lister_add(lister, parent->children[i].tree_name, true);
        return PQ_OK;
    }
    for (size_t i = 0; i < shape->column_count; i++) {
        PQ_AUTO_BUFFER pq_buffer path = {0};
        pq_field_tree_path(shape->columns[i].field, &path);
        pq_lister_add(lister, pq_buffer_text(&path), true);
    }
    return PQ_OK;
}

pq_status pq_step_group(pq_place *place, const char *name, const pq_cancel *cancel, pq_error *err)
{
    if (name[strspn(name, "0123456789")])
        return pq_fail(err, PQ_NOT_FOUND, "no such row group: their names are numbers");
    size_t number = strtoull(name, NULL, 10); /* the greatest, if it overflows */
    size_t part, group;
    PQ_TRY(pq_table_group_find(pq_view_shape_of(place->view)->table, number, cancel, &part, &group,
                               err));
    narrow(place, pq_view_row_group(place->view, part, group));
    return PQ_OK;
}

pq_status pq_list_groups(const pq_place *place, uint64_t first, pq_numbered_visit *visit,
                         void *context, const pq_cancel *cancel, pq_error *err)
{
    size_t count;
    PQ_TRY(pq_table_group_count(pq_view_shape_of(place->view)->table, cancel, &count, err));
    int digits = snprintf(NULL, 0, "%02zu", count - 1);
    for (size_t number = first; number < count; number++) {
        PQ_AUTO_FREE char *name = pq_format("%0*zu", digits, number);
        if (!visit(context, number, name))
            break;
    }
    return PQ_OK;
}

typedef pq_status view_operator(const pq_view *view, const char *text, pq_view **out,
                                pq_error *err);

typedef struct {
    view_operator *apply;
    const pq_view *view;
    const char *text;

    /* For sort/ and group/, these stand in for `apply`. */
    pq_status (*stage)(pq_results *results, const pq_view *view, const char *text, pq_view **out,
                       pq_error *err);
    pq_results *results;
} query;

static pq_status load_view(void *context, void **object, size_t *bytes, pq_error *err)
{
    const query *q = context;
    pq_view *view;
    PQ_TRY(q->apply ? q->apply(q->view, q->text, &view, err)
                    : q->stage(q->results, q->view, q->text, &view, err));
    const pq_view_shape *shape = pq_view_shape_of(view);
    *object = view;
    /* An estimate: a view, its predicate and its literals each take an allocation or an arena. */
    *bytes = 4 * PQ_KIB + 4 * strlen(shape->steps) + shape->column_count * sizeof *shape->columns;
    if (q->apply == pq_view_search) /* which has a test for each column */
        *bytes += shape->column_count * 2 * PQ_KIB;
    return PQ_OK;
}

/* A query's view is kept, because it remembers the count and the span that took a scan to find. */
static pq_status step_query(pq_place *place, const char *prefix, query q, const pq_cancel *cancel,
                            pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer key = {0};
    pq_tree_key(place->tree, prefix, &key);
    pq_view_key(place->view, "", &key);
    pq_buffer_add_text(&key, q.text);
    void *view;
    PQ_TRY(pq_cache_get(place->tree->runtime->cache, pq_buffer_bytes(&key), load_view, &q, cancel,
                        &view, err));
    narrow(place, view);
    return PQ_OK;
}

pq_status pq_step_where(pq_place *place, const char *name, const pq_cancel *cancel, pq_error *err)
{
    return step_query(place, "where:", (query){pq_view_where, place->view, .text = name}, cancel,
                      err);
}

pq_status pq_step_or(pq_place *place, const char *name, const pq_cancel *cancel, pq_error *err)
{
    return step_query(place, "or:", (query){pq_view_or, place->view, .text = name}, cancel, err);
}

/* DuckDB takes any a=b in a path for a partition, and overwrites the column a with it. */
pq_status pq_step_search(pq_place *place, const char *name, const pq_cancel *cancel, pq_error *err)
{
    pq_bytes front = {(const uint8_t *)name, strcspn(name, "=")};
    const pq_field *root = pq_table_root(pq_view_shape_of(place->view)->table);
    if (name[front.size] && pq_field_child(root, front))
        return pq_fail(err, PQ_INVALID,
                       "%.*s is a column, which DuckDB would overwrite with this value in every "
                       "row; did you mean \"where/%s\", or for the text, \"search/%.*s%%3D%s\"?",
                       PQ_BYTES_ARG(front), name, PQ_BYTES_ARG(front), name + front.size + 1);
    return step_query(place, "search:", (query){pq_view_search, place->view, .text = name}, cancel,
                      err);
}

pq_status pq_step_rows(pq_place *place, const char *name, const pq_cancel *cancel, pq_error *err)
{
    return step_query(place, "rows:", (query){pq_view_rows, place->view, .text = name}, cancel,
                      err);
}

pq_status pq_step_sample(pq_place *place, const char *name, const pq_cancel *cancel, pq_error *err)
{
    return step_query(place, "sample:", (query){pq_view_sample, place->view, .text = name}, cancel,
                      err);
}

pq_status pq_step_select(pq_place *place, const char *name, const pq_cancel *cancel, pq_error *err)
{
    place->one_column = false;
    return step_query(place, "select:", (query){pq_view_select, place->view, .text = name}, cancel,
                      err);
}

/* However small the source, no listing starts a sort or a group. */
pq_status pq_step_sort(pq_place *place, const char *name, const pq_cancel *cancel, pq_error *err)
{
    place->small = false;
    query q = {NULL, place->view, name, pq_view_sort, place->tree->results};
    return step_query(place, "sort:", q, cancel, err);
}

pq_status pq_step_grouping(pq_place *place, const char *name, const pq_cancel *cancel,
                           pq_error *err)
{
    place->small = place->one_column = false;
    query q = {NULL, place->view, name, pq_view_group, place->tree->results};
    return step_query(place, "group:", q, cancel, err);
}
