/* From a group's records to its row.
 *
 * In the second sort, a record's key is the count, inverted, and then the group's key. Its value
 * has each aggregate in turn: a bound as its key, and any other as a key's mark and its PLAIN
 * value. */
#include "sort/grouping.h"
#include "sort/scratch_file.h"
#include "text/cell.h"

typedef struct {
    pq_exact_sum sum;
    uint64_t values;
    pq_key_prefix merit; /* as in the state of a bound */
    pq_buffer best;      /* the key of a bound; empty if there is no value */
} total;

typedef struct {
    const pq_group_plan *plan;
    const pq_field *columns; /* of the result's aggregates */
    pq_key_codec *codecs;    /* for each of the result's columns that is read from a key */
    pq_sorter *ordered;
} merging;

/* The group that is being added up. */
typedef struct {
    const merging *merge;
    pq_lane *lane;
    bool is_open;
    pq_buffer key, last_listed, ordered_key;
    uint64_t count;
    total *totals;
} group;

static size_t aggregate_count(const group *self)
{
    return self->merge->plan->grouping->aggregate_count;
}

static void free_group(group *self)
{
    for (size_t i = 0; i < aggregate_count(self); i++)
        pq_buffer_free(&self->totals[i].best);
    free(self->totals);
    pq_buffer_free(&self->key);
    pq_buffer_free(&self->last_listed);
    pq_buffer_free(&self->ordered_key);
}

static void set(pq_buffer *buffer, pq_bytes bytes)
{
    buffer->size = 0;
    pq_put_bytes(pq_buffer_extend(buffer, bytes.size), bytes, 16);
}

static void open_group(group *self, pq_bytes key)
{
    set(&self->key, key);
    self->is_open = true;
    self->count = self->last_listed.size = 0;
    for (total *own = self->totals; own < self->totals + aggregate_count(self); own++) {
        own->sum.small = (pq_partial_sum){0};
        own->sum.is_large = false;
        own->merit = own->values = own->best.size = 0;
    }
}

static void offer_bound(total *own, const pq_key_codec *codec, pq_key_prefix merit)
{
    if (merit <= own->merit)
        return;
    own->merit = merit;
    own->best.size = 0;
    uint64_t words[] = {__builtin_bswap64(~(uint64_t)(merit >> 64)),
                        __builtin_bswap64(~(uint64_t)merit)};
    pq_buffer_add(&own->best, words, pq_key_fixed_bytes(codec));
}

static void add_state(group *self, const uint8_t *state)
{
    self->count += pq_load64(state);
    for (size_t i = 0; i < aggregate_count(self); i++) {
        const pq_aggregate_plan *aggregate = &self->merge->plan->aggregates[i];
        const uint8_t *at = state + aggregate->offset;
        total *own = &self->totals[i];
        if (aggregate->kind == PQ_MEAN)
            own->values += ((const pq_mean_state *)at)->values;
        if (aggregate->kind == PQ_SUM || aggregate->kind == PQ_MEAN)
            pq_exact_sum_add(&own->sum, *(const pq_partial_sum *)at);
        else if (!aggregate->is_listed)
            offer_bound(own, &aggregate->codec, ((const pq_bound_state *)at)->merit);
    }
}

/* An aggregate's values come in order, so the first is the best. */
static void add_listed(group *self, pq_bytes key)
{
    pq_bytes rest = {key.data + self->key.size, key.size - self->key.size};
    if (pq_bytes_equal(rest, pq_buffer_bytes(&self->last_listed)))
        return;
    set(&self->last_listed, rest);
    const uint8_t *value = rest.data;
    size_t number = pq_key_take_number(&value);
    total *own = &self->totals[number];
    if (!own->values++ && self->merge->plan->aggregates[number].kind != PQ_DISTINCT)
        set(&own->best, (pq_bytes){value, (size_t)(key.data + key.size - value)});
}

static size_t size_of(const group *self, size_t number)
{
    pq_aggregate_kind kind = self->merge->plan->aggregates[number].kind;
    const total *own = &self->totals[number];
    if (pq_aggregate_is_bound(kind))
        return PQ_MAX(own->best.size, 1);
    bool is_null = kind != PQ_DISTINCT && !own->sum.small.flags;
    return 1 + (is_null ? 0 : self->merge->columns[number].type.width);
}

static pq_status write_number(const group *self, size_t number, uint8_t *out, pq_error *err)
{
    const pq_aggregate_plan *aggregate = &self->merge->plan->aggregates[number];
    const pq_field *column = &self->merge->columns[number];
    const pq_type *terms = &aggregate->codec.field->type;
    const total *own = &self->totals[number];
    if (aggregate->kind == PQ_DISTINCT) {
        memcpy(out, &own->values, sizeof own->values);
    } else if (column->type.kind == PQ_KIND_DOUBLE) {
        uint64_t count = aggregate->kind == PQ_MEAN ? own->values : 1;
        double value = pq_exact_sum_divided(&own->sum, count, terms);
        memcpy(out, &value, sizeof value);
    } else if (!pq_exact_sum_as_decimal(&own->sum, &column->type, out)) {
        return pq_fail(err, PQ_LIMIT, "%.*s would be over the limit of %d digits",
                       PQ_BYTES_ARG(column->name), column->type.precision);
    }
    return PQ_OK;
}

