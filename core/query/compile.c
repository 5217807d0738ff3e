/* Compiling one test for one file, in the types and levels that the file stores. */
#include "parquet/media.h"
#include "query/filter_private.h"
#include "query/json_condition.h"
#include "query/labels.h"

typedef struct {
    const pq_predicate *test;
    const pq_test_facts *facts;
    bool is_derived; /* the file is of a table that was made from the test's own */
    pq_reached reached;
    pq_arena *arena;
    PQ_ARRAY(pq_criterion) criteria;
} compiler;

static pq_reach_use use_of(const pq_predicate *test)
{
    if (pq_predicate_tests_null(test))
        return PQ_TO_TEST_NULL;
    if (pq_operator_tests_text(test->op))
        return PQ_TO_TEST_TEXT;
    return test->op == PQ_HAS && pq_predicate_tests_json(test) ? PQ_TO_TEST_HAS : PQ_TO_COMPARE;
}

static size_t number_of(const compiler *self, const pq_field *leaf)
{
    return leaf->first_leaf - self->reached.binding.field->first_leaf;
}

/* The type in which a leaf's vectors come. */
static const pq_type *stored_type(const compiler *self, const pq_field *leaf)
{
    return self->reached.plan ? &leaf->type
                              : self->reached.binding.origins[number_of(self, leaf)].stored;
}

static void add_criterion(compiler *self, const pq_field *leaf, pq_condition condition)
{
    pq_array_push(&self->criteria, (pq_criterion){number_of(self, leaf), leaf,
                                                  stored_type(self, leaf), &leaf->type, condition});
}

/* The outermost or the innermost list or map above a field, or NULL. */
static const pq_field *list_above(const compiler *self, const pq_field *field, bool is_outermost)
{
    const pq_field *found = NULL, *top = self->reached.binding.field;
    for (; field != top && field->parent && (is_outermost || !found); field = field->parent)
        if (pq_field_repeats(field->parent))
            found = field->parent;
    return found;
}

static void add_null_criterion(compiler *self, const pq_field *field)
{
    const pq_field *leaf = pq_field_telling_leaf(field), *list = list_above(self, field, false);
    pq_condition condition = {.texts = pq_set_everything(),
                              .null_first = list ? (uint8_t)(list->def + 1) : 0,
                              .null_end = field->def};
    if (self->test->op == PQ_NOT_NULL) {
        condition.values = pq_set_everything();
        condition.null_first = field->def;
        condition.null_end = leaf->def;
    }
    add_criterion(self, leaf, condition);
}

static pq_status add_comparison(compiler *self, const pq_field *leaf, pq_error *err)
{
    const pq_predicate *test = self->test;
    pq_literal_target target =
        pq_predicate_target(test, &leaf->type, stored_type(self, leaf), self->arena);
    pq_condition condition;
    pq_predicate numbered;
    if (pq_field_is_null_type(leaf)) {
        condition = (pq_condition){.texts = pq_set_everything()};
    } else if (test->key && self->is_derived && !test->is_mixed) {
        PQ_TRY(pq_condition_of_key_texts(test, self->arena, &condition, err));
    } else if (self->facts->categories) {
        PQ_TRY(pq_condition_by_categories(test, &target, self->facts->categories, &condition, err));
    } else if (pq_predicate_needs_categories(test)) {
        return pq_refuse_order(test, "it lies within a list or a map", err);
    } else {
        PQ_TRY(pq_class_names_replace(test, leaf, self->arena, &numbered, err));
        PQ_TRY(pq_condition_of(&numbered, &target, test->is_mixed, &condition, err));
    }
    add_criterion(self, leaf, condition);
    return PQ_OK;
}

static pq_status add_items(compiler *self, pq_error *err)
{
    for (size_t i = 0; i < PQ_ITEM_LEAVES; i++) {
        const pq_field *leaf = &self->reached.end->children[i];
        pq_literal_target target =
            pq_predicate_target(self->test, &leaf->type, &leaf->type, self->arena);
        pq_condition condition;
        PQ_TRY(pq_json_condition_of(self->test, &target, &condition, err));
        add_criterion(self, leaf, condition);
    }
    return PQ_OK;
}

/* search.c has given each Variant in here a test of its own. */
static void add_searched_leaves(compiler *self, const pq_field *field)
{
    const pq_pattern *pattern = self->test->pattern;
    pq_media_fields media;
    if (field->shape == PQ_SHAPE_VARIANT || pq_media_fields_find(field, &media))
        return;
    if (field->shape == PQ_SHAPE_LEAF && !pq_field_is_null_type(field) &&
        pq_pattern_may_match(pattern, &field->type))
        add_criterion(self, field,
                      (pq_condition){.values = pq_set_everything(),
                                     .texts = pq_set_everything(),
                                     .pattern = pattern});
    for (uint32_t i = 0; i < field->child_count; i++)
        add_searched_leaves(self, &field->children[i]);
}

