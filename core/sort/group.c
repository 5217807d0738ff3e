/* group/NAME,NAME:sum */
#include "query/nearest.h"
#include "query/typed.h"
#include "sort/grouping.h"

static const struct {
    const char *word;
    const char *others[3]; /* what one who knows another language may try */
} words[] = {
    [PQ_SUM] = {"sum", {"total"}},
    [PQ_MEAN] = {"mean", {"avg", "average"}},
    [PQ_MIN_OF] = {"min", {"minimum", "least"}},
    [PQ_MAX_OF] = {"max", {"maximum", "greatest"}},
    [PQ_DISTINCT] = {"distinct", {"nunique", "unique", "count_distinct"}},
};

#define FORMS "NAME for a key, or NAME:WORD with sum, mean, min, max or distinct"
#define HAS_COUNT "every group has a count already, so leave it out"

const char *pq_aggregate_word(pq_aggregate_kind kind)
{
    return words[kind].word;
}

/* Gives the word itself, the one that was probably meant, or NULL. */
static const char *word_for(pq_bytes typed)
{
    pq_nearest nearest = {.typed = typed};
    for (size_t kind = 0; kind < PQ_COUNT(words); kind++) {
        for (size_t i = 0; i < PQ_COUNT(words->others) && words[kind].others[i]; i++)
            if (pq_typed_is(typed, words[kind].others[i]))
                return words[kind].word;
        pq_nearest_offer(&nearest, words[kind].word);
    }
    return nearest.name;
}

/* As in SQL's `count(*)` and `sum(fare)`. */
static void advise(const pq_table *table, pq_bytes item, pq_error *err)
{
    (void)table;
    pq_bytes word = item, name = {0};
    bool is_call = pq_typed_split(&item, "(", &word) && pq_typed_split(&item, ")", &name);
    if (pq_typed_is(word, "count"))
        pq_error_set(err, PQ_INVALID, HAS_COUNT);
    else if (is_call && word_for(word))
        pq_error_set(err, PQ_INVALID, "group/ takes no calls; did you mean \"%.*s:%s\"?",
                     PQ_BYTES_ARG(name), word_for(word));
}

static pq_status find_kind(const pq_stage_item *item, pq_aggregate_kind *out, pq_error *err)
{
    for (*out = PQ_SUM; *out < PQ_COUNT(words); ++*out)
        if (pq_typed_is(item->word, words[*out].word))
            return PQ_OK;
    if (pq_typed_is(item->word, "count"))
        return pq_fail(err, PQ_INVALID, HAS_COUNT "; to count values, put where/%s:notnull first",
                       item->name);
    if (pq_typed_is(item->word, "median") || pq_typed_is(item->word, "stddev"))
        return pq_fail(err, PQ_INVALID, "group/ has no %.*s, but select/%s/profile.txt does",
                       PQ_BYTES_ARG(item->word), item->name);
    const char *meant = word_for(item->word);
    if (meant)
        return pq_fail(err, PQ_INVALID, "\"%.*s\" is not an aggregate; did you mean \"%s:%s\"?",
                       PQ_BYTES_ARG(item->word), item->name, meant);
    return pq_fail(err, PQ_INVALID, "\"%.*s\" is not an aggregate; write " FORMS,
                   PQ_BYTES_ARG(item->word));
}

static pq_status check_aggregate(const pq_stage_item *item, pq_aggregate_kind kind, pq_error *err)
{
    const pq_field *field = item->field;
    PQ_TRY(pq_stage_item_check(item, pq_aggregate_is_bound(kind), err));
    if ((kind != PQ_SUM && kind != PQ_MEAN) ||
        (field->shape == PQ_SHAPE_LEAF &&
         pq_type_can_be_summed(field->mixed ? field->merged_type : &field->type)))
        return PQ_OK;
    PQ_AUTO_BUFFER pq_buffer type = {0};
    pq_field_describe(field, &type);
    return pq_fail(err, PQ_INVALID, "%s is %s, and only numbers and booleans have a %s", item->name,
                   pq_buffer_text(&type), words[kind].word);
}

static pq_status add_aggregates(pq_grouping *self, const pq_stage_items *items, pq_error *err)
{
    pq_aggregate *all = pq_arena_alloc(&self->own.arena, items->count, sizeof *all);
    self->aggregates = all;
    PQ_EACH (item, items) {
        if (!item->word.data)
            continue;
        pq_aggregate *added = &all[self->aggregate_count++];
        PQ_TRY(find_kind(item, &added->kind, err));
        PQ_TRY(check_aggregate(item, added->kind, err));
        added->field = pq_stage_read_field(&self->own, item->field);
        for (const pq_aggregate *earlier = all; earlier < added; earlier++)
            if (earlier->kind == added->kind && earlier->field == added->field)
                return pq_fail(err, PQ_INVALID, "group/ names %s:%s twice", item->name,
                               words[added->kind].word);
    }
    return PQ_OK;
}

