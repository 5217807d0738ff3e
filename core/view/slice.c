/* The text after rows/: Python's slices, with no step. */
#include <ctype.h>

#include "view/view_private.h"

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

pq_status pq_row_bounds_parse(const char *text, pq_row_bound *first, pq_row_bound *end,
                              pq_error *err)
{
    *first = (pq_row_bound){0};
    *end = (pq_row_bound){.from_end = true};
    const char *at = text;
    bool has_first = take_bound(&at, first);
    if (has_first && !*at) {
        *end = (pq_row_bound){first->from_end ? first->rows - 1 : first->rows + 1, first->from_end};
        return PQ_OK;
    }
    if (*at == ':') {
        at++;
        take_bound(&at, end);
        if (!*at)
            return PQ_OK;
        if (*at == ':')
            return pq_fail(err, PQ_INVALID, "rows/%s has a step, which rows/ does not take", text);
    }
    return pq_fail(err, PQ_INVALID,
                   "rows/%s is not a position or a slice; they count from 0, as in rows/42, "
                   "rows/1000:2000, rows/:100 and rows/-10:",
                   text);
}
