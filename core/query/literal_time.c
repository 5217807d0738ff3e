/* Literals of dates, times, timestamps and intervals. A time is read as a period of nanoseconds, as
 * long as its last field, and the values that equal it are those that fall within the period. */
#include "base/ascii.h"
#include "query/literal.h"
#include "query/typed.h"
#include "text/calendar.h"

#define SECOND INT64_C(1000000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)

typedef struct {
    pq_rank start, length;
} period;

static bool take_field(pq_bytes *in, int64_t least, int64_t most, int64_t *out)
{
    pq_bytes digits = pq_typed_take_digits(in);
    *out = pq_digits_value(digits);
    return digits.size >= 1 && digits.size <= 2 && *out >= least && *out <= most;
}

/* Gives the first `places` digits as a number, and whether the rest are zeros. */
static bool read_fraction(pq_bytes digits, size_t places, int64_t *out)
{
    *out = 0;
    for (size_t i = 0; i < places; i++)
        *out = *out * 10 + (i < digits.size ? digits.data[i] - '0' : 0);
    return digits.size <= places ||
           !pq_digits_value((pq_bytes){digits.data + places, digits.size - places});
}

/* Takes what follows the hour. */
static bool take_clock(pq_bytes *in, int64_t hour, period *time)
{
    int64_t minute, second, nanos;
    *time = (period){time->start + (pq_rank)hour * HOUR, HOUR};
    if (!pq_typed_take(in, ":"))
        return true;
    if (!take_field(in, 0, 59, &minute))
        return false;
    *time = (period){time->start + (pq_rank)minute * MINUTE, MINUTE};
    if (!pq_typed_take(in, ":"))
        return true;
    if (!take_field(in, 0, 59, &second))
        return false;
    pq_bytes fraction = pq_typed_take(in, ".") ? pq_typed_take_digits(in) : (pq_bytes){0};
    bool exact = read_fraction(fraction, 9, &nanos);
    *time = (period){time->start + (pq_rank)second * SECOND + nanos + !exact, exact};
    return true;
}

static period period_of_days(pq_date first, int64_t days)
{
    return (period){(pq_rank)pq_days_from_date(first) * PQ_DAY_NANOS, (pq_rank)days * PQ_DAY_NANOS};
}

static bool take_date(pq_bytes *in, period *time)
{
    bool negative = pq_typed_take_sign(in);
    pq_bytes digits = pq_typed_take_digits(in);
    if (digits.size < 4 || digits.size > 12)
        return false;
    pq_date date = {negative ? -pq_digits_value(digits) : pq_digits_value(digits), 1, 1};
    *time = period_of_days(date, 365 + (pq_days_in_month(date.year, 2) == 29));
    if (!pq_typed_take(in, "-"))
        return digits.size == 4; /* more may be 20240131, or seconds since 1970 */

    int64_t month, day;
    if (!take_field(in, 1, 12, &month))
        return false;
    date.month = (int)month;
    *time = period_of_days(date, pq_days_in_month(date.year, date.month));
    if (!pq_typed_take(in, "-"))
        return true;
    if (!take_field(in, 1, pq_days_in_month(date.year, date.month), &day))
        return false;
    date.day = (int)day;
    *time = period_of_days(date, 1);
    return true;
}

static bool take_time_of_day(pq_bytes *in, period *time)
{
    pq_bytes rest = pq_bytes_trim(*in);
    bool parted = rest.size < in->size || pq_typed_take(&rest, "t");
    if (time->length != PQ_DAY_NANOS || !parted || !rest.size || rest.data[0] < '0' ||
        rest.data[0] > '9')
        return true;
    int64_t hour;
    *in = rest;
    return take_field(in, 0, 23, &hour) && take_clock(in, hour, time);
}

