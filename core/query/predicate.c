/* The syntax of a test: NAME=VALUE, NAME:WORD or NAME:WORD:VALUE, with any not: before the word. */
#include "query/predicate.h"

#include "base/ascii.h"
#include "parquet/way.h"
#include "query/labels.h"
#include "query/reach.h"
#include "query/typed.h"

static void destroy(void *object)
{
    pq_predicate *predicate = object;
    pq_references_free(&predicate->alternatives);
    pq_release(predicate->pattern);
    pq_release(predicate->table);
    pq_arena_free(&predicate->arena);
}

pq_predicate *pq_predicate_new(const pq_table *table, const char *text)
{
    pq_predicate *predicate = pq_shared_new(sizeof *predicate, destroy);
    predicate->table = pq_retain(table);
    predicate->text = pq_arena_copy(&predicate->arena, pq_bytes_of(text));
    return predicate;
}

void pq_predicate_set_column(pq_predicate *predicate, const pq_field *column)
{
    PQ_AUTO_BUFFER pq_buffer path = {0};
    pq_field_tree_path(column, &path);
    predicate->column = column;
    predicate->name = pq_arena_copy(&predicate->arena, pq_buffer_bytes(&path));
}

void pq_predicate_add_value(pq_predicate *predicate, pq_bytes typed)
{
    PQ_AUTO_BUFFER pq_buffer decoded = {0};
    pq_bytes_percent_decode(typed, &decoded);
    predicate->values[predicate->value_count++] =
        pq_arena_keep(&predicate->arena, pq_buffer_bytes(&decoded));
}

static pq_status split_values(pq_predicate *predicate, pq_bytes text, pq_error *err)
{
    size_t most = 2;
    for (size_t i = 0; i < text.size; i++)
        most += text.data[i] == ',';
    predicate->values = pq_arena_alloc(&predicate->arena, most, sizeof *predicate->values);

    pq_bytes value;
    while (pq_operator_takes_list(predicate->op) && pq_typed_split(&text, ",", &value))
        pq_predicate_add_value(predicate, value);
    if (predicate->op == PQ_RANGE) {
        if (!pq_typed_split(&text, "..", &value) || !text.size)
            return pq_fail(
                err, PQ_INVALID,
                "a range has two ends, as in %s:range:FIRST..LAST; for one, use ge or le",
                predicate->name);
        if (text.data[0] == '.' || memmem(text.data, text.size, "..", 2))
            return pq_fail(err, PQ_INVALID,
                           "the range can be split in two ways; write a value's own dots as %%2E");
        pq_predicate_add_value(predicate, value);
    }
    pq_predicate_add_value(predicate, text);
    return PQ_OK;
}

/* `rest` starts with the = or the : that follows the name. */
static pq_status parse_test(pq_predicate *predicate, pq_bytes rest, pq_error *err)
{
    if (pq_typed_take(&rest, "="))
        return split_values(predicate, rest, err);
    pq_typed_take(&rest, ":");
    while (pq_typed_take(&rest, "not:"))
        predicate->is_negated = !predicate->is_negated;
    pq_bytes word = rest;
    bool has_value = pq_typed_split(&rest, ":", &word);
    PQ_TRY(pq_operator_find(pq_bytes_trim(word), &predicate->op, err));

    const char *name = predicate->name, *spelled = pq_operator_word(predicate->op);
    if (pq_predicate_tests_null(predicate) && has_value)
        return pq_fail(err, PQ_INVALID, "%s takes no value; write %s:%s", spelled, name, spelled);
    /* In a list or an array, "no element is null" differs from "some element is not null". */
    bool is_one_value = pq_field_end(predicate->column) == predicate->column &&
                        !pq_way_of(predicate->column).member_count;
    if (pq_predicate_tests_null(predicate) && predicate->is_negated && is_one_value) {
        predicate->op = predicate->op == PQ_NULL ? PQ_NOT_NULL : PQ_NULL;
        predicate->is_negated = false;
    }
    if (pq_predicate_tests_null(predicate))
        return PQ_OK;
    if (!has_value)
        return pq_fail(err, PQ_INVALID, "%s needs a value, as in %s:%s:VALUE", spelled, name,
                       spelled);
    return split_values(predicate, rest, err);
}

static pq_status make_pattern(pq_predicate *predicate, pq_error *err)
{
    static const pq_pattern_kind kinds[] = {
        [PQ_SUFFIX] = PQ_PATTERN_END,
        [PQ_CONTAINS] = PQ_PATTERN_PART,
        [PQ_ICONTAINS] = PQ_PATTERN_FOLDED_PART,
        [PQ_MATCHES] = PQ_PATTERN_REGEX,
    };
    pq_pattern *pattern = NULL;
    if (predicate->op >= PQ_SUFFIX)
        PQ_TRY(pq_pattern_new(kinds[predicate->op], predicate->values[0], &pattern, err));
    predicate->pattern = pattern;
    return PQ_OK;
}

