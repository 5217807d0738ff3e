/* The place of an integer, a decimal or a time is the number that is stored. That of a float of any
 * width is the bits of its magnitude as a double, with its sign. */
#include "inspect/profile/histogram.h"

#include <math.h>
#include <stdio.h>

#include "inspect/profile/moments.h"
#include "text/calendar.h"
#include "text/value.h"

enum { MOST_EVEN_BINS = 12, FINEST_FLOAT_POWER = -307 };

static const int ROUND_DIGITS[] = {1, 2, 5};

static bool is_dated(const pq_type *type)
{
    return type->kind == PQ_KIND_DATE || pq_type_is_instant(type);
}

static bool is_clocked(const pq_type *type)
{
    return type->kind == PQ_KIND_TIME || type->kind == PQ_KIND_DURATION;
}

bool pq_type_has_histogram(const pq_type *type)
{
    return pq_type_is_number(type) || is_dated(type) || is_clocked(type) ||
           type->kind == PQ_KIND_PERIOD;
}

static pq_rank place_of_double(double number)
{
    if (!isfinite(number))
        return number < 0 ? -PQ_FAR_PLACE : PQ_FAR_PLACE;
    int64_t magnitude = (int64_t)(pq_load64(&number) & INT64_MAX);
    return number < 0 ? -magnitude : magnitude;
}

static double double_at(pq_rank place)
{
    uint64_t bits = (uint64_t)(place < 0 ? -place : place);
    double magnitude;
    memcpy(&magnitude, &bits, sizeof bits);
    return place < 0 ? -magnitude : magnitude;
}

pq_rank pq_histogram_place(const pq_type *type, pq_bytes value)
{
    if (pq_type_is_float(type))
        return place_of_double(pq_float_value(value));
    if (type->physical < PQ_BYTE_ARRAY)
        return pq_value_rank(type, value);
    pq_partial_sum words[PQ_MOST_TERMS];
    size_t count = pq_terms_of_value(type, value, words);
    pq_rank place = words[--count].mantissa, word = (pq_rank)1 << 64;
    while (count--) {
        if (place >= PQ_FAR_PLACE / word || place < -PQ_FAR_PLACE / word)
            return place < 0 ? -PQ_FAR_PLACE : PQ_FAR_PLACE;
        place = place * word + words[count].mantissa;
    }
    return place;
}

