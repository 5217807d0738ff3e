/* Compiling predicates for one file, in the types and levels that it stores. */
#include "query/filter_private.h"
#include "query/labels.h"
#include "text/calendar.h"

static void destroy(void *object)
{
    pq_filter *filter = object;
    pq_release(filter->file);
    pq_arena_free(&filter->arena);
}

static bool is_always_null(const pq_field *field)
{
    return field->shape == PQ_SHAPE_ABSENT || pq_field_is_null_type(field);
}

/* `_file` or a partition key. Both are text, but a key may compare as what its text spells. */
static pq_status test_constant(const pq_predicate *predicate, pq_binding binding, pq_arena *arena,
                               bool *passes, pq_error *err)
{
    bool null = is_always_null(binding.field);
    *passes = false;
    if (null || pq_predicate_tests_null(predicate)) {
        *passes = predicate->op == (null ? PQ_NULL : PQ_NOT_NULL);
        return PQ_OK;
    }
    const pq_field *column = predicate->column;
    if (pq_predicate_ordered_column(predicate))
        return pq_refuse_order(predicate, "directories do not record it", err);
    /* Under schema_first, a directory may stand in for a column that the first file stores. */
    pq_key_type key = predicate->key ? *predicate->key : (pq_key_type){.type = column->type};
    bool is_typed = predicate->key || (predicate->op != PQ_PREFIX && !column->mixed &&
                                       column->shape == PQ_SHAPE_LEAF && !is_always_null(column) &&
                                       column->type.physical != PQ_BYTE_ARRAY);
    const pq_type *type = is_typed ? &key.type : &binding.field->type;
    pq_literal_target target = pq_predicate_target(predicate, type, type, arena);
    pq_condition condition;
    PQ_TRY(pq_condition_of(predicate, &target, column->mixed, &condition, err));

    pq_point value = pq_point_at_bytes(binding.origins->constant);
    if (is_typed)
        PQ_TRY(pq_key_point(&key, binding.origins->constant, arena, &value, err));
    *passes = pq_set_holds(condition.values, value) != predicate->is_negated;
    return PQ_OK;
}

bool pq_predicates_exclude_part(const pq_predicate *const *predicates, size_t count,
                                const pq_table *table, size_t part)
{
    PQ_AUTO_ARENA pq_arena arena = {0};
    for (size_t i = 0; i < count; i++) {
        pq_binding binding;
        bool passes;
        pq_error ignored; /* pq_filter_new() will meet it */
        if (pq_table_bind_unopened(table, part, predicates[i]->column, &arena, &binding) &&
            test_constant(predicates[i], binding, &arena, &passes, &ignored) == PQ_OK && !passes)
            return true;
    }
    return false;
}

static void add_test(pq_filter *filter, const pq_predicate *predicate, const pq_origin *origin,
                     pq_condition condition)
{
    for (pq_test *test = filter->tests; test < filter->tests + filter->test_count; test++) {
        if (test->leaf == origin->leaf) {
            test->condition = pq_condition_intersect(test->condition, condition, &filter->arena);
            return;
        }
    }
    const pq_footer *footer = filter->file->footer;
    pq_type *shown = pq_arena_alloc(&filter->arena, 1, sizeof *shown);
    *shown = origin->field->type;
    pq_chunk_info first;
    pq_error ignored;
    bool sized =
        footer->group_count && pq_footer_chunk(footer, 0, origin->leaf, &first, &ignored) == PQ_OK;
    filter->tests[filter->test_count++] = (pq_test){
        .leaf = origin->leaf,
        .field = footer->schema.leaves[origin->leaf],
        .shown = shown,
        .name = pq_arena_copy(&filter->arena, pq_bytes_of(predicate->name)),
        .condition = condition,
        .trust = pq_trust_of(footer, origin->leaf),
        .chunk_bytes = sized ? first.pages.size : 0,
    };
}

/* `field` is the leaf, or a struct above it. */
static pq_condition null_condition(pq_operator op, const pq_field *field, const pq_field *leaf)
{
    pq_condition condition = {.texts = pq_set_everything(), .null_end = field->def};
    if (op == PQ_NOT_NULL) {
        condition.values = pq_set_everything();
        condition.null_first = field->def;
        condition.null_end = leaf->def;
    }
    return condition;
}

/* The rows in which `_row`, or a range index, has one of these values. */
static pq_set rows_with(pq_set values, const pq_origin *origin, pq_arena *arena)
{
    pq_interval *rows = pq_arena_alloc(arena, values.count, sizeof *rows);
    for (size_t i = 0; i < values.count; i++) {
        pq_rank_range range = {INT64_MIN, INT64_MAX};
        if (!pq_interval_clamp(&values.intervals[i], &range))
            continue;
        /* How far each end is from the start, in the direction of the steps. */
        bool rises = origin->step > 0;
        pq_rank nearest = rises ? range.least - origin->start : origin->start - range.most;
        pq_rank furthest = rises ? range.most - origin->start : origin->start - range.least;
        pq_rank step = rises ? origin->step : -(pq_rank)origin->step;
        rows[i] = (pq_interval){pq_point_at_rank(-pq_floor_div128(-nearest, step)),
                                pq_point_at_rank(pq_floor_div128(furthest, step) + 1)};
    }
    return pq_set_of(rows, values.count, arena);
}