static pq_status add_criteria(compiler *self, pq_error *err)
{
    const pq_field *tested = self->reached.end;
    if (self->test->op == PQ_SEARCH) {
        add_searched_leaves(self, tested);
        return PQ_OK;
    }
    if (!self->reached.has_items)
        PQ_TRY(pq_predicate_find_tested(self->test, self->reached.end, &tested, err));
    if (!pq_predicate_tests_null(self->test))
        return self->reached.has_items ? add_items(self, err) : add_comparison(self, tested, err);
    add_null_criterion(self, tested);
    return PQ_OK;
}

/* Where a row has one value, its condition is turned round, and can still prune. */
static void negate(const compiler *self, pq_test *out)
{
    pq_criterion *first = out->criteria;
    bool tests_null = pq_predicate_tests_null(self->test);
    /* The list that holds the items of a JSON value is never null, so it does not count. */
    const pq_field *end = self->reached.end;
    const pq_field *list =
        list_above(self, self->reached.has_items ? end->parent : first->field, true);
    if (!list && !self->reached.has_items) {
        first->condition = pq_condition_negate(first->condition, self->arena);
        return;
    }
    out->is_negated = true;
    if (list) {
        out->null_rows[0] = (pq_levels){0, list->def};
    } else if (!tests_null) {
        /* Between these lies the empty array, which is not null. */
        out->null_rows[0] = (pq_levels){0, end->parent->def};
        out->null_rows[1] = (pq_levels){(uint8_t)(end->parent->def + 1), end->def};
    }
}

/* The values that a plan gives lie among those of its superset, whose nulls prove nothing. */
static void find_witness(const compiler *self, pq_test *out)
{
    const pq_origin *superset = self->reached.superset;
    if (!superset || out->is_negated || pq_predicate_tests_null(self->test))
        return;
    pq_criterion *witness = pq_arena_alloc(self->arena, 1, sizeof *witness);
    *witness = (pq_criterion){.field = superset->field,
                              .stored = superset->stored,
                              .shown = &superset->field->type,
                              .condition = out->criteria->condition};
    pq_literal_target target =
        pq_predicate_target(self->test, witness->shown, witness->stored, self->arena);
    pq_error ignored;
    if (self->reached.has_items
            ? !pq_json_keeps_type(witness->shown) ||
                  pq_json_condition_of(self->test, &target, &witness->condition, &ignored) != PQ_OK
            : out->criterion_count > 1 || !pq_type_equal(witness->stored, out->criteria->stored))
        return;
    out->witness = witness;
    out->witness_input = superset;
    out->strays = self->reached.strays;
    out->stray_count = self->reached.stray_count;
}

static pq_test make_test(const compiler *self, const pq_criterion *criteria, size_t count)
{
    const pq_reached *reached = &self->reached;
    pq_test test = {
        .name = self->test->name,
        .inputs = reached->plan ? reached->inputs : &reached->binding.origins[criteria->vector],
        .input_count = reached->plan ? reached->input_count : 1,
        .plan = reached->plan,
        .output_count = reached->binding.field->leaf_count,
        .criteria = pq_arena_alloc(self->arena, count, sizeof *criteria),
        .criterion_count = count,
    };
    memcpy(test.criteria, criteria, count * sizeof *criteria);
    if (self->test->is_negated)
        negate(self, &test);
    if (reached->plan) {
        find_witness(self, &test);
        return test;
    }
    test.criteria->vector = 0;
    test.witness = test.is_negated ? NULL : test.criteria;
    test.witness_input = test.inputs;
    return test;
}

static pq_status add_tests(compiler *self, pq_tests *out, bool *all_pass, pq_error *err)
{
    const pq_reached *reached = &self->reached;
    if (!reached->plan && pq_binding_is_constant(reached->binding))
        return pq_test_constant(self->test, reached->binding, self->arena, all_pass, err);
    PQ_TRY(add_criteria(self, err));
    *all_pass = self->test->op == PQ_NOT_NULL && !reached->has_items && reached->end->def == 0;
    /* With no plan, each leaf is read alone, and so is a test of its own. */
    size_t count = self->criteria.count, together = reached->plan ? count : 1;
    for (size_t i = 0; i < count && !*all_pass; i += together)
        pq_array_push(out, make_test(self, &self->criteria.items[i], together));
    return PQ_OK;
}

pq_status pq_test_compile(const pq_predicate *test, const pq_test_facts *facts,
                          const pq_bound_file *file, pq_arena *arena, pq_tests *out, bool *all_pass,
                          pq_error *err)
{
    *all_pass = false;
    if (facts->is_media)
        return PQ_OK;
    compiler self = {
        .test = test, .facts = facts, .is_derived = file->table != test->table, .arena = arena};
    PQ_TRY(pq_reach_bind(file->table, file->part, file->file, test->column, use_of(test), arena,
                         &self.reached, err));
    pq_status status = add_tests(&self, out, all_pass, err);
    pq_array_free(&self.criteria);
    return status == PQ_OK ? PQ_OK : pq_file_fail(file->file, err);
}