static uint8_t *invert(uint8_t *first, const uint8_t *end)
{
    for (; first < end; first++)
        *first ^= UINT8_MAX;
    return first;
}

static pq_status close_group(group *self, pq_error *err)
{
    uint8_t *start = pq_buffer_room(&self->ordered_key, PQ_NUMBER_KEY_BYTES + self->key.size);
    uint8_t *end = invert(start, pq_key_put_number(start, self->count));
    end = pq_put_bytes(end, pq_buffer_bytes(&self->key), 16);
    size_t size = 0;
    for (size_t i = 0; i < aggregate_count(self); i++)
        size += size_of(self, i);
    uint8_t *at;
    PQ_TRY(pq_lane_add(self->lane, (pq_bytes){start, (size_t)(end - start)}, size, &at, err));

    for (size_t i = 0; at && i < aggregate_count(self); at += size_of(self, i++)) {
        const pq_buffer *best = &self->totals[i].best;
        *at = size_of(self, i) > 1 ? PQ_KEY_OF_VALUE : PQ_KEY_OF_NULL;
        if (best->size)
            memcpy(at, best->data, best->size);
        else if (*at == PQ_KEY_OF_VALUE)
            PQ_TRY(write_number(self, i, at + 1, err));
    }
    return PQ_OK;
}

static pq_status add_up(void *context, pq_merge *merge, size_t range, unsigned worker,
                        pq_error *err)
{
    (void)range;
    const merging *shared = context;
    __attribute__((cleanup(free_group))) group self = {
        .merge = shared,
        .lane = pq_sorter_lane(shared->ordered, worker),
        .totals = pq_alloc(shared->plan->grouping->aggregate_count, sizeof(total)),
    };
    for (const pq_record *record;;) {
        PQ_TRY(pq_merge_next(merge, &record, err));
        if (!record)
            return self.is_open ? close_group(&self, err) : PQ_OK;
        if (record->value.size == sizeof(pq_listed_value)) {
            add_listed(&self, record->key);
            continue;
        }
        if (!self.is_open || !pq_bytes_equal(record->key, pq_buffer_bytes(&self.key))) {
            PQ_TRY(self.is_open ? close_group(&self, err) : PQ_OK);
            open_group(&self, record->key);
        }
        add_state(&self, record->value.data);
    }
}

static void add_number(const pq_field *leaf, const void *value, pq_page_builder *builders)
{
    pq_page_builder *builder = &builders[leaf->first_leaf];
    pq_page_builder_add_entry(builder, leaf, value ? leaf->def : 0, 0);
    pq_buffer_add(&builder->values, value, value ? leaf->type.width : 0);
}

static void unpack(const void *context, const pq_record *record, pq_page_builder *builders)
{
    const merging *self = context;
    const pq_grouping *grouping = self->plan->grouping;
    uint8_t inverted[PQ_NUMBER_KEY_BYTES];
    memcpy(inverted, record->key.data, sizeof inverted);
    invert(inverted, inverted + sizeof inverted);
    const uint8_t *at = inverted;
    uint64_t count = pq_key_take_number(&at);
    add_number(self->columns - 1, &count, builders);

    const pq_key_codec *codec = self->codecs;
    at = record->key.data + (at - inverted);
    for (size_t i = 0; i < grouping->key_count; i++, codec++)
        pq_key_take_row(codec, &at, builders + codec->field->first_leaf);
    at = record->value.data;
    for (size_t i = 0; i < grouping->aggregate_count; i++, codec++) {
        if (pq_aggregate_is_bound(grouping->aggregates[i].kind)) {
            pq_key_take_row(codec, &at, builders + codec->field->first_leaf);
            continue;
        }
        bool has_value = *at++ == PQ_KEY_OF_VALUE;
        add_number(codec->field, has_value ? at : NULL, builders);
        at += has_value ? codec->field->type.width : 0;
    }
}

pq_status pq_groups_write(const pq_group_plan *plan, pq_sorter *records, uint64_t rows,
                          const pq_out_schema *result, const pq_cancel *cancel, pq_file **out,
                          pq_error *err)
{
    const pq_grouping *grouping = plan->grouping;
    const pq_field *columns = result->schema.root.children;
    size_t keys = grouping->key_count, count = keys + grouping->aggregate_count;
    PQ_AUTO_FREE pq_key_codec *codecs = pq_alloc(count, sizeof *codecs);
    for (size_t i = 0; i < count; i++) {
        codecs[i] = i < keys ? plan->keys[i] : plan->aggregates[i - keys].codec;
        codecs[i].field = &columns[i < keys ? i : i + 1];
    }

    pq_sorter_options options = *pq_sorter_options_of(records);
    options.memory_bytes = pq_budget_look(options.runtime->budget).capacity_bytes / 4;
    options.limit = rows == UINT64_MAX ? 0 : rows;
    options.unit_bytes = NULL;
    PQ_AUTO pq_sorter *ordered = pq_sorter_new(options);
    merging self = {plan, columns + keys + 1, codecs, ordered};
    pq_status status =
        pq_sorter_merge(records, (pq_merge_reader){add_up, &self, .next = ordered}, cancel, err);
    pq_release(records);
    PQ_TRY(status);
    return pq_scratch_file_write(ordered, result, unpack, &self, "the groups", cancel, out, err);
}