static pq_rank power_of_ten(int exponent)
{
    pq_rank power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

/* Bins of `width` from a multiple of it on; none if they would be too many. */
static pq_histogram bins_of_width(pq_rank least, pq_rank most, pq_rank width)
{
    pq_histogram self = {0};
    pq_rank first = pq_floor_div128(least, width), last = pq_floor_div128(most, width);
    for (pq_rank n = first; last - first < MOST_EVEN_BINS && n <= last; n++)
        self.starts[self.bin_count++] = n * width;
    return self;
}

/* The narrowest that are 1, 2 or 5 times a power of ten wide, in units. */
static pq_histogram round_bins(pq_rank least, pq_rank most, pq_rank unit)
{
    for (;; unit *= 10)
        for (size_t i = 0; i < PQ_COUNT(ROUND_DIGITS); i++) {
            pq_histogram self = bins_of_width(least, most, ROUND_DIGITS[i] * unit);
            if (self.bin_count)
                return self;
        }
}

/* Bins of up to a day, for times with `second` places in a second; or none. */
static pq_histogram clock_bins(pq_rank least, pq_rank most, pq_rank second)
{
    static const int SECONDS[] = {1,   2,   5,    10,   15,   30,    60,    120,  300,
                                  600, 900, 1800, 3600, 7200, 10800, 21600, 43200};
    pq_histogram self = {0};
    if (most - least < 5 * second) {
        self = round_bins(least, most, 1);
        self.precision = PQ_BY_LESS;
    }
    for (size_t i = 0; !self.bin_count && i < PQ_COUNT(SECONDS); i++) {
        self = bins_of_width(least, most, SECONDS[i] * second);
        self.precision = SECONDS[i] % 60 ? PQ_BY_SECOND : PQ_BY_MINUTE;
    }
    return self;
}

static int64_t month_of(pq_rank day)
{
    pq_date date = pq_date_from_days((int64_t)day);
    return 12 * date.year + date.month - 1;
}

/* Bins of days, months or years, for times with `day` places in a day. */
static pq_histogram calendar_bins(pq_rank least, pq_rank most, pq_rank day)
{
    static const int DAYS[] = {1, 2, 3, 7, 14}, MONTHS[] = {1, 2, 3, 6};
    pq_histogram self = {0};
    for (size_t i = 0; !self.bin_count && i < PQ_COUNT(DAYS); i++)
        self = bins_of_width(least, most, DAYS[i] * day);
    self.precision = PQ_BY_DAY;
    if (self.bin_count)
        return self;

    int64_t first = month_of(pq_floor_div128(least, day)),
            last = month_of(pq_floor_div128(most, day));
    for (size_t i = 0; !self.bin_count && i < PQ_COUNT(MONTHS); i++)
        self = bins_of_width(first, last, MONTHS[i]);
    self.precision = PQ_BY_MONTH;
    if (!self.bin_count)
        self = round_bins(first, last, 12);
    for (pq_rank *start = self.starts; start < self.starts + self.bin_count; start++) {
        pq_date date = {pq_floor_div((int64_t)*start, 12),
                        (int)pq_floor_mod((int64_t)*start, 12) + 1, 1};
        *start = pq_days_from_date(date) * day;
    }
    return self;
}

/* The place of digits * 10^exponent, as where/ would parse it for a float of this type. */
static pq_rank place_of_decimal(const pq_type *type, int64_t digits, int exponent)
{
    char text[48];
    snprintf(text, sizeof text, "%llde%d", (long long)digits, exponent);
    double number = type->kind == PQ_KIND_FLOAT ? strtof(text, NULL) : strtod(text, NULL);
    return place_of_double(number);
}

/* Bins are never so narrow that their starts would need more digits than the type has. */
static pq_histogram float_bins(const pq_type *type, pq_rank least, pq_rank most)
{
    long double low = double_at(least), high = double_at(most), size = fmaxl(-low, high);
    int digits = type->kind == PQ_KIND_FLOAT ? 6 : 15;
    int exponent =
        PQ_MAX(size > 0 ? (int)floorl(log10l(size)) - digits + 1 : 0, FINEST_FLOAT_POWER);
    int64_t ends[2];
    for (size_t i = 0; i < 2; i++) {
        ends[i] = (int64_t)floorl((i ? high : low) / powl(10, exponent));
        ends[i] += place_of_decimal(type, ends[i] + 1, exponent) <= (i ? most : least);
        ends[i] -= place_of_decimal(type, ends[i], exponent) > (i ? most : least);
    }
    pq_histogram self = round_bins(ends[0], ends[1], 1);
    for (size_t i = 0; i < self.bin_count; i++)
        self.starts[i] = place_of_decimal(type, (int64_t)self.starts[i], exponent);
    self.starts[0] = self.starts[0] <= -PQ_FAR_PLACE ? least : self.starts[0];
    return self;
}

static pq_rank places_in_second(const pq_type *type)
{
    return power_of_ten(type->kind == PQ_KIND_INT96 ? PQ_NANOSECOND_DIGITS : type->digits);
}

pq_histogram pq_histogram_even(const pq_type *type, pq_rank least, pq_rank most)
{
    if (pq_type_is_float(type))
        return float_bins(type, least, most);
    if (type->kind == PQ_KIND_DATE)
        return calendar_bins(least, most, 1);
    if (!is_dated(type) && !is_clocked(type))
        return round_bins(least, most, 1);
    pq_rank second = places_in_second(type), day = second * PQ_DAY_SECONDS;
    pq_histogram self = clock_bins(least, most, second);
    if (self.bin_count)
        return self;
    return is_dated(type) ? calendar_bins(least, most, day) : round_bins(least, most, day);
}

/* Each power of ten has `steps` bins, down from the greatest value. The first takes all the rest.
 */
static pq_histogram growing_bins(const pq_type *type, pq_rank least, pq_rank most, int steps)
{
    bool is_float = pq_type_is_float(type);
    int top = (int)log10l(is_float ? double_at(most) : (long double)most) + 1;
    pq_histogram self = {.is_logarithmic = true};
    pq_rank *end = self.starts + PQ_MOST_BINS, *start = end;
    for (int exponent = top; exponent >= (is_float ? FINEST_FLOAT_POWER : 0); exponent--)
        for (int i = steps; i-- && start > self.starts + 1;) {
            pq_rank place = is_float        ? place_of_decimal(type, ROUND_DIGITS[i], exponent)
                            : exponent > 37 ? PQ_FAR_PLACE
                                            : ROUND_DIGITS[i] * power_of_ten(exponent);
            if (place > least && place <= most)
                *--start = place;
        }
    *--start = least;
    self.bin_count = (size_t)(end - start);
    memmove(self.starts, start, self.bin_count * sizeof *start);
    return self;
}

pq_histogram pq_histogram_logarithmic(const pq_type *type, pq_rank least, pq_rank most)
{
    if (!pq_type_is_number(type) || most <= 0)
        return (pq_histogram){0};
    pq_histogram fine = growing_bins(type, least, most, PQ_COUNT(ROUND_DIGITS));
    return fine.bin_count < PQ_MOST_BINS ? fine : growing_bins(type, least, most, 1);
}

static uint64_t fullest_bin(const pq_histogram *self, uint64_t *total)
{
    uint64_t most = 0;
    *total = 0;
    for (size_t i = 0; i < self->bin_count; i++) {
        most = PQ_MAX(most, self->counts[i]);
        *total += self->counts[i];
    }
    return most;
}

pq_histogram pq_histogram_choose(pq_histogram even, pq_histogram logarithmic)
{
    uint64_t total, otherwise = fullest_bin(&logarithmic, &total),
                    most = fullest_bin(&even, &total);
    bool is_lopsided = most >= total - total / 8;
    if (!logarithmic.bin_count || !is_lopsided || otherwise >= most - most / 8)
        return even;

    /* Where the least value lies far below the others, its bin takes in the empty ones. */
    while (logarithmic.bin_count > 2 && !logarithmic.counts[1]) {
        size_t moved = --logarithmic.bin_count - 1;
        memmove(&logarithmic.starts[1], &logarithmic.starts[2], moved * sizeof(pq_rank));
        memmove(&logarithmic.counts[1], &logarithmic.counts[2], moved * sizeof(uint64_t));
    }
    return logarithmic;
}

/* The value is well formed, so writing it cannot fail. */
static void add_value(pq_type type, const void *value, pq_buffer *out)
{
    pq_error never;
    if (pq_value_write(&type, (pq_bytes){value, type.width}, PQ_AS_TEXT, out, &never) != PQ_OK)
        abort();
}

static void add_instant(const pq_histogram *self, const pq_type *type, pq_rank place,
                        pq_buffer *out)
{
    pq_rank second = places_in_second(type);
    pq_rank day = type->kind == PQ_KIND_DATE ? 1 : second * PQ_DAY_SECONDS;
    pq_rank days = pq_floor_div128(place, day), time = place - days * day;
    pq_date date = pq_date_from_days((int64_t)days);
    int seconds = (int)(time / second);
    pq_buffer_printf(out, "%s%04lld",
                     date.year < 0      ? "-"
                     : date.year > 9999 ? "+"
                                        : "",
                     llabs(date.year));
    if (self->precision >= PQ_BY_MONTH)
        pq_buffer_printf(out, "-%02d", date.month);
    if (self->precision >= PQ_BY_DAY)
        pq_buffer_printf(out, "-%02d", date.day);
    if (self->precision >= PQ_BY_MINUTE)
        pq_buffer_printf(out, "T%02d:%02d", seconds / 3600, seconds / 60 % 60);
    if (self->precision >= PQ_BY_SECOND)
        pq_buffer_printf(out, ":%02d", seconds % 60);
    if (self->precision >= PQ_BY_LESS)
        pq_buffer_printf(out, ".%0*d", snprintf(NULL, 0, "%d", (int)second) - 1,
                         (int)(time % second));
}

void pq_histogram_label(const pq_histogram *self, const pq_type *type, size_t bin, pq_buffer *out)
{
    pq_rank place = self->starts[bin];
    if (is_dated(type)) {
        add_instant(self, type, place, out);
    } else if (type->kind == PQ_KIND_FLOAT) {
        add_value(*type, &(float){(float)double_at(place)}, out);
    } else if (pq_type_is_float(type)) {
        add_value(pq_plain_type(PQ_DOUBLE, PQ_KIND_DOUBLE, 8), &(double){double_at(place)}, out);
    } else if (pq_type_is_number(type)) {
        pq_type decimal = pq_plain_type(PQ_FIXED_LEN_BYTE_ARRAY, PQ_KIND_DECIMAL, sizeof place);
        decimal.precision = 38;
        decimal.scale = type->kind == PQ_KIND_DECIMAL ? type->scale : 0;
        uint64_t big_endian[] = {__builtin_bswap64((uint64_t)(place >> 64)),
                                 __builtin_bswap64((uint64_t)place)};
        add_value(decimal, big_endian, out);
    } else {
        pq_rank least = type->width == sizeof(int32_t) ? INT32_MIN : INT64_MIN;
        add_value(*type, &(int64_t){(int64_t)PQ_MAX(place, least)}, out);
    }
}
