#include "tree/max_measure.h"

#include <inttypes.h>

#include "table/logged.h"
#include "view/cost.h"

/* What is refused, and what to do instead. */
typedef struct {
    const char *work, *advice;
} refusal;

static const refusal of_size = {"finding the file's size",
                                "stream it with `cat FILE | ...`, read a part under rows/"};
static const refusal of_profile = {"a profile, which reads every row,",
                                   "profile a part under select/ or rows/"};
static const refusal of_stage = {"sort/ or group/, which reads before it gives a row,",
                                 "put where/, select/ or rows/ in front of it"};

/* `amount` ends in a word that "the limit" can follow. */
static pq_status refuse(const pq_place *place, refusal words, const char *amount, pq_error *err)
{
    PQ_AUTO_FREE char *source = pq_store_describe(place->tree->store, place->path);
    return pq_fail(
        err, PQ_TOO_BIG,
        "%s: %s would fetch %s the limit of %" PRIu64 " bytes; %s, or raise -o max_measure", source,
        words.work, amount, place->tree->runtime->settings.max_measure_bytes, words.advice);
}

static bool may_pass_limit(const pq_place *place)
{
    uint64_t limit = place->tree->runtime->settings.max_measure_bytes, bytes = 0;
    if (!limit || !place->view || !pq_table_io(pq_view_shape_of(place->view)->table).is_metered)
        return false;
    const pq_table *table = pq_view_shape_of(place->view)->table;
    for (size_t part = 0; part < pq_table_part_count(table) && bytes <= limit; part++) {
        if (!pq_table_part_is_loaded(table, part))
            return true;
        bytes += pq_table_part_bytes(table, part);
    }
    return bytes > limit;
}

pq_cancel pq_max_measure_token(const pq_place *place, const pq_cancel *parent,
                               _Atomic int64_t *bytes_left)
{
    *bytes_left = (int64_t)PQ_MIN(place->tree->runtime->settings.max_measure_bytes, INT64_MAX);
    return (pq_cancel){.parent = parent, .bytes_left = may_pass_limit(place) ? bytes_left : NULL};
}

static bool is_spent(const pq_cancel *token, pq_status status)
{
    return status == PQ_CANCELLED && !pq_cancel_requested(token->parent);
}

pq_status pq_max_measure_verdict(const pq_place *place, const pq_cancel *token, pq_status status,
                                 pq_error *err)
{
    return is_spent(token, status) ? refuse(place, of_size, "over", err) : status;
}

/* Adds what the place's view would fetch to `*bytes`, which the limit is on. It is not pending. */
static pq_status check(const pq_place *place, refusal words, uint64_t *bytes,
                       const pq_cancel *cancel, pq_error *err)
{
    const pq_view *view = place->view;
    if (!may_pass_limit(place))
        return PQ_OK;

    /* A slice after a filter has no cost until a scan has found its ends. */
    _Atomic int64_t bytes_left;
    pq_cancel metered = pq_max_measure_token(place, cancel, &bytes_left);
    pq_span span;
    pq_status status = pq_view_span(view, &metered, &span, err);
    PQ_TRY(is_spent(&metered, status) ? refuse(place, words, "over", err) : status);

    /* The first cost is the most that it can be. Where the filter alone is within the limit, it is
     * worth running, since a rare value leaves few pages of the other columns to fetch. */
    pq_cost cost;
    PQ_TRY(pq_view_cost(view, false, NULL, cancel, &cost, err));
    uint64_t limit = place->tree->runtime->settings.max_measure_bytes;
    uint64_t filtering = cost.index_bytes + cost.filter_bytes;
    if (pq_view_shape_of(view)->predicate_count && filtering <= limit &&
        filtering + cost.column_bytes > limit)
        PQ_TRY(pq_view_cost(view, true, NULL, cancel, &cost, err));
    *bytes += cost.index_bytes + cost.filter_bytes + cost.column_bytes;
    if (*bytes <= limit)
        return PQ_OK;
    PQ_AUTO_FREE char *amount = pq_format("up to %" PRIu64 " bytes, over", *bytes);
    return refuse(place, words, amount, err);
}

/* A sort or a group is held to the limit as it is resolved, and its result then fetches nothing. */
static pq_status resolve_and_check(const pq_place *place, const pq_view *view, pq_view_use use,
                                   refusal words, const pq_cancel *cancel, pq_error *err)
{
    PQ_AUTO pq_view *resolved = NULL;
    PQ_TRY(pq_view_resolve(view, use, cancel, &resolved, err));
    pq_place own = {.tree = place->tree, .path = place->path, .view = resolved};
    return check(&own, words, &(uint64_t){0}, cancel, err);
}

pq_status pq_max_measure_check(const pq_place *place, const pq_view *view, const pq_cancel *cancel,
                               pq_error *err)
{
    return resolve_and_check(place, view, PQ_FOR_ROWS, of_size, cancel, err);
}

pq_status pq_max_measure_check_profile(const pq_place *place, const pq_cancel *cancel,
                                       pq_error *err)
{
    return resolve_and_check(place, place->view, PQ_FOR_ANY_ORDER, of_profile, cancel, err);
}

pq_status pq_max_measure_admit(void *tree, const pq_view *view, uint64_t *bytes,
                               const pq_cancel *cancel, pq_error *err)
{
    pq_place place = {.tree = tree, .path = "", .view = (pq_view *)view};
    return check(&place, of_stage, bytes, cancel, err);
}
