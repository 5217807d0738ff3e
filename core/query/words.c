/* The words of tests: what each means, and which is meant by those of other languages. */
#include "base/ascii.h"
#include "query/nearest.h"
#include "query/predicate.h"
#include "query/typed.h"

static const struct {
    const char *word, *meaning;
    const char *others[8]; /* what one who knows another language may try */
} operators[] = {
    [PQ_IS] = {NULL, "is", {NULL}},
    [PQ_EQ] = {"eq", "is", {"==", "=", "is", "equals"}},
    [PQ_NE] = {"ne", "is not", {"!=", "<>", "neq"}},
    [PQ_LT] = {"lt", "is less than", {"<"}},
    [PQ_LE] = {"le", "is at most", {"<=", "lte"}},
    [PQ_GT] = {"gt", "is more than", {">"}},
    [PQ_GE] = {"ge", "is at least", {">=", "gte"}},
    [PQ_IN] = {"in", "is one of", {"isin"}},
    [PQ_NOT_IN] = {"notin", "is none of", {"nin", "not in"}},
    [PQ_RANGE] = {"range", "is from", {"between"}},
    [PQ_HAS] = {"has", "has", {"any", "haskey", "has_key", "list_contains", "array_contains"}},
    [PQ_NULL] = {"null", "is null", {"isnull"}},
    [PQ_NOT_NULL] = {"notnull", "is not null", {"isnotnull", "exists"}},
    [PQ_PREFIX] = {"prefix", "starts with", {"startswith", "starts_with", "starts"}},
    [PQ_SUFFIX] = {"suffix", "ends with", {"endswith", "ends_with", "ends"}},
    [PQ_CONTAINS] = {"contains", "contains", {"like", "glob", "includes", "substr", "substring"}},
    [PQ_ICONTAINS] = {"icontains", "contains, in any case,", {"ilike", "search"}},
    [PQ_MATCHES] = {"matches",
                    "matches",
                    {"regex", "regexp", "re", "rlike", "grep", "~", "=~", "regexp_matches"}},
    [PQ_SEARCH] = {NULL, "contains, in any case,", {NULL}},
};

#define FORMS                                                                                      \
    "NAME=VALUE, or NAME:WORD:VALUE with eq, ne, lt, le, gt, ge, in, notin, range, has, prefix, "  \
    "suffix, contains, icontains or matches"

const char *pq_operator_word(pq_operator op)
{
    return operators[op].word;
}

const char *pq_operator_meaning(pq_operator op)
{
    return operators[op].meaning;
}

static const char *word_for_other(pq_bytes other)
{
    for (pq_operator op = PQ_EQ; op < PQ_SEARCH; op++)
        for (size_t i = 0; i < PQ_COUNT(operators[op].others) && operators[op].others[i]; i++)
            if (pq_typed_is(other, operators[op].others[i]))
                return operators[op].word;
    return NULL;
}

bool pq_refuse_symbol(const char *text, pq_error *err)
{
    size_t at = strcspn(text, "<>!=:"), size = strspn(text + at, "<>!=");
    const char *word = word_for_other((pq_bytes){(const uint8_t *)text + at, size});
    if (!word || text[at] == '=')
        return false;
    pq_bytes name = pq_bytes_trim((pq_bytes){(const uint8_t *)text, at});
    pq_bytes value = pq_bytes_trim(pq_bytes_of(text + at + size));
    pq_error_set(err, PQ_INVALID, "tests are words, not symbols; did you mean \"%.*s:%s:%.*s\"?",
                 PQ_BYTES_ARG(name), word, PQ_BYTES_ARG(value));
    return true;
}

pq_status pq_refuse_wordless(const char *text, pq_error *err)
{
    if (pq_refuse_symbol(text, err))
        return PQ_INVALID;
    return pq_fail(err, PQ_INVALID,
                   "\"%s\" has no test; write " FORMS "; to look in every column, use search/",
                   text);
}

/* The word that is meant, or NULL. */
static const char *guess_word(pq_bytes typed)
{
    pq_nearest nearest = {.typed = typed};
    for (pq_operator op = PQ_EQ; op < PQ_SEARCH; op++)
        pq_nearest_offer(&nearest, operators[op].word);
    const char *other = word_for_other(typed);
    return other ? other : nearest.name;
}

pq_status pq_operator_find(pq_bytes word, pq_operator *out, pq_error *err)
{
    for (*out = PQ_EQ; *out < PQ_SEARCH; ++*out)
        if (pq_typed_is(word, operators[*out].word))
            return PQ_OK;
    if (pq_typed_is(word, "not"))
        return pq_fail(err, PQ_INVALID, "not needs a test after it, as in NAME:not:eq:VALUE");
    if (pq_typed_is(word, "like"))
        return pq_fail(err, PQ_INVALID,
                       "\"like\" is not a test; did you mean \"contains\"? There are also prefix, "
                       "suffix and matches, and none takes a %% for any text");

    if (pq_typed_is(word, "order") || pq_typed_is(word, "sort") || pq_typed_is(word, "asc") ||
        pq_typed_is(word, "desc"))
        return pq_fail(err, PQ_INVALID,
                       "\"%.*s\" is not a test; did you mean sort/NAME/ or sort/NAME:desc/?",
                       PQ_BYTES_ARG(word));

    /* As in notcontains and not_like. */
    pq_bytes rest = word;
    bool is_negated = pq_typed_take(&rest, "not") || pq_typed_take(&rest, "!");
    pq_typed_take(&rest, "_");
    rest = pq_bytes_trim(rest);
    const char *turned = is_negated && !word_for_other(word) ? guess_word(rest) : NULL;
    const char *meant = turned ? turned : guess_word(word);
    if (meant)
        return pq_fail(err, PQ_INVALID, "\"%.*s\" is not a test; did you mean \"%s%s\"?",
                       PQ_BYTES_ARG(word), turned ? "not:" : "", meant);
    return pq_fail(err, PQ_INVALID,
                   "\"%.*s\" is not a test; write " FORMS ", or NAME:null or NAME:notnull",
                   PQ_BYTES_ARG(word));
}

static void describe_test(const pq_predicate *test, const char *name, pq_buffer *out)
{
    pq_buffer_add_text(out, test->is_negated ? "not (" : "");
    pq_buffer_add_printable(out, pq_bytes_of(name));
    pq_buffer_printf(out, " %s", operators[test->op].meaning);
    for (size_t i = 0; i < test->value_count; i++) {
        pq_buffer_add_text(out, !i ? " \"" : test->op == PQ_RANGE ? " to \"" : ", \"");
        pq_buffer_add_printable(out, test->values[i]);
        pq_buffer_add_byte(out, '"');
    }
    pq_buffer_add_text(out, test->is_negated ? ")" : "");
}

void pq_predicate_describe(const pq_predicate *predicate, const char *separator, pq_buffer *out)
{
    if (predicate->op == PQ_SEARCH) {
        describe_test(predicate, "some column", out);
        return;
    }
    size_t count = pq_predicate_field_count(predicate);
    pq_buffer_add_text(out, count > 1 ? "(" : "");
    for (size_t i = 0; i < count; i++) {
        const pq_predicate *test = pq_predicate_test(predicate, i);
        pq_buffer_add_text(out, i ? separator : "");
        describe_test(test, test->name, out);
    }
    pq_buffer_add_text(out, count > 1 ? ")" : "");
}
