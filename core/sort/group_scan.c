/* Adding rows up. Each row is first given the record of its group, and each aggregate then runs
 * down its own column. */
#include "sort/combiner.h"
#include "sort/group_codes.h"
#include "text/cell.h"

/* What did not fit in the sum of a row's group, and gets a record of its own. */
typedef struct {
    size_t row, offset;
    pq_partial_sum sum;
} overflow;

typedef struct {
    const pq_group_plan *plan;
    const pq_fold_batch *fold;
    size_t rows;

    pq_keys *columns, joined, values, listed;
    const pq_keys *keys; /* of the batch's rows; NULL until they are needed */
    PQ_ARRAY(uint8_t *) states;
    PQ_ARRAY(overflow) overflows;
    PQ_ARRAY(pq_listed_value) listed_values; /* for the keys in `listed` */
    pq_group_codes codes;
} worker;

static void free_worker(worker *w)
{
    for (size_t i = 0; i < w->plan->grouping->key_count; i++)
        pq_keys_free(&w->columns[i]);
    free(w->columns);
    pq_keys_free(&w->joined);
    pq_keys_free(&w->values);
    pq_keys_free(&w->listed);
    pq_array_free(&w->states);
    pq_array_free(&w->overflows);
    pq_array_free(&w->listed_values);
    pq_group_codes_free(&w->codes);
}

static const pq_vector *vectors_of(const worker *w, const pq_key_codec *codec)
{
    return w->fold->vectors + codec->field->first_leaf;
}

static pq_status make_keys(worker *w, pq_error *err)
{
    size_t count = w->plan->grouping->key_count;
    if (w->keys)
        return PQ_OK;
    for (size_t i = 0; i < count; i++)
        PQ_TRY(pq_keys_encode(&w->plan->keys[i], vectors_of(w, &w->plan->keys[i]), w->rows,
                              &w->columns[i], err));
    w->keys = count ? pq_keys_join(w->columns, count, &w->joined) : &w->joined;
    if (!count)
        pq_keys_clear(&w->joined);
    for (size_t row = 0; !count && row < w->rows; row++)
        pq_keys_end_key(&w->joined);
    return PQ_OK;
}

static pq_status find_states(worker *w, pq_error *err)
{
    w->states.count = 0;
    uint8_t **states = pq_array_extend(&w->states, w->rows);
    if (pq_group_codes_find(&w->codes, w->plan, w->fold, states))
        return PQ_OK;
    PQ_TRY(make_keys(w, err));
    PQ_TRY(pq_lane_find(w->fold->lane, w->keys, w->plan->state_bytes, states, err));
    pq_group_codes_note(&w->codes, w->fold->lane, states);
    return PQ_OK;
}

static void count_rows(uint8_t *const *states, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        uint64_t count = pq_load64(states[row]) + 1;
        memcpy(states[row], &count, sizeof count);
    }
}

static inline void add_term(worker *w, size_t row, size_t offset, pq_partial_sum term)
{
    pq_partial_sum *sum = (pq_partial_sum *)(w->states.items[row] + offset);
    if (__builtin_expect(pq_partial_add(sum, term), 1))
        return;
    pq_array_push(&w->overflows, (overflow){row, offset, *sum});
    *sum = term;
}

static void add_sums(worker *w, const pq_aggregate_plan *aggregate)
{
    const pq_field *leaf = aggregate->codec.field;
    const pq_type type = leaf->type;
    const pq_vector vector = *vectors_of(w, &aggregate->codec);
    size_t offset = aggregate->offset;
    bool is_signed = type.kind != PQ_KIND_UINT && type.kind != PQ_KIND_BOOLEAN;
    bool is_narrow_decimal = type.kind == PQ_KIND_DECIMAL && type.width && type.width <= 16;
    for (size_t row = 0, next = 0, rows = w->rows; row < rows; row++) {
        if (vector.def && vector.def[row] != leaf->def)
            continue;
        pq_bytes value = pq_vector_value(&vector, &type, next++);
        if (type.physical == PQ_DOUBLE) {
            double number;
            memcpy(&number, value.data, sizeof number);
            add_term(w, row, offset, pq_partial_of_double(number));
        } else if (type.physical == PQ_INT64 && is_signed) {
            add_term(w, row, offset, pq_partial_of_integer((int64_t)pq_load64(value.data)));
        } else if (type.physical == PQ_INT32 && is_signed) {
            add_term(w, row, offset, pq_partial_of_integer((int32_t)pq_load32(value.data)));
        } else if (is_narrow_decimal) {
            __int128 leftmost = (__int128)pq_key_prefix_of(value, 0);
            add_term(w, row, offset, pq_partial_of_integer(leftmost >> (128 - 8 * type.width)));
        } else {
            pq_partial_sum terms[PQ_MOST_TERMS];
            for (size_t i = 0, count = pq_terms_of_value(&type, value, terms); i < count; i++)
                add_term(w, row, offset, terms[i]);
        }
        if (aggregate->kind == PQ_MEAN)
            ((pq_mean_state *)(w->states.items[row] + offset))->values++;
    }
}

static void list_value(worker *w, size_t number, size_t row)
{
    pq_bytes group = pq_keys_at(w->keys, row), value = pq_keys_at(&w->values, row);
    pq_buffer *bytes = &w->listed.bytes;
    uint8_t *at = pq_buffer_room(bytes, group.size + PQ_NUMBER_KEY_BYTES + value.size);
    at = pq_put_bytes(pq_key_put_number(pq_put_bytes(at, group, 16), number), value, 16);
    bytes->size = (size_t)(at - bytes->data);
    pq_keys_end_key(&w->listed);
    pq_array_push(&w->listed_values, (pq_listed_value)group.size);
}

