#include "tree/body.h"

#include "tree/place.h"
#include "tree/source.h"

bool pq_node_note_size(pq_node *file, uint64_t size)
{
    uint64_t known = PQ_SIZE_UNKNOWN;
    return atomic_compare_exchange_strong(&file->size, &known, size) || known == size;
}

bool pq_body_tell_size(pq_node *file, void *body)
{
    uint64_t size;
    return file->key.kind->is_snapshot || !file->key.kind->content->size(body, &size) ||
           pq_node_note_size(file, size);
}

pq_status pq_node_note_change(const pq_node *file, pq_status status)
{
    if (status == PQ_STALE && file->anchor)
        pq_source_doubt(file->anchor);
    return status;
}

pq_view *pq_body_view(const pq_node *file, const pq_place *place)
{
    unsigned rows = file->key.kind->rows;
    return rows ? pq_view_head(place->view, rows) : pq_retain(place->view);
}

/* Whether making or reading the file goes on for long enough that its source may be moved
 * meanwhile. */
static bool needs_hold(const pq_node *file, const pq_place *place)
{
    pq_expense expense = file->key.kind->expense;
    return place->view &&
           (expense == PQ_COSTS_DATA || file->key.kind->instalment ||
            (expense == PQ_COSTS_FILTERING && pq_view_shape_of(place->view)->predicate_count));
}

pq_status pq_body_hold(const pq_node *file, const pq_place *place, const pq_cancel *cancel,
                       void **out, pq_error *err)
{
    *out = NULL;
    if (!needs_hold(file, place))
        return PQ_OK;
    PQ_AUTO pq_view *view = pq_body_view(file, place);
    return pq_node_note_change(file, pq_view_hold(view, cancel, out, err));
}

pq_status pq_body_make(pq_node *file, const pq_place *place, bool measure, const pq_cancel *cancel,
                       void **out, pq_error *err)
{
    if (file->key.kind->resolves != PQ_IN_FAULT)
        PQ_TRY(pq_place_check(place, err));
    PQ_AUTO void *body = NULL;
    PQ_TRY(pq_node_note_change(
        file, file->key.kind->content->make(file, place, measure, cancel, &body, err)));
    if (!pq_body_tell_size(file, body))
        return pq_fail(err, PQ_STALE, "%s is no longer what it was when it was looked up",
                       file->name);
    *out = PQ_STEAL(body);
    return PQ_OK;
}