/* Z, UTC, +02, +0200 or +02:00, as nanoseconds ahead of UTC. */
static bool read_zone(pq_bytes text, int64_t *out)
{
    *out = 0;
    if (pq_typed_is(text, "z") || pq_typed_is(text, "utc"))
        return true;
    bool behind = pq_typed_take(&text, "-");
    if (!behind && !pq_typed_take(&text, "+"))
        return false;
    pq_bytes digits = pq_typed_take_digits(&text);
    int64_t hours = pq_digits_value(digits), minutes = 0;
    if (digits.size == 4) {
        minutes = hours % 100;
        hours /= 100;
    } else if (digits.size < 1 || digits.size > 2 ||
               (pq_typed_take(&text, ":") && !take_field(&text, 0, 59, &minutes))) {
        return false;
    }
    *out = (behind ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
    return !text.size && hours <= 23 && minutes <= 59;
}

static int64_t tick_nanos(const pq_type *type)
{
    if (type->kind == PQ_KIND_DATE)
        return PQ_DAY_NANOS;
    return type->digits == 3 ? 1000000 : type->digits == 6 ? 1000 : 1;
}

static pq_point first_tick_from(pq_rank nanos, int64_t tick)
{
    return pq_point_at_rank(nanos / tick + (nanos % tick > 0));
}

static void place(const pq_literal_target *target, period time, pq_literal *out)
{
    int64_t tick = tick_nanos(target->stored);
    out->equal = (pq_interval){first_tick_from(time.start, tick),
                               first_tick_from(time.start + time.length, tick)};
    out->period = time.length > tick_nanos(target->shown);
}

pq_status pq_literal_timestamp(const pq_literal_target *target, pq_bytes text, pq_literal *out,
                               pq_error *err)
{
    pq_bytes rest = text;
    period time;
    int64_t ahead = 0;
    if (!take_date(&rest, &time) || !take_time_of_day(&rest, &time) ||
        (rest.size && !read_zone(pq_bytes_trim(rest), &ahead)))
        return pq_fail(err, PQ_INVALID, "\"%.*s\" is not a %s", PQ_BYTES_ARG(text),
                       target->shown->kind == PQ_KIND_DATE
                           ? "date such as 2024-01-31"
                           : "timestamp such as 2024-01-31T12:00:00 or 2024-01-31");
    if (rest.size && !target->shown->utc)
        return pq_fail(err, PQ_INVALID, "\"%.*s\" has a time zone, and the column has none",
                       PQ_BYTES_ARG(text));
    time.start -= ahead;
    place(target, time, out);
    return PQ_OK;
}

pq_status pq_literal_time(const pq_literal_target *target, pq_bytes text, pq_literal *out,
                          pq_error *err)
{
    pq_bytes rest = text;
    period time = {0};
    bool negative = pq_typed_take_sign(&rest);
    pq_bytes digits = pq_typed_take_digits(&rest);
    int64_t hour = pq_digits_value(digits);
    bool valid = digits.size && take_clock(&rest, hour, &time) &&
                 (!rest.size || (target->shown->utc && pq_typed_is(rest, "z")));
    /* A file can hold a time outside the day, which is shown in full, and so is typed in full. */
    if (!valid || ((negative || hour > 23) && time.length > 1))
        return pq_fail(err, PQ_INVALID, "\"%.*s\" is not a time such as 12:30:00 or 12:30",
                       PQ_BYTES_ARG(text));
    if (negative)
        time.start = -time.start + (time.length == 0);
    place(target, time, out);
    return PQ_OK;
}

/* The designators of ISO 8601 in their order, each as so many months, days or milliseconds. */
static const struct {
    const char *letter;
    unsigned field, size;
} designators[] = {{"y", 0, 12},      {"m", 0, 1},     {"w", 1, 7},   {"d", 1, 1},
                   {"h", 2, 3600000}, {"m", 2, 60000}, {"s", 2, 1000}};

static bool read_duration(pq_bytes text, uint32_t fields[3])
{
    if (!pq_typed_take(&text, "p") || !text.size)
        return false;
    bool in_time = false;
    for (size_t i = 0; i < PQ_COUNT(designators); i++) {
        in_time = in_time || (designators[i].field == 2 && pq_typed_take(&text, "t"));
        pq_bytes rest = text, digits = pq_typed_take_digits(&rest);
        int64_t millis = 0;
        if (designators[i].size == 1000 && pq_typed_take(&rest, ".") &&
            !read_fraction(pq_typed_take_digits(&rest), 3, &millis))
            return false;
        if (!digits.size || in_time != (designators[i].field == 2) ||
            !pq_typed_take(&rest, designators[i].letter))
            continue;
        uint32_t *field = &fields[designators[i].field];
        pq_rank sum = *field + (pq_rank)pq_digits_value(digits) * designators[i].size + millis;
        if (sum > UINT32_MAX)
            return false;
        *field = (uint32_t)sum;
        text = rest;
    }
    return !text.size;
}

pq_status pq_literal_duration(const pq_literal_target *target, pq_bytes text, pq_literal *out,
                              pq_error *err)
{
    uint32_t fields[3] = {0};
    if (!read_duration(text, fields))
        return pq_fail(err, PQ_INVALID, "\"%.*s\" is not an interval such as P1M2DT3.5S",
                       PQ_BYTES_ARG(text));
    out->equal =
        pq_interval_of_string((pq_bytes){(const uint8_t *)fields, sizeof fields}, target->arena);
    return PQ_OK;
}
