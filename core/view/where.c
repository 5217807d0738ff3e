/* The steps that test rows. Each adds one predicate to its parent's. */
#include "view/view_private.h"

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
