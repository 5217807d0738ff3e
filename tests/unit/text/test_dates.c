/* The calendar against the C library's, and times at their ends. */
#include <time.h>

#include "rendering.h"
#include "text/calendar.h"

static void the_calendar_matches_gmtime(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int i = 0; i < 50000; i++) {
        int64_t days = (int64_t)test_random(&seed) >> (i % 2 ? 26 : 44);
        struct tm expected;
        assert_non_null(gmtime_r(&(time_t){days * PQ_DAY_SECONDS}, &expected));
        pq_date date = pq_date_from_days(days);
        assert_int_equal(date.year, expected.tm_year + INT64_C(1900));
        assert_int_equal(date.month, expected.tm_mon + 1);
        assert_int_equal(date.day, expected.tm_mday);
        assert_int_equal(pq_days_from_date(date), days);
        assert_int_equal(date.day == pq_days_in_month(date.year, date.month),
                         pq_date_from_days(days + 1).day == 1);
    }
}

static void check_date(int32_t days, const char *expected)
{
    pq_type type = {.physical = PQ_INT32, .kind = PQ_KIND_DATE, .width = 4};
    assert_value(&type, BYTES_OF(days), PQ_AS_TEXT, expected);
}

static void years_past_four_digits_have_a_sign(void **state)
{
    (void)state;
    check_date(0, "1970-01-01");
    check_date(-719528, "0000-01-01");
    check_date(-719529, "-00001-12-31");
    check_date(2932896, "9999-12-31");
    check_date(2932897, "+10000-01-01");
    check_date(INT32_MAX, "+5881580-07-11");
    check_date(INT32_MIN, "-5877641-06-23");
}

static void check_ticks(pq_kind kind, uint8_t digits, int64_t ticks, const char *expected)
{
    pq_type type = {.physical = PQ_INT64, .kind = kind, .width = 8, .digits = digits, .utc = true};
    assert_value(&type, BYTES_OF(ticks), PQ_AS_TEXT, expected);
}

static void timestamps_cover_all_of_int64(void **state)
{
    (void)state;
    check_ticks(PQ_KIND_TIMESTAMP, 6, -1, "1969-12-31T23:59:59.999999Z");
    check_ticks(PQ_KIND_TIMESTAMP, 3, INT64_MAX, "+292278994-08-17T07:12:55.807Z");
    check_ticks(PQ_KIND_TIMESTAMP, 3, INT64_MIN, "-292275055-05-16T16:47:04.192Z");
    check_ticks(PQ_KIND_TIMESTAMP, 6, INT64_MAX, "+294247-01-10T04:00:54.775807Z");
    check_ticks(PQ_KIND_TIMESTAMP, 9, INT64_MIN, "1677-09-21T00:12:43.145224192Z");
}

static void a_time_outside_the_day_is_not_wrapped(void **state)
{
    (void)state;
    check_ticks(PQ_KIND_TIME, 9, PQ_DAY_NANOS - 1, "23:59:59.999999999");
    check_ticks(PQ_KIND_TIME, 9, PQ_DAY_NANOS, "24:00:00.000000000");
    check_ticks(PQ_KIND_TIME, 6, INT64_MIN, "-2562047788:00:54.775808");
}

static void check_int96(int32_t julian_day, int64_t nanos, const char *expected)
{
    pq_type type = {.physical = PQ_INT96, .kind = PQ_KIND_INT96, .width = 12};
    uint8_t value[12];
    memcpy(mempcpy(value, &nanos, 8), &julian_day, 4);
    assert_value(&type, BYTES_OF(value), PQ_AS_TEXT, expected);
}

static void int96_has_signed_parts_and_does_not_wrap(void **state)
{
    (void)state;
    check_int96(2440588, -1, "1969-12-31T23:59:59.999999999");
    check_int96(5373484, 5, "9999-12-31T00:00:00.000000005");
    check_int96(0, 0, "-04713-11-24T00:00:00.000000000");
}

static void int96_undoes_the_overflow_of_spark(void **state)
{
    (void)state;
    const int64_t day_micros = PQ_DAY_NANOS / 1000;
    int64_t julian = (int64_t)((uint64_t)INT64_MAX + PQ_JULIAN_EPOCH_DAY * (uint64_t)day_micros);
    check_int96((int32_t)(julian / day_micros), julian % day_micros * 1000,
                "+294247-01-10T04:00:54.775807000");
}

static void an_interval_keeps_its_three_parts(void **state)
{
    (void)state;
    pq_type type = {.physical = PQ_FIXED_LEN_BYTE_ARRAY, .kind = PQ_KIND_INTERVAL, .width = 12};
    uint32_t small[] = {14, 0, 4005}, largest[] = {UINT32_MAX, UINT32_MAX, UINT32_MAX};
    assert_value(&type, BYTES_OF(small), PQ_AS_JSON, "\"P14M0DT4.005S\"");
    assert_value(&type, BYTES_OF(largest), PQ_AS_TEXT, "P4294967295M4294967295DT4294967.295S");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_calendar_matches_gmtime),
        cmocka_unit_test(years_past_four_digits_have_a_sign),
        cmocka_unit_test(timestamps_cover_all_of_int64),
        cmocka_unit_test(a_time_outside_the_day_is_not_wrapped),
        cmocka_unit_test(int96_has_signed_parts_and_does_not_wrap),
        cmocka_unit_test(int96_undoes_the_overflow_of_spark),
        cmocka_unit_test(an_interval_keeps_its_three_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