/* For a bound, or `distinct`. */
static pq_status add_keyed(worker *w, size_t number, pq_error *err)
{
    const pq_aggregate_plan *aggregate = &w->plan->aggregates[number];
    PQ_TRY(pq_keys_encode(&aggregate->codec, vectors_of(w, &aggregate->codec), w->rows, &w->values,
                          err));
    for (size_t row = 0; row < w->rows; row++) {
        pq_bytes key = pq_keys_at(&w->values, row);
        if (*key.data == PQ_KEY_OF_NULL)
            continue;
        if (aggregate->kind != PQ_DISTINCT) {
            pq_bound_state *best = (pq_bound_state *)(w->states.items[row] + aggregate->offset);
            pq_key_prefix merit = ~pq_key_prefix_of(key, 0);
            if (merit < best->merit)
                continue;
            best->merit = merit;
        }
        if (aggregate->is_listed) {
            PQ_TRY(make_keys(w, err));
            list_value(w, number, row);
        }
    }
    return PQ_OK;
}

static pq_status add_overflows(worker *w, pq_error *err)
{
    if (w->overflows.count)
        PQ_TRY(make_keys(w, err));
    PQ_EACH (spilt, &w->overflows) {
        uint8_t *state;
        PQ_TRY(pq_lane_add(w->fold->lane, pq_keys_at(w->keys, spilt->row), w->plan->state_bytes,
                           &state, err));
        memset(state, 0, w->plan->state_bytes);
        memcpy(state + spilt->offset, &spilt->sum, sizeof spilt->sum);
    }
    w->overflows.count = 0;
    return PQ_OK;
}

static pq_status add_listed(worker *w, pq_error *err)
{
    size_t count = w->listed_values.count;
    if (!count)
        return PQ_OK;
    w->states.count = w->listed_values.count = 0;
    uint8_t **values = pq_array_extend(&w->states, count);
    PQ_TRY(pq_lane_find(w->fold->lane, &w->listed, sizeof(pq_listed_value), values, err));
    for (size_t i = 0; i < count; i++)
        memcpy(values[i], &w->listed_values.items[i], sizeof(pq_listed_value));
    return PQ_OK;
}

/* Adding a record may move the others, so all that is done through `states` comes first. */
static pq_status add_rows(void *workers, const pq_fold_batch *fold, pq_error *err)
{
    worker *w = (worker *)workers + fold->worker;
    const pq_aggregate_plan *aggregates = w->plan->aggregates;
    size_t count = w->plan->grouping->aggregate_count;
    w->fold = fold;
    w->rows = fold->batch->rows;
    w->keys = NULL;
    pq_keys_clear(&w->listed);
    PQ_TRY(find_states(w, err));
    count_rows(w->states.items, w->rows);
    for (size_t i = 0; i < count; i++) {
        if (aggregates[i].kind == PQ_SUM || aggregates[i].kind == PQ_MEAN)
            add_sums(w, &aggregates[i]);
        else
            PQ_TRY(add_keyed(w, i, err));
    }
    PQ_TRY(add_overflows(w, err));
    return add_listed(w, err);
}

static size_t group_key_bytes(const pq_record *record)
{
    return record->value.size == sizeof(pq_listed_value) ? pq_load32(record->value.data)
                                                         : record->key.size;
}

/* With no keys, there is one group even if there are no rows. */
static pq_status add_empty_group(const pq_group_plan *plan, pq_sorter *sorter, pq_error *err)
{
    static const uint8_t slack[PQ_SLACK];
    uint8_t *state;
    PQ_TRY(pq_lane_add(pq_sorter_lane(sorter, 0), (pq_bytes){slack, 0}, plan->state_bytes, &state,
                       err));
    memset(state, 0, plan->state_bytes);
    return PQ_OK;
}

pq_status pq_groups_scan(const pq_group_plan *plan, const pq_view *view, bool *parts_read,
                         const pq_cancel *cancel, pq_sorter **out, pq_error *err)
{
    const pq_grouping *grouping = plan->grouping;
    const pq_runtime *runtime = pq_table_runtime(pq_view_shape_of(view)->table);
    pq_sorter_options options = {.memory_bytes =
                                     pq_budget_look(runtime->budget).capacity_bytes / 4 * 3,
                                 .unit_bytes = group_key_bytes};
    PQ_AUTO pq_sorter *sorter = pq_fold_sorter(view, options);
    if (!grouping->key_count)
        PQ_TRY(add_empty_group(plan, sorter, err));

    unsigned threads = runtime->settings.threads;
    PQ_AUTO_FREE worker *workers = pq_alloc(threads, sizeof *workers);
    for (unsigned i = 0; i < threads; i++)
        workers[i] =
            (worker){.plan = plan, .columns = pq_alloc(grouping->key_count, sizeof(pq_keys))};
    pq_fold fold = {&plan->input,
                    sorter,
                    add_rows,
                    workers,
                    .worker_bytes = PQ_MOST_CODES * sizeof(uint8_t *),
                    .parts_read = parts_read};
    pq_status status = pq_stage_fold(&grouping->own, view, fold, &(uint64_t){0}, cancel, err);
    for (unsigned i = 0; i < threads; i++)
        free_worker(&workers[i]);
    *out = status == PQ_OK ? PQ_STEAL(sorter) : NULL;
    return status;
}
