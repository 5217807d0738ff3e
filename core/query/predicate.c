/* The syntax of a test: NAME=VALUE, NAME:WORD or NAME:WORD:VALUE. */
#include "query/predicate.h"

#include "base/ascii.h"
#include "query/labels.h"
#include "query/nearest.h"
#include "query/typed.h"

static const struct {
    const char *word, *meaning;
    const char *symbols[2]; /* what one who knows another language may try */
} operators[] = {
    [PQ_IS] = {NULL, "is", {NULL}},
    [PQ_EQ] = {"eq", "is", {"==", "="}},
    [PQ_NE] = {"ne", "is not", {"!=", "<>"}},
    [PQ_LT] = {"lt", "is less than", {"<"}},
    [PQ_LE] = {"le", "is at most", {"<=", "lte"}},
    [PQ_GT] = {"gt", "is more than", {">"}},
    [PQ_GE] = {"ge", "is at least", {">=", "gte"}},
    [PQ_PREFIX] = {"prefix", "starts with", {"like", "startswith"}},
    [PQ_IN] = {"in", "is one of", {NULL}},
    [PQ_RANGE] = {"range", "is from", {"between"}},
    [PQ_NULL] = {"null", "is null", {"isnull"}},
    [PQ_NOT_NULL] = {"notnull", "is not null", {"isnotnull"}},
};

#define FORMS "NAME=VALUE, or NAME:WORD:VALUE with eq, ne, lt, le, gt, ge, prefix, in or range"

static void destroy(void *object)
{
    pq_predicate *predicate = object;
    pq_release(predicate->table);
    pq_arena_free(&predicate->arena);
}

static const char *word_for_symbol(pq_bytes symbol)
{
    for (size_t op = PQ_EQ; op < PQ_COUNT(operators); op++)
        for (size_t i = 0; i < 2 && operators[op].symbols[i]; i++)
            if (pq_typed_is(symbol, operators[op].symbols[i]))
                return operators[op].word;
    return NULL;
}

/* Explains a test that was written as `fare>=50`, if that is what it is. */
static bool refuse_symbol(const char *text, pq_error *err)
{
    size_t at = strcspn(text, "<>!=:"), size = strspn(text + at, "<>!=");
    const char *word = word_for_symbol((pq_bytes){(const uint8_t *)text + at, size});
    if (!word || text[at] == '=')
        return false;
    pq_bytes name = pq_bytes_trim((pq_bytes){(const uint8_t *)text, at});
    pq_bytes value = pq_bytes_trim(pq_bytes_of(text + at + size));
    pq_error_set(err, PQ_INVALID, "tests are words, not symbols; did you mean \"%.*s:%s:%.*s\"?",
                 PQ_BYTES_ARG(name), word, PQ_BYTES_ARG(value));
    return true;
}

static pq_status find_operator(pq_bytes word, pq_operator *out, pq_error *err)
{
    pq_nearest nearest = {.typed = word};
    for (*out = PQ_EQ; *out < PQ_COUNT(operators); ++*out) {
        if (pq_typed_is(word, operators[*out].word))
            return PQ_OK;
        pq_nearest_offer(&nearest, operators[*out].word);
    }
    const char *meant = word_for_symbol(word);
    if (meant || nearest.name)
        return pq_fail(err, PQ_INVALID, "\"%.*s\" is not a test; did you mean \"%s\"?",
                       PQ_BYTES_ARG(word), meant ? meant : nearest.name);
    return pq_fail(err, PQ_INVALID,
                   "\"%.*s\" is not a test; write " FORMS ", or NAME:null or NAME:notnull",
                   PQ_BYTES_ARG(word));
}

static void add_value(pq_predicate *predicate, pq_bytes typed)
{
    PQ_AUTO_BUFFER pq_buffer decoded = {0};
    pq_bytes_percent_decode(typed, &decoded);
    const char *copy = pq_arena_copy(&predicate->arena, pq_buffer_bytes(&decoded));
    predicate->values[predicate->value_count++] = (pq_bytes){(const uint8_t *)copy, decoded.size};
}