/* Where the files disagree on a shape, each finds the field for itself. */
static pq_status find_tested(pq_predicate *predicate, pq_error *err)
{
    const pq_field *end = predicate->tested = pq_field_end(predicate->column);
    predicate->is_mixed = pq_field_base(predicate->column)->mixed || end->mixed;
    if (!predicate->is_mixed && !pq_predicate_tests_json(predicate))
        PQ_TRY(pq_predicate_find_tested(predicate, end, &predicate->tested, err));
    for (const pq_field *field = predicate->tested; field; field = field->parent)
        predicate->is_mixed |= field->mixed;
    return PQ_OK;
}

/* Where directories name whole periods, such as hours, = takes one. It compares a directory's own
 * text as text, so that it finds that directory alone. */
static void type_key(pq_predicate *predicate)
{
    pq_key_type found;
    if (pq_operator_tests_text(predicate->op) || pq_predicate_tests_null(predicate) ||
        predicate->op == PQ_HAS || predicate->column != pq_field_base(predicate->column) ||
        !pq_key_type_find(predicate->table, predicate->column, &found))
        return;
    pq_labels texts = pq_table_key_values(predicate->table, predicate->column);
    bool is_periodic = predicate->op == PQ_IS && found.has_periods;
    if (is_periodic && predicate->values[0].size &&
        pq_labels_find(texts, predicate->values[0]) < texts.count)
        return;
    predicate->key =
        memcpy(pq_arena_alloc(&predicate->arena, 1, sizeof found), &found, sizeof found);
    if (is_periodic)
        predicate->op = PQ_EQ;
    for (size_t i = 0; i < predicate->value_count; i++)
        predicate->values[i] = pq_key_respell(&found, predicate->values[i], &predicate->arena);
}

/* Each file compiles the predicate for itself. This finds now what would fail in all of them. */
static pq_status check_meaning(const pq_predicate *predicate, pq_bytes typed_name, pq_error *err)
{
    if (predicate->is_mixed || pq_predicate_tests_null(predicate) ||
        pq_predicate_tests_json(predicate))
        return PQ_OK;

    const pq_type *type = predicate->key ? &predicate->key->type : &predicate->tested->type;
    bool spaced = typed_name.size && typed_name.data[typed_name.size - 1] == ' ' &&
                  predicate->name[strlen(predicate->name) - 1] != ' ';
    if (spaced && pq_type_keeps_spaces(type) && predicate->values[0].data[0] == ' ')
        return pq_fail(err, PQ_INVALID,
                       "spaces count in a value of %s; leave out those around the test",
                       predicate->name);

    PQ_AUTO_ARENA pq_arena arena = {0};
    pq_predicate numbered;
    PQ_TRY(pq_class_names_check(predicate, &arena, &numbered, err));
    pq_condition unused;
    pq_literal_target target = pq_predicate_target(predicate, type, type, &arena);
    return pq_condition_of(&numbered, &target, false, &unused, err);
}

pq_status pq_predicate_parse(const pq_table *table, const char *text, pq_predicate **out,
                             pq_error *err)
{
    pq_bytes name = {(const uint8_t *)text, strcspn(text, ":=")};
    if (!text[name.size])
        return pq_refuse_wordless(text, err);

    PQ_AUTO pq_predicate *predicate = pq_predicate_new(table, text);
    const pq_field *column;
    if (pq_column_reach(table, name, &predicate->arena, &column, err) != PQ_OK) {
        pq_refuse_symbol(text, err);
        return PQ_INVALID;
    }
    pq_predicate_set_column(predicate, column);
    PQ_TRY(parse_test(predicate, pq_bytes_of(text + name.size), err));
    PQ_TRY(make_pattern(predicate, err));
    PQ_TRY(find_tested(predicate, err));
    type_key(predicate);
    PQ_TRY(check_meaning(predicate, name, err));
    *out = PQ_STEAL(predicate);
    return PQ_OK;
}

pq_predicate *pq_predicate_either(const pq_predicate *first, const pq_predicate *second)
{
    PQ_AUTO_FREE char *text = pq_format("%s/or/%s", first->text, second->text);
    pq_predicate *either = pq_predicate_new(first->table, text);
    either->has_alternatives = true;
    for (size_t i = 0; i < pq_predicate_field_count(first); i++)
        pq_references_add(&either->alternatives, pq_predicate_test(first, i));
    for (size_t i = 0; i < pq_predicate_field_count(second); i++)
        pq_references_add(&either->alternatives, pq_predicate_test(second, i));
    return either;
}

size_t pq_predicate_field_count(const pq_predicate *predicate)
{
    return predicate->has_alternatives ? predicate->alternatives.count : 1;
}

const pq_field *pq_predicate_field(const pq_predicate *predicate, size_t index)
{
    return pq_field_base(pq_predicate_test(predicate, index)->column);
}
