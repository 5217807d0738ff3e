/* A literal may be typed in many ways, such as `t` for true or `1m` for a minute, that in a
 * directory's name are more likely just text. So each type also has a test of how writers spell it.
 */
#include "query/key_type.h"

#include "base/ascii.h"
#include "query/typed.h"
#include "table/widen.h"

enum { INT64_DIGITS = 18, DATE_BYTES = sizeof "2024-01-31" - 1 };

/* `form` has a 9 for each digit. */
static bool starts_like(pq_bytes text, const char *form)
{
    for (size_t i = 0; form[i]; i++) {
        bool is_digit = i < text.size && text.data[i] >= '0' && text.data[i] <= '9';
        if (i == text.size || (form[i] == '9' ? !is_digit : text.data[i] != (uint8_t)form[i]))
            return false;
    }
    return true;
}

static bool is_like(pq_bytes text, const char *form)
{
    return text.size == strlen(form) && starts_like(text, form);
}

static bool contains(pq_bytes text, const char *part)
{
    return text.size && memmem(text.data, text.size, part, strlen(part));
}

/* Takes digits with or without a point, and raises the counts before and after it to theirs. */
static bool take_number(pq_bytes *text, size_t *whole, size_t *fraction)
{
    pq_typed_take_sign(text);
    size_t before = pq_typed_take_digits(text).size;
    bool has_point = pq_typed_take(text, ".");
    size_t after = pq_typed_take_digits(text).size;
    *whole = PQ_MAX(*whole, before);
    *fraction = PQ_MAX(*fraction, after);
    return before && (after || !has_point);
}

static bool is_not_finite(pq_bytes text)
{
    pq_typed_take_sign(&text);
    return pq_typed_is(text, "nan") || pq_typed_is(text, "inf") || pq_typed_is(text, "infinity");
}

/* A hash such as 12e4567 is no float. */
static bool spells_float(pq_bytes text)
{
    size_t whole = 0, fraction = 0;
    if (is_not_finite(text))
        return true;
    if (!take_number(&text, &whole, &fraction))
        return false;
    if (!pq_typed_take(&text, "e"))
        return !text.size;
    pq_typed_take_sign(&text);
    return whole == 1 && pq_digits_value(pq_typed_take_digits(&text)) <= 324 && !text.size;
}

static bool spells_boolean(pq_bytes text)
{
    return pq_typed_is(text, "true") || pq_typed_is(text, "false");
}

static bool spells_quarter(pq_bytes text)
{
    return is_like(text, "9999Q9") || is_like(text, "9999-Q9");
}

static bool spells_month(pq_bytes text)
{
    return is_like(text, "9999-99");
}

static bool spells_date(pq_bytes text)
{
    return is_like(text, "9999-99-99") || is_like(text, "9999-9-9") || is_like(text, "9999-9-99") ||
           is_like(text, "9999-99-9");
}

static bool spells_timestamp(pq_bytes text)
{
    return starts_like(text, "9999-99-99");
}

static bool spells_zoned_timestamp(pq_bytes text)
{
    if (!starts_like(text, "9999-99-99") || text.size < DATE_BYTES + 2)
        return false;
    pq_bytes time = {text.data + DATE_BYTES + 1, text.size - DATE_BYTES - 1};
    return contains(time, "Z") || contains(time, "UTC") || contains(time, "+") ||
           contains(time, "-");
}

static bool spells_time(pq_bytes text)
{
    return starts_like(text, "99:99") || starts_like(text, "9:99");
}

static bool spells_duration(pq_bytes text)
{
    pq_typed_take(&text, "-");
    return contains(text, ":") || contains(text, " day") || pq_bytes_starts(text, "PT") ||
           (pq_bytes_starts(text, "P") && contains(text, "D"));
}

static const struct {
    bool (*spells)(pq_bytes text);
    pq_type type;
} candidates[] = {
    {spells_float, {PQ_DOUBLE, PQ_KIND_DOUBLE, .width = 8}},
    {spells_boolean, {PQ_BOOLEAN, PQ_KIND_BOOLEAN, .width = 1}},
    {spells_quarter,
     {PQ_INT64, PQ_KIND_PERIOD, .width = 8, .period_unit = PQ_QUARTERS,
      .frequency = {(const uint8_t *)"Q", 1}}},
    {spells_month,
     {PQ_INT64, PQ_KIND_PERIOD, .width = 8, .period_unit = PQ_MONTHS,
      .frequency = {(const uint8_t *)"M", 1}}},
    {spells_date, {PQ_INT32, PQ_KIND_DATE, .width = 4}},
    {spells_timestamp, {PQ_INT64, PQ_KIND_TIMESTAMP, .width = 8, .digits = 9}},
    {spells_zoned_timestamp, {PQ_INT64, PQ_KIND_TIMESTAMP, .width = 8, .digits = 9, .utc = true}},
    {spells_time, {PQ_INT64, PQ_KIND_TIME, .width = 8, .digits = 9}},
    {spells_duration, {PQ_INT64, PQ_KIND_DURATION, .width = 8, .digits = 9}},
};