static pq_status split_values(pq_predicate *predicate, pq_bytes text, pq_error *err)
{
    size_t most = 2;
    for (size_t i = 0; i < text.size; i++)
        most += text.data[i] == ',';
    predicate->values = pq_arena_alloc(&predicate->arena, most, sizeof *predicate->values);

    pq_bytes value;
    while (predicate->op == PQ_IN && pq_typed_split(&text, ",", &value))
        add_value(predicate, value);
    if (predicate->op == PQ_RANGE) {
        if (!pq_typed_split(&text, "..", &value) || !text.size)
            return pq_fail(
                err, PQ_INVALID,
                "a range has two ends, as in %s:range:FIRST..LAST; for one, use ge or le",
                predicate->name);
        if (text.data[0] == '.' || memmem(text.data, text.size, "..", 2))
            return pq_fail(err, PQ_INVALID,
                           "the range can be split in two ways; write a value's own dots as %%2E");
        add_value(predicate, value);
    }
    add_value(predicate, text);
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
    PQ_TRY(find_operator(pq_bytes_trim(word), &predicate->op, err));

    const char *name = predicate->name, *spelled = operators[predicate->op].word;
    if (pq_predicate_tests_null(predicate) && has_value)
        return pq_fail(err, PQ_INVALID, "%s takes no value; write %s:%s", spelled, name, spelled);
    if (pq_predicate_tests_null(predicate) && predicate->is_negated) {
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

const pq_field *pq_field_plain_leaf(const pq_field *field)
{
    const pq_field *leaf = field->shape == PQ_SHAPE_LEAF ? field : NULL;
    for (size_t i = 0; !leaf && field->shape == PQ_SHAPE_STRUCT && i < field->child_count; i++)
        leaf = pq_field_plain_leaf(&field->children[i]);
    return leaf;
}

pq_status pq_predicate_check_shape(const pq_predicate *predicate, const pq_field *field,
                                   pq_error *err)
{
    const pq_field *leaf = pq_field_plain_leaf(field);
    if (leaf && (leaf == field || pq_predicate_tests_null(predicate)))
        return PQ_OK;
    PQ_AUTO_BUFFER pq_buffer words = {0};
    if (leaf) {
        pq_field_tree_path(leaf, &words);
        return pq_fail(err, PQ_INVALID, "%s is a struct; test one of its fields, such as %s",
                       predicate->name, pq_buffer_text(&words));
    }
    pq_field_describe(field, &words);
    return pq_fail(err, PQ_INVALID,
                   "%s is a %s, and where/ tests only columns that have one plain value in each "
                   "row; search data.jsonl with grep or jq instead",
                   predicate->name, pq_buffer_text(&words));
}

/* Where directories name whole periods, such as hours, = takes one. It compares a directory's own
 * text as text, so that it finds that directory alone. */
static void type_key(pq_predicate *predicate)
{
    pq_key_type found;
    if (predicate->op == PQ_PREFIX || pq_predicate_tests_null(predicate) ||
        !pq_key_type_find(predicate->table, predicate->column, &found))
        return;
    pq_labels texts = {pq_table_key_values(predicate->table, predicate->column),
                       pq_table_part_count(predicate->table)};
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
    const pq_field *column = predicate->column;
    if (column->mixed)
        return PQ_OK;
    PQ_TRY(pq_predicate_check_shape(predicate, column, err));
    if (pq_predicate_tests_null(predicate))
        return PQ_OK;
    if (predicate->op == PQ_PREFIX &&
        column == pq_table_hidden_column(predicate->table, pq_bytes_of("_row")))
        return pq_fail(err, PQ_INVALID, "_row is a position; use range, not prefix");

    const pq_type *type = predicate->key ? &predicate->key->type : &column->type;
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
        return refuse_symbol(text, err)
                   ? PQ_INVALID
                   : pq_fail(err, PQ_INVALID, "\"%s\" has no test; write " FORMS, text);

    PQ_AUTO pq_predicate *predicate = pq_shared_new(sizeof *predicate, destroy);
    predicate->table = pq_retain(table);
    if (pq_column_resolve(table, name, &predicate->column, err) != PQ_OK) {
        refuse_symbol(text, err);
        return PQ_INVALID;
    }
    PQ_AUTO_BUFFER pq_buffer path = {0};
    pq_field_tree_path(predicate->column, &path);
    predicate->name = pq_arena_copy(&predicate->arena, pq_buffer_bytes(&path));

    PQ_TRY(parse_test(predicate, pq_bytes_of(text + name.size), err));
    type_key(predicate);
    PQ_TRY(check_meaning(predicate, name, err));
    *out = PQ_STEAL(predicate);
    return PQ_OK;
}

size_t pq_predicate_field_count(const pq_predicate *predicate)
{
    (void)predicate;
    return 1;
}

const pq_field *pq_predicate_field(const pq_predicate *predicate, size_t index)
{
    (void)index;
    return predicate->column;
}

void pq_predicate_describe(const pq_predicate *predicate, pq_buffer *out)
{
    pq_buffer_add_printable(out, pq_bytes_of(predicate->name));
    pq_buffer_printf(out, " %s", operators[predicate->op].meaning);
    for (size_t i = 0; i < predicate->value_count; i++) {
        pq_buffer_add_text(out, !i ? " \"" : predicate->op == PQ_RANGE ? " to \"" : ", \"");
        pq_buffer_add_printable(out, predicate->values[i]);
        pq_buffer_add_byte(out, '"');
    }
}
