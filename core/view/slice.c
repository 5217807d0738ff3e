/* The text after rows/, which is one of Python's slices or a list of positions; and after sample/.
 */
#include <ctype.h>

#include "view/view_private.h"

#define SEED_LIMIT UINT64_C(1000000000000000000)

static const char *skip_spaces(const char *at)
{
    while (isspace((unsigned char)*at))
        at++;
    return at;
}

/* Leaves `out` alone if there is no number. One too large for any table is as good as infinite. */
static bool take_bound(const char **text, pq_row_bound *out)
{
    const char *at = *text = skip_spaces(*text);
    bool negative = *at == '-';
    at += negative || *at == '+';
    if (!isdigit((unsigned char)*at))
        return false;
    uint64_t rows = 0;
    for (; isdigit((unsigned char)*at); at += 1 + (at[1] == '_' && isdigit((unsigned char)at[2])))
        rows = rows >= INT64_MAX / 10 ? INT64_MAX : rows * 10 + (uint64_t)(*at - '0');
    *out = (pq_row_bound){rows, negative && rows};
    *text = skip_spaces(at);
    return true;
}

/* The place just after the row at `position`. */
static pq_row_bound after(pq_row_bound position)
{
    return (pq_row_bound){position.from_end ? position.rows - 1 : position.rows + 1,
                          position.from_end};
}

static pq_status refuse_rows(const char *text, pq_error *err)
{
    return pq_fail(
        err, PQ_INVALID,
        "rows/%s is not a position, a list or a slice; they count from 0, as in rows/42, "
        "rows/1,5,9, rows/1000:2000, rows/:100, rows/-10: and rows/::1000",
        text);
}

/* Whether it is like 1,000 or 12,050,300, and unlike 100,200 or the padded 001,005. */
static bool has_thousands_separators(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    bool is_padded = false;
    if (!digits || digits > 3 || *text == '0')
        return false;
    for (text += digits; *text == ',' && strspn(text + 1, "0123456789") == 3; text += 4)
        is_padded |= text[1] == '0';
    return is_padded && !*text;
}

/* The bounds are the least that hold the list, unless it counts from both ends. */
static void bound_list(pq_row_choice *choice)
{
    pq_row_bound least = choice->list.items[0], most = least;
    PQ_EACH (item, &choice->list) {
        if (item->from_end != least.from_end)
            return;
        least.rows = PQ_MIN(least.rows, item->rows);
        most.rows = PQ_MAX(most.rows, item->rows);
    }
    choice->first = least.from_end ? most : least;
    choice->end = after(least.from_end ? least : most);
}

static pq_status parse_list(const char *text, pq_row_choice *out, pq_error *err)
{
    if (has_thousands_separators(text))
        return pq_fail(err, PQ_INVALID,
                       "rows/%s would be a list of positions; write one number with no commas, as "
                       "in rows/1000 or rows/1_000",
                       text);
    for (const char *at = text; *at; at += *at == ',') {
        pq_row_bound item;
        if (!take_bound(&at, &item) || (*at && *at != ','))
            return refuse_rows(text, err);
        pq_array_push(&out->list, item);
    }
    bound_list(out);
    return PQ_OK;
}

pq_status pq_row_choice_parse(const char *text, pq_row_choice *out, pq_error *err)
{
    *out = (pq_row_choice){.end.from_end = true, .stride = 1};
    if (strchr(text, ','))
        return parse_list(text, out, err);
    const char *at = text;
    if (take_bound(&at, &out->first) && !*at) {
        out->end = after(out->first);
        return PQ_OK;
    }
    if (*at++ != ':')
        return refuse_rows(text, err);
    take_bound(&at, &out->end);
    pq_row_bound step = {.rows = 1};
    if (*at == ':') {
        at++;
        take_bound(&at, &step);
    }
    if (*at)
        return refuse_rows(text, err);
    if (step.from_end || !step.rows)
        return pq_fail(err, PQ_INVALID,
                       "the step of rows/%s must be 1 or more: rows keep their order, which sort/ "
                       "can change",
                       text);
    out->stride = step.rows;
    return PQ_OK;
}

pq_status pq_sample_parse(const char *text, uint64_t *rows, uint64_t *seed, pq_error *err)
{
    pq_row_bound size = {0}, given_seed = {0};
    const char *at = text;
    bool is_good = take_bound(&at, &size);
    if (is_good && *at == ':') {
        at++;
        is_good = take_bound(&at, &given_seed);
    }
    if (!is_good || *at || size.from_end || given_seed.from_end)
        return pq_fail(err, PQ_INVALID,
                       "sample/%s is not a number of rows; write sample/1000, or with a seed, "
                       "sample/1000:7",
                       text);
    if (given_seed.rows >= SEED_LIMIT)
        return pq_fail(err, PQ_INVALID, "the seed of sample/%s has over 18 digits", text);
    *rows = size.rows;
    *seed = given_seed.rows;
    return PQ_OK;
}
