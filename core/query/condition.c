/* What each test means, as a set of values.
 *
 * A float's NaNs rank beyond its infinities. So NaN is all that lies outside them, an ordering is
 * kept within them, and `ne` is a plain complement, which takes NaN in unless NaN was named. */
#include "base/array.h"
#include "base/ascii.h"
#include "query/habits.h"
#include "query/predicate.h"
#include "query/typed.h"

static pq_set comparable(const pq_literal_target *target)
{
    if (!pq_type_is_float(target->stored))
        return pq_set_everything();
    pq_rank infinity = pq_infinity_rank(target->stored);
    pq_interval numbers = {pq_point_at_rank(-infinity), pq_point_at_rank(infinity + 1)};
    return pq_set_of(&numbers, 1, target->arena);
}

static bool looks_like_null(pq_bytes value)
{
    static const char *const spellings[] = {"", "null", "none", "na", "n/a", "\\n"};
    for (size_t i = 0; i < PQ_COUNT(spellings); i++)
        if (pq_typed_is(value, spellings[i]))
            return true;
    return false;
}

/* Adds to the parser's message the column, and what may have been meant. */
static pq_status refuse_value(const pq_predicate *predicate, const pq_type *type, pq_bytes value,
                              pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer words = {0};
    pq_buffer_printf(&words, "%s is ", predicate->name);
    pq_type_describe(type, &words);
    pq_buffer_printf(&words, ", and %s", err->message);

    value = pq_bytes_trim(value);
    PQ_AUTO_ARENA pq_arena arena = {0};
    pq_join join;
    bool is_joined = pq_find_join(predicate->table, value, &arena, &join);
    pq_bytes inner = value;
    if (looks_like_null(value))
        pq_buffer_printf(&words, "; to test for null, write %s:null or %s:notnull", predicate->name,
                         predicate->name);
    else if (predicate->op == PQ_IS && value.data[0] == '=')
        pq_buffer_add_text(&words, "; write one =, not two");
    else if (is_joined && join.is_or)
        pq_buffer_printf(
            &words,
            "; for either of two tests, go on with /or/, and for several values, write %s:in:A,B",
            predicate->name);
    else if (is_joined || memchr(value.data, '=', value.size))
        pq_buffer_add_text(&words, "; for a second test, go on with /where/ again");
    else if (pq_strip_quotes(&inner, true))
        pq_buffer_add_text(&words, "; leave out the quotes");
    else if (pq_operator_takes_list(predicate->op) && pq_strip_brackets(&inner, true))
        pq_buffer_add_text(&words, "; leave out the brackets");
    else if (predicate->op <= PQ_EQ && memchr(value.data, ',', value.size))
        pq_buffer_printf(&words, "; for several values, write %s:in:A,B", predicate->name);
    else if (predicate->op <= PQ_EQ && memmem(value.data, value.size, "..", 2))
        pq_buffer_printf(&words, "; for a range, write %s:range:FIRST..LAST", predicate->name);
    return pq_fail(err, PQ_INVALID, "%s", pq_buffer_text(&words));
}

static pq_status parse_value(const pq_predicate *predicate, const pq_literal_target *target,
                             size_t index, pq_literal *out, pq_error *err)
{
    pq_bytes value = predicate->values[index];
    pq_literal_parser *parse =
        predicate->op == PQ_PREFIX ? pq_literal_parse_prefix : pq_literal_parse;
    if (parse(target, value, out, err) != PQ_OK)
        return refuse_value(predicate, target->shown, value, err);
    if (!out->period || predicate->op != PQ_IS)
        return PQ_OK;
    /* On a mount, day=2024/01/31 comes here as day=2024. */
    bool is_year = pq_bytes_trim(value).size == strlen("2024");
    return pq_fail(err, PQ_INVALID,
                   "\"%.*s\" is a whole period, and = takes one value; %s all of the period, write "
                   "%s:eq:%.*s",
                   PQ_BYTES_ARG(value),
                   is_year ? "write a date with dashes, as 2024-01-31, since a slash ends the test "
                             "unless it is written %2F; only if you want"
                           : "for",
                   predicate->name, PQ_BYTES_ARG(value));
}