/* Takes `count` digits, after at most one of `separators`, and adds them after `lead`. */
static bool respell_field(pq_bytes *in, const char *separators, size_t count, const char *lead,
                          pq_buffer *out)
{
    pq_bytes rest = *in, digits;
    if (rest.size && rest.data[0] && strchr(separators, rest.data[0]))
        pq_take(&rest, 1, &digits);
    if (!pq_take(&rest, count, &digits) || !starts_like(digits, count == 4 ? "9999" : "99"))
        return false;
    pq_buffer_printf(out, "%s%.*s", lead, PQ_BYTES_ARG(digits));
    *in = rest;
    return true;
}

pq_bytes pq_key_respell(const pq_key_type *key, pq_bytes text, pq_arena *arena)
{
    PQ_AUTO_BUFFER pq_buffer iso = {0};
    pq_bytes rest = text;
    if (key->type.kind != PQ_KIND_TIMESTAMP || contains(text, ":") ||
        !respell_field(&rest, "", 4, "", &iso) || !respell_field(&rest, "-", 2, "-", &iso) ||
        !respell_field(&rest, "-", 2, "-", &iso) || starts_like(rest, "9") ||
        !respell_field(&rest, key->type.utc ? "T _" : "T _-", 2, "T", &iso))
        return text;
    if (respell_field(&rest, "-_", 2, ":", &iso))
        respell_field(&rest, "-_", 2, ":", &iso);
    pq_buffer_add(&iso, rest.data, rest.size);
    return pq_arena_keep(arena, pq_buffer_bytes(&iso));
}

static pq_status parse(const pq_key_type *key, pq_bytes text, pq_arena *arena, pq_literal *out,
                       pq_error *err)
{
    pq_literal_target target = {&key->type, &key->type, arena, false};
    return pq_literal_parse(&target, pq_key_respell(key, text, arena), out, err);
}

pq_status pq_key_point(const pq_key_type *key, pq_bytes text, pq_arena *arena, pq_point *out,
                       pq_error *err)
{
    pq_literal literal;
    PQ_TRY(parse(key, text, arena, &literal, err));
    *out = literal.nan ? pq_point_at_rank(pq_infinity_rank(&key->type) + 1) : literal.equal.first;
    return PQ_OK;
}

bool pq_key_is_nan(const pq_key_type *key, pq_bytes text)
{
    pq_typed_take_sign(&text);
    return key && pq_type_is_float(&key->type) && pq_typed_is(text, "nan");
}

static bool infer_exact_number(const pq_bytes *values, size_t count, pq_key_type *out)
{
    size_t whole = 0, fraction = 0;
    for (size_t i = 0; i < count; i++) {
        pq_bytes text = values[i];
        if (!take_number(&text, &whole, &fraction) || text.size)
            return false;
    }
    *out = (pq_key_type){.type =
                             !fraction && whole <= INT64_DIGITS
                                 ? pq_integer_type(PQ_KIND_INT, 64)
                                 : pq_decimal_type((int32_t)(whole + fraction), (int32_t)fraction)};
    if (whole + fraction > PQ_WIDEST_DECIMAL) { /* such a decimal has no fixed width */
        out->type.physical = PQ_BYTE_ARRAY;
        out->type.width = 0;
    }
    return true;
}

static bool all_spell(size_t candidate, const pq_bytes *values, size_t count, pq_key_type *out)
{
    PQ_AUTO_ARENA pq_arena arena = {0};
    *out = (pq_key_type){.type = candidates[candidate].type};
    bool has_a_finite_one = false;
    for (size_t i = 0; i < count; i++) {
        pq_literal literal;
        pq_error ignored;
        if (!candidates[candidate].spells(pq_key_respell(out, values[i], &arena)) ||
            parse(out, values[i], &arena, &literal, &ignored) != PQ_OK)
            return false;
        out->has_periods |= literal.period;
        has_a_finite_one |= !is_not_finite(values[i]);
    }
    return has_a_finite_one;
}

bool pq_key_type_infer(const pq_bytes *values, size_t count, pq_key_type *out)
{
    /* The files of one directory share one copy of its value. */
    PQ_AUTO_ARRAY PQ_ARRAY(pq_bytes) runs = {0};
    for (size_t i = 0; i < count; i++)
        if (values[i].data && (!i || values[i].data != values[i - 1].data))
            pq_array_push(&runs, values[i]);
    if (!runs.count)
        return false;
    if (infer_exact_number(runs.items, runs.count, out))
        return true;
    for (size_t i = 0; i < PQ_COUNT(candidates); i++)
        if (all_spell(i, runs.items, runs.count, out))
            return true;
    return false;
}

bool pq_key_type_find(const pq_table *table, const pq_field *column, pq_key_type *out)
{
    pq_labels values = pq_table_key_values(table, column);
    return values.items && pq_key_type_infer(values.items, values.count, out);
}
