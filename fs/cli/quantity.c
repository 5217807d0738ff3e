#include "cli/quantity.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#define DIGITS "0123456789"
#define LARGEST 0x1p62

typedef struct {
    const char *names[4];
    double factor;
} unit;

static const unit size_units[] = {
    {{"", "b", "bytes"}, 1},
    {{"k", "kb", "ki", "kib"}, 0x1p10},
    {{"m", "mb", "mi", "mib"}, 0x1p20},
    {{"g", "gb", "gi", "gib"}, 0x1p30},
    {{"t", "tb", "ti", "tib"}, 0x1p40},
};

static const unit time_units[] = {
    {{"", "s", "sec", "seconds"}, 1},
    {{"ms"}, 0.001},
    {{"m", "min"}, 60},
    {{"h"}, 3600},
    {{"d"}, 86400},
};

static const unit no_unit[] = {{{""}, 1}};

static bool is_named(const unit *candidate, const char *typed)
{
    size_t length = strcspn(typed, " ");
    if (typed[length + strspn(typed + length, " ")])
        return false;
    for (size_t i = 0; i < PQ_COUNT(candidate->names) && candidate->names[i]; i++)
        if (strlen(candidate->names[i]) == length &&
            strncasecmp(candidate->names[i], typed, length) == 0)
            return true;
    return false;
}

static bool parse(const char *text, const unit *units, size_t unit_count, double *out)
{
    text += strspn(text, " ");
    char *end;
    double number = strtod(text, &end);
    /* strtod also takes signs, hexadecimal and "nan". */
    if (end == text || end != text + strspn(text, DIGITS "."))
        return false;
    for (size_t i = 0; i < unit_count; i++) {
        if (is_named(&units[i], end + strspn(end, " "))) {
            *out = number * units[i].factor;
            return *out <= LARGEST;
        }
    }
    return false;
}

bool pq_parse_size(const char *text, uint64_t *bytes)
{
    double value;
    if (!parse(text, size_units, PQ_COUNT(size_units), &value))
        return false;
    *bytes = (uint64_t)ceil(value); /* never down to 0, which means something else */
    return true;
}

bool pq_parse_seconds(const char *text, double *seconds)
{
    return parse(text, time_units, PQ_COUNT(time_units), seconds);
}

bool pq_parse_count(const char *text, uint64_t *count)
{
    double value;
    if (!parse(text, no_unit, PQ_COUNT(no_unit), &value) || value != floor(value))
        return false;
    *count = (uint64_t)value;
    return true;
}