/* A table that was derived from a dataset stores a partition key as text. The directories have
 * every text that it can hold, so the condition lists those that pass. */
static pq_status compare_key_texts(const pq_predicate *predicate, pq_arena *arena,
                                   pq_condition *out, pq_error *err)
{
    const pq_type *type = &predicate->key->type;
    pq_literal_target target = pq_predicate_target(predicate, type, type, arena);
    PQ_TRY(pq_condition_of(predicate, &target, false, out, err));
    const pq_bytes *texts = pq_table_key_values(predicate->table, predicate->column);
    PQ_AUTO_ARRAY PQ_ARRAY(pq_interval) passing = {0};
    for (size_t part = 0; part < pq_table_part_count(predicate->table); part++) {
        if (!texts[part].data || (part && texts[part].data == texts[part - 1].data))
            continue;
        pq_point value;
        PQ_TRY(pq_key_point(predicate->key, texts[part], arena, &value, err));
        if (pq_set_holds(out->values, value))
            pq_array_push(&passing, pq_interval_of_string(texts[part], arena));
    }
    out->values = pq_set_of(passing.items, passing.count, arena);
    return PQ_OK;
}

static pq_status compare(const pq_predicate *predicate, const pq_categories *categories,
                         const pq_origin *origin, pq_arena *arena, pq_condition *out, pq_error *err)
{
    pq_literal_target target =
        pq_predicate_target(predicate, &origin->field->type, origin->stored, arena);
    if (predicate->key)
        return compare_key_texts(predicate, arena, out, err);
    if (categories)
        return pq_condition_by_categories(predicate, &target, categories, out, err);
    pq_predicate numbered;
    PQ_TRY(pq_class_names_replace(predicate, origin->field, arena, &numbered, err));
    return pq_condition_of(&numbered, &target, predicate->column->mixed, out, err);
}

static pq_status add_varying(pq_filter *filter, const pq_predicate *predicate,
                             const pq_categories *categories, pq_binding binding, pq_error *err)
{
    PQ_TRY(pq_predicate_check_shape(predicate, binding.field, err));
    const pq_field *leaf = pq_field_plain_leaf(binding.field);
    const pq_origin *origin = &binding.origins[leaf->first_leaf - binding.field->first_leaf];
    if (predicate->op == PQ_NOT_NULL && binding.field->def == 0)
        return PQ_OK;

    pq_arena *arena = &filter->arena;
    pq_condition condition = null_condition(predicate->op, binding.field, leaf);
    if (!pq_predicate_tests_null(predicate))
        PQ_TRY(compare(predicate, categories, origin, arena, &condition, err));
    if (predicate->is_negated)
        condition = pq_condition_negate(condition, arena);
    if (origin->from == PQ_FROM_CHUNK)
        add_test(filter, predicate, origin, condition);
    else if (predicate->op == PQ_PREFIX)
        return pq_fail(err, PQ_INVALID, "%s is a range index; use range, not prefix",
                       predicate->name);
    else
        filter->rows =
            pq_set_intersect(filter->rows, rows_with(condition.values, origin, arena), arena);
    return PQ_OK;
}

static pq_status add_predicate(pq_filter *filter, const pq_predicate *predicate,
                               const pq_categories *categories, pq_binding binding, pq_error *err)
{
    bool constant = is_always_null(binding.field) || (binding.field->shape == PQ_SHAPE_LEAF &&
                                                      binding.origins->from == PQ_FROM_CONSTANT);
    if (!constant)
        return add_varying(filter, predicate, categories, binding, err);
    bool passes;
    PQ_TRY(test_constant(predicate, binding, &filter->arena, &passes, err));
    if (!passes)
        filter->excluded_by = pq_arena_copy(&filter->arena, pq_bytes_of(predicate->name));
    return PQ_OK;
}

static int by_cost(const void *first, const void *second)
{
    const pq_test *a = first, *b = second;
    if (a->chunk_bytes != b->chunk_bytes)
        return a->chunk_bytes < b->chunk_bytes ? -1 : 1;
    return (a->leaf > b->leaf) - (a->leaf < b->leaf);
}

pq_status pq_filter_new(const pq_predicate *const *predicates,
                        const pq_categories *const *categories, size_t count, const pq_table *table,
                        size_t part, const pq_file *file, pq_filter **out, pq_error *err)
{
    PQ_AUTO pq_filter *filter = pq_shared_new(sizeof *filter, destroy);
    filter->file = pq_retain(file);
    filter->tests = pq_arena_alloc(&filter->arena, count, sizeof *filter->tests);
    filter->rows = pq_set_everything();
    for (size_t i = 0; i < count && !filter->excluded_by; i++) {
        pq_binding binding;
        PQ_TRY(
            pq_table_bind(table, part, file, predicates[i]->column, &filter->arena, &binding, err));
        if (add_predicate(filter, predicates[i], categories[i], binding, err) != PQ_OK)
            return pq_file_fail(file, err);
    }
    qsort(filter->tests, filter->test_count, sizeof *filter->tests, by_cost);
    *out = PQ_STEAL(filter);
    return PQ_OK;
}

size_t pq_filter_test_count(const pq_filter *filter)
{
    return filter->test_count;
}

uint32_t pq_filter_test_leaf(const pq_filter *filter, size_t test)
{
    return filter->tests[test].leaf;
}
