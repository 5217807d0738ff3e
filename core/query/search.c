/* search/: one test for each column, of which any may hold. */
#include "parquet/media.h"
#include "query/predicate.h"
#include "query/reach_private.h"

static void add_test(pq_predicate *search, const pq_field *column)
{
    PQ_AUTO pq_predicate *test = pq_predicate_new(search->table, search->text);
    pq_predicate_set_column(test, pq_field_keep(column, &test->arena));
    test->tested = pq_field_end(test->column);
    test->op = PQ_SEARCH;
    test->pattern = pq_retain(search->pattern);
    pq_references_add(&search->alternatives, test);
}

/* A Variant's leaves are not its values, so one that is nested gets a test of its own. `name` is
 * the path to `field`. */
static pq_status add_variants(pq_predicate *search, const pq_field *field, const char *name,
                              pq_error *err)
{
    for (uint32_t i = 0; i < field->child_count; i++) {
        const pq_field *child = &field->children[i], *variant;
        PQ_AUTO_FREE char *path = pq_format("%s.%s", name, child->tree_name);
        if (child->shape != PQ_SHAPE_VARIANT) {
            PQ_TRY(add_variants(search, child, path, err));
            continue;
        }
        PQ_TRY(pq_column_reach(search->table, pq_bytes_of(path), &search->arena, &variant, err));
        add_test(search, variant);
    }
    return PQ_OK;
}

static bool is_binary(const pq_field *field)
{
    return field->shape == PQ_SHAPE_LEAF && field->type.kind == PQ_KIND_BINARY;
}

static bool holds_binary(const pq_field *field)
{
    for (uint32_t i = 0; field->shape != PQ_SHAPE_VARIANT && i < field->child_count; i++)
        if (holds_binary(&field->children[i]))
            return true;
    return is_binary(field);
}

/* Whether each of its children gets a test. Binary values need their own, as they may be media. */
static bool is_split(const pq_field *column)
{
    const pq_field *end = pq_field_end(column);
    if (end->mixed || !end->child_count)
        return false;
    return (end->shape == PQ_SHAPE_STRUCT && column == pq_field_base(column)) || holds_binary(end);
}

static pq_status add_column(pq_predicate *search, const pq_field *column, pq_error *err)
{
    const pq_field *end = pq_field_end(column);
    pq_media_fields media;
    if (pq_media_fields_find(end, &media))
        return PQ_OK;
    if (is_split(column)) {
        for (uint32_t i = 0; i < end->child_count; i++)
            PQ_TRY(add_column(search, pq_way_field(pq_way_of(&end->children[i]), &search->arena),
                              err));
        return PQ_OK;
    }
    add_test(search, column);
    if (pq_predicate_tests_json(pq_predicate_test(search, search->alternatives.count - 1)))
        return PQ_OK;
    PQ_AUTO_BUFFER pq_buffer name = {0};
    pq_field_tree_path(column, &name);
    return add_variants(search, end, pq_buffer_text(&name), err);
}

pq_status pq_predicate_search(const pq_table *table, const pq_field *const *columns, size_t count,
                              const char *text, pq_predicate **out, pq_error *err)
{
    PQ_AUTO pq_predicate *search = pq_predicate_new(table, text);
    search->op = PQ_SEARCH;
    search->has_alternatives = true;
    search->values = pq_arena_alloc(&search->arena, 1, sizeof *search->values);
    pq_predicate_add_value(search, pq_bytes_of(text));
    pq_pattern *pattern;
    PQ_TRY(pq_pattern_new(PQ_PATTERN_SEARCH, search->values[0], &pattern, err));
    search->pattern = pattern;
    for (size_t i = 0; i < count; i++)
        PQ_TRY(add_column(search, columns[i], err));
    *out = PQ_STEAL(search);
    return PQ_OK;
}

const pq_field *pq_predicate_possible_media(const pq_predicate *predicate, size_t index)
{
    const pq_predicate *test = pq_predicate_test(predicate, index);
    pq_way way = pq_way_of(test->column);
    /* The first value of a map says nothing of those under one key. */
    bool is_possible =
        test->op == PQ_SEARCH && !way.key_count && is_binary(pq_field_within_lists(way.end));
    return is_possible ? way.end : NULL;
}
