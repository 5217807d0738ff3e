#include "query/habits.h"

#include <ctype.h>

#include "base/ascii.h"
#include "query/reach.h"
#include "query/typed.h"

static bool take_last(pq_bytes *text, const char *word)
{
    size_t size = strlen(word);
    if (text->size < size || memcmp(text->data + text->size - size, word, size) != 0)
        return false;
    text->size -= size;
    return true;
}

/* Takes the first of `words`, which end in NULL, that `take` finds. */
static bool take_any(bool take(pq_bytes *, const char *), pq_bytes *text, const char *const *words)
{
    while (*words && !take(text, *words))
        words++;
    return *words != NULL;
}

static bool holds(pq_bytes text, char byte)
{
    return text.size && memchr(text.data, byte, text.size);
}

bool pq_strip_spaces(pq_bytes *value)
{
    /* The last three come along with text that is copied from a page or a spreadsheet. */
    static const char *const spaces[] = {" ", "\t", "\r", "\n", "\u00A0", "\u200B", "\uFEFF", NULL};
    size_t size = value->size;
    while (take_any(pq_typed_take, value, spaces) || take_any(take_last, value, spaces))
        continue;
    return value->size < size;
}

bool pq_strip_brackets(pq_bytes *value, bool is_piece)
{
    static const char *const pairs[][2] = {{"(", ")"}, {"[", "]"}, {"{", "}"}};
    for (size_t i = 0; i < PQ_COUNT(pairs); i++) {
        pq_bytes inner = *value;
        int ends = pq_typed_take(&inner, pairs[i][0]);
        ends += take_last(&inner, pairs[i][1]);
        if (ends < (is_piece ? 1 : 2) || holds(inner, *pairs[i][0]) || holds(inner, *pairs[i][1]))
            continue;
        *value = inner;
        return true;
    }
    return false;
}

bool pq_strip_quotes(pq_bytes *value, bool is_piece)
{
    static const char *const quotes[] = {"'", "\"", "`", "‘", "’", "“", "”", "„", "«", "»", NULL};
    pq_bytes inner = *value;
    int ends = take_any(pq_typed_take, &inner, quotes);
    ends += take_any(take_last, &inner, quotes);
    if (ends < (is_piece ? 1 : 2))
        return false;
    *value = inner;
    return true;
}

bool pq_strip_last_wildcard(pq_bytes *value)
{
    static const char *const wildcards[] = {".*", "*", "%", NULL};
    return take_any(take_last, value, wildcards);
}

bool pq_strip_first_wildcard(pq_bytes *value)
{
    pq_bytes rest = *value;
    if (pq_typed_take(value, ".*") || pq_typed_take(value, "*"))
        return true;
    if (!pq_typed_take(&rest, "%"))
        return false;
    /* %FAIL starts with an escape too, but of a byte that no character of UTF-8 has alone. */
    bool is_escape = rest.size >= 2 && isxdigit(rest.data[0]) && isxdigit(rest.data[1]);
    if (is_escape && !(rest.data[0] >= '8' && rest.size > 2 && rest.data[2] != '%'))
        return false;
    *value = rest;
    return true;
}

bool pq_take_alternative(pq_bytes *list, pq_bytes *out)
{
    static const char *const separators[] = {",", ";", "||", "|", " or ", NULL};
    for (size_t at = 0; at < list->size; at++) {
        pq_bytes rest = {list->data + at, list->size - at};
        if (take_any(pq_typed_take, &rest, separators)) {
            *out = (pq_bytes){list->data, at};
            *list = rest;
            return true;
        }
    }
    return false;
}

/* Ours first, and then those of other languages. */
static const char *const spellings[][4] = {
    [PQ_IS] = {"="},
    [PQ_EQ] = {":eq:"},
    [PQ_NE] = {":ne:", "!=", "<>"},
    [PQ_LT] = {":lt:", "<"},
    [PQ_LE] = {":le:", "<="},
    [PQ_GT] = {":gt:", ">"},
    [PQ_GE] = {":ge:", ">="},
    [PQ_IN] = {":in:", " in "},
    [PQ_NOT_IN] = {":notin:", " not in "},
    [PQ_RANGE] = {":range:"},
    [PQ_HAS] = {":has:"},
    [PQ_NULL] = {":null", " is null"},
    [PQ_NOT_NULL] = {":notnull", " is not null"},
    [PQ_PREFIX] = {":prefix:"},
    [PQ_SUFFIX] = {":suffix:"},
    [PQ_CONTAINS] = {":contains:"},
    [PQ_ICONTAINS] = {":icontains:"},
    [PQ_MATCHES] = {":matches:"},
};

const char *pq_operator_spelling(pq_operator op)
{
    return spellings[op][0];
}

/* Takes the longest that comes next, so that <= is not read as <. */
static bool take_operator(pq_bytes *text, pq_operator *out)
{
    pq_bytes whole = *text;
    for (pq_operator op = 0; op < PQ_COUNT(spellings); op++) {
        pq_bytes rest = whole;
        if (take_any(pq_typed_take, &rest, spellings[op]) && rest.size < text->size) {
            *text = rest;
            *out = op;
        }
    }
    return text->size < whole.size;
}

/* Reads the name and the operator that `text` starts with. */
static bool read_test(const pq_table *table, pq_bytes text, pq_arena *arena, pq_join *out)
{
    for (size_t at = 1; at < text.size; at++) {
        pq_bytes rest = {text.data + at, text.size - at}, name = {text.data, at};
        if (!take_operator(&rest, &out->op))
            continue;
        pq_error unused;
        out->end = rest.data;
        return pq_column_reach(table, name, arena, &out->column, &unused) == PQ_OK;
    }
    return false;
}

bool pq_find_join(const pq_table *table, pq_bytes value, pq_arena *arena, pq_join *out)
{
    static const char *const ors[] = {" or ", "||", "|", NULL};
    static const char *const ands[] = {" and ", "&&", "&", ",", ";", " ", NULL};
    for (size_t at = 0; at < value.size; at++) {
        pq_bytes from = {value.data + at, value.size - at}, rest = from;
        *out = (pq_join){.start = from.data, .is_or = take_any(pq_typed_take, &rest, ors)};
        if (!out->is_or && !take_any(pq_typed_take, &rest, ands))
            continue;
        /* These two mean a second test even if we cannot read it. */
        if (read_test(table, rest, arena, out) || pq_bytes_starts(from, " AND ") ||
            pq_bytes_starts(from, "&&"))
            return true;
    }
    return false;
}