static pq_status plan_aggregate(pq_group_plan *plan, size_t number, const pq_view *view,
                                pq_references *held, const pq_cancel *cancel, pq_error *err)
{
    const pq_aggregate *aggregate = &plan->grouping->aggregates[number];
    pq_aggregate_plan *own = &plan->aggregates[number];
    bool is_bound = pq_aggregate_is_bound(aggregate->kind);
    *own = (pq_aggregate_plan){
        .kind = aggregate->kind,
        .codec = {.field = &plan->input.schema.root.children[aggregate->field],
                  .descending = aggregate->kind == PQ_MAX_OF,
                  .tells_zeros_apart = is_bound},
        .offset = plan->state_bytes,
    };
    if (is_bound)
        PQ_TRY(pq_codec_rank(&own->codec, view, plan->grouping->own.stage.fields[aggregate->field],
                             true, held, cancel, err));
    size_t key_bytes = pq_key_fixed_bytes(&own->codec);
    own->is_listed = aggregate->kind == PQ_DISTINCT ||
                     (is_bound && (!key_bytes || key_bytes > sizeof(pq_key_prefix)));
    plan->state_bytes += aggregate->kind == PQ_SUM    ? sizeof(pq_partial_sum)
                         : aggregate->kind == PQ_MEAN ? sizeof(pq_mean_state)
                         : is_bound                   ? sizeof(pq_bound_state)
                                                      : 0;
    return PQ_OK;
}

static pq_status make_plan(pq_group_plan *plan, const pq_view *view, pq_written_result *out,
                           const pq_cancel *cancel, pq_error *err)
{
    const pq_grouping *grouping = plan->grouping;
    PQ_TRY(pq_fold_schema_build(pq_view_shape_of(view), &plan->input, err));
    plan->keys = pq_arena_alloc(&out->arena, grouping->key_count, sizeof *plan->keys);
    for (size_t i = 0; i < grouping->key_count; i++) {
        plan->keys[i].field = &plan->input.schema.root.children[i];
        PQ_TRY(pq_codec_rank(&plan->keys[i], view, grouping->own.stage.fields[i], false, &out->held,
                             cancel, err));
    }
    plan->state_bytes = sizeof(uint64_t);
    plan->aggregates =
        pq_arena_alloc(&out->arena, grouping->aggregate_count, sizeof *plan->aggregates);
    for (size_t i = 0; i < grouping->aggregate_count; i++)
        PQ_TRY(plan_aggregate(plan, i, view, &out->held, cancel, err));
    return PQ_OK;
}

static void free_plan(pq_group_plan *plan)
{
    pq_out_schema_free(&plan->input);
}

static pq_status write_groups(const pq_stage_request *request, const pq_cancel *cancel,
                              pq_written_result *out, pq_error *err)
{
    const pq_stage *stage = request->stage;
    PQ_AUTO pq_view *columns = pq_view_columns(request->input, stage->fields, stage->field_count);
    PQ_AUTO pq_view *view = NULL, *whole = pq_view_of_table(stage->table);
    __attribute__((cleanup(free_plan)))
    pq_group_plan plan = {.grouping = (const pq_grouping *)stage};
    __attribute__((cleanup(pq_out_schema_free))) pq_out_schema result = {0};
    PQ_TRY(make_plan(&plan, columns, out, cancel, err));
    PQ_TRY(pq_fold_schema_build(pq_view_shape_of(whole), &result, err));
    PQ_TRY(pq_view_resolve(columns, PQ_FOR_ANY_ORDER, cancel, &view, err));

    const pq_table *source = pq_view_shape_of(view)->table;
    bool *parts_read = pq_arena_alloc(&out->arena, pq_table_part_count(source), sizeof(bool));
    pq_sorter *records;
    PQ_AUTO pq_file *file = NULL;
    PQ_TRY(pq_groups_scan(&plan, view, parts_read, cancel, &records, err));
    PQ_TRY(pq_groups_write(&plan, records, request->rows, &result, cancel, &file, err));

    const pq_field *root = pq_table_root(stage->table);
    const pq_field **stored =
        (const pq_field **)pq_arena_alloc(&out->arena, root->child_count, sizeof(pq_field *));
    for (uint32_t i = 0; i < root->child_count; i++)
        stored[i] = &root->children[i];
    pq_references_add(&out->held, file);
    pq_references_add(&out->held, source);
    out->rows = (pq_derived_rows){file, stored, source, .parts_read = parts_read};
    return PQ_OK;
}

static void describe(const pq_stage_request *request, pq_buffer *out)
{
    const pq_grouping *grouping = (const pq_grouping *)request->stage;
    pq_buffer_add_text(out, grouping->key_count ? "Grouped by " : "Added up into one row");
    for (size_t i = 0; i < grouping->key_count; i++) {
        pq_buffer_add_text(out, i ? ", " : "");
        pq_field_tree_path(request->stage->fields[i], out);
    }
    if (request->rows != UINT64_MAX)
        pq_buffer_printf(out, ", keeping only the first %llu", (unsigned long long)request->rows);
    pq_buffer_add_text(out, ". What does not fit in memory is added up on disk.");
}

pq_status pq_view_group(pq_results *results, const pq_view *view, const char *text, pq_view **out,
                        pq_error *err)
{
    PQ_AUTO pq_grouping *self = pq_stage_new(results, text, sizeof *self);
    PQ_AUTO_ARRAY pq_stage_items items = {0};
    PQ_TRY(pq_stage_items_parse(&self->own, view, advise, &items, err));
    PQ_EACH (item, &items) {
        if (item->word.data)
            continue;
        PQ_TRY(pq_stage_item_check(item, false, err));
        if (pq_stage_read_field(&self->own, item->field) < self->key_count++)
            return pq_fail(err, PQ_INVALID, "group/ names the column %s twice", item->name);
    }
    PQ_TRY(add_aggregates(self, &items, err));

    pq_table *table;
    PQ_TRY(pq_group_table_new(self, view, &table, err));
    self->own.stage.table = table;
    self->own.stage.is_total = !self->key_count;
    self->own.stage.describe = describe;
    self->own.write = write_groups;
    return pq_view_with_stage(view, &self->own.stage, out, err);
}
