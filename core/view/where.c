/* The steps that test rows. Each adds one predicate to its parent's. */
#include <inttypes.h>

#include "query/predicate.h"
#include "view/view_private.h"

enum { MOST_ALTERNATIVES = 200 };

pq_view *pq_view_with_predicate(const pq_view *parent, const char *operator_name, const char *text,
                                const pq_predicate *predicate)
{
    pq_view *view = pq_view_derive(parent, operator_name, text);
    size_t before = parent->shape.predicate_count;
    const pq_predicate **all = pq_arena_alloc(&view->arena, before + 1, sizeof(pq_predicate *));
    for (size_t i = 0; i < before; i++)
        all[i] = parent->shape.predicates[i];
    all[before] = view->predicate = pq_retain(predicate);
    view->step = PQ_TEST_STEP;
    view->shape.predicates = all;
    view->shape.predicate_count = before + 1;
    return view;
}

pq_status pq_view_where(const pq_view *parent, const char *text, pq_view **out, pq_error *err)
{
    PQ_AUTO pq_predicate *predicate = NULL;
    PQ_TRY(pq_view_check_depth(parent, err));
    PQ_TRY(pq_predicate_parse(parent->shape.table, text, &predicate, err));
    *out = pq_view_with_predicate(parent, "where", text, predicate);
    return PQ_OK;
}

/* The new step takes the place of the one that it widens. */
pq_status pq_view_or(const pq_view *tested, const char *text, pq_view **out, pq_error *err)
{
    if (!tested->predicate || tested->predicate->op == PQ_SEARCH)
        return pq_fail(err, PQ_INVALID, "or/ comes only after a test of where/");
    if (pq_predicate_field_count(tested->predicate) >= MOST_ALTERNATIVES)
        return pq_fail(err, PQ_INVALID,
                       "a test is over the limit of %d alternatives; in takes any number of values",
                       MOST_ALTERNATIVES);
    PQ_AUTO pq_predicate *other = NULL;
    PQ_TRY(pq_predicate_parse(tested->predicate->table, text, &other, err));
    PQ_AUTO pq_predicate *either = pq_predicate_either(tested->predicate, other);
    *out = pq_view_with_predicate(tested->parent, "where", either->text, either);
    return PQ_OK;
}

pq_status pq_view_search(const pq_view *parent, const char *text, pq_view **out, pq_error *err)
{
    const pq_view_shape *shape = &parent->shape;
    PQ_TRY(pq_view_check_depth(parent, err));
    PQ_AUTO_FREE const pq_field **columns = pq_alloc(shape->column_count, sizeof(pq_field *));
    for (size_t i = 0; i < shape->column_count; i++)
        columns[i] = shape->columns[i].field;
    PQ_AUTO pq_predicate *predicate = NULL;
    PQ_TRY(pq_predicate_search(shape->table, columns, shape->column_count, text, &predicate, err));

    /* Its key names the columns, since it may be moved in front of the select/ that chose them. */
    PQ_AUTO pq_view *searched = pq_view_columns(parent, columns, shape->column_count);
    pq_version hash = pq_version_of(pq_bytes_of(searched->text));
    PQ_AUTO_FREE char *key = pq_format("%s/%016" PRIx64 "%016" PRIx64, text, hash.high, hash.low);
    *out = pq_view_with_predicate(parent, "search", key, predicate);
    return PQ_OK;
}