static pq_status any_of(const pq_predicate *predicate, const pq_literal_target *target,
                        bool lenient, pq_set *out, pq_error *err)
{
    PQ_AUTO_ARRAY PQ_ARRAY(pq_interval) intervals = {0};
    for (size_t i = 0; i < predicate->value_count; i++) {
        pq_literal literal;
        pq_status status = parse_value(predicate, target, i, &literal, err);
        if (status != PQ_OK && !lenient)
            return status;
        if (status != PQ_OK)
            continue;
        pq_set equal = literal.nan ? pq_set_complement(comparable(target), target->arena)
                                   : (pq_set){1, &literal.equal};
        for (size_t j = 0; j < equal.count; j++)
            pq_array_push(&intervals, equal.intervals[j]);
    }
    *out = pq_set_of(intervals.items, intervals.count, target->arena);
    if (predicate->op == PQ_NE || predicate->op == PQ_NOT_IN)
        *out = pq_set_complement(*out, target->arena);
    return PQ_OK;
}

static pq_status in_order(const pq_predicate *predicate, const pq_literal_target *target,
                          pq_set *out, pq_error *err)
{
    const char *name = predicate->name;
    if (pq_type_is_geometry(target->shown) || target->shown->kind == PQ_KIND_INTERVAL)
        return pq_fail(err, PQ_INVALID, "the values of %s have no order; use eq, ne or in", name);
    pq_literal first, last;
    PQ_TRY(parse_value(predicate, target, 0, &first, err));
    PQ_TRY(parse_value(predicate, target, predicate->value_count - 1, &last, err));
    if (first.nan || last.nan)
        return pq_fail(err, PQ_INVALID,
                       "NaN is neither less nor more than anything; write %s:eq:NaN or %s:ne:NaN",
                       name, name);

    const pq_interval meanings[] = {
        [PQ_LT] = {PQ_BOTTOM, first.equal.first},
        [PQ_LE] = {PQ_BOTTOM, first.equal.end},
        [PQ_GT] = {first.equal.end, PQ_TOP},
        [PQ_GE] = {first.equal.first, PQ_TOP},
        [PQ_RANGE] = {first.equal.first, last.equal.end},
    };
    *out = pq_set_intersect(pq_set_of(&meanings[predicate->op], 1, target->arena),
                            comparable(target), target->arena);
    return PQ_OK;
}

pq_status pq_condition_of(const pq_predicate *predicate, const pq_literal_target *target,
                          bool lenient, pq_condition *out, pq_error *err)
{
    pq_operator op = predicate->op;
    bool by_text = pq_type_is_geometry(target->shown) ||
                   (op == PQ_PREFIX && !pq_type_has_prefixes(target->shown));
    bool is_equality = op == PQ_IS || op == PQ_EQ || op == PQ_IN || op == PQ_HAS;
    *out = (pq_condition){.values = pq_set_everything(),
                          .texts = pq_set_everything(),
                          .pattern = predicate->pattern,
                          .listed = is_equality && !by_text};
    if (predicate->pattern)
        return PQ_OK;
    pq_set *set = by_text ? &out->texts : &out->values;
    if (pq_operator_orders(predicate->op))
        return in_order(predicate, target, set, err);
    return any_of(predicate, target, lenient, set, err);
}

pq_condition pq_condition_negate(pq_condition condition, pq_arena *arena)
{
    pq_set *set = pq_set_is_everything(condition.texts) ? &condition.values : &condition.texts;
    if (condition.pattern)
        condition.shuns_pattern = !condition.shuns_pattern;
    else
        *set = pq_set_complement(*set, arena);
    condition.listed = false;
    return condition;
}

bool pq_condition_intersect(pq_condition *a, const pq_condition *b, pq_arena *arena)
{
    if (a->pattern || b->pattern)
        return false;
    *a = (pq_condition){
        .values = pq_set_intersect(a->values, b->values, arena),
        .texts = pq_set_intersect(a->texts, b->texts, arena),
        .null_first = PQ_MAX(a->null_first, b->null_first),
        .null_end = PQ_MIN(a->null_end, b->null_end),
        .listed = a->listed || b->listed,
    };
    return true;
}

bool pq_condition_unite(pq_condition *a, const pq_condition *b, pq_arena *arena)
{
    /* Where only one lists its values, it alone can use a bloom filter. */
    if (pq_condition_needs_text(a) || pq_condition_needs_text(b) || pq_condition_passes_nulls(a) ||
        pq_condition_passes_nulls(b) || a->listed != b->listed)
        return false;
    pq_set neither = pq_set_intersect(pq_set_complement(a->values, arena),
                                      pq_set_complement(b->values, arena), arena);
    a->values = pq_set_complement(neither, arena);
    return true;
}
