#include "query/literal.h"
#include "support/unit.h"
#include "types.h"

static void check_ranks(pq_type shown, pq_type stored, const char *text, pq_rank first, pq_rank end)
{
    PQ_AUTO_ARENA pq_arena arena = {0};
    pq_error err;
    pq_literal got;
    assert_ok(pq_literal_parse(&(pq_literal_target){&shown, &stored, &arena, false},
                               pq_bytes_of(text), &got, &err));
    if (got.equal.first.kind != PQ_AT_RANK || got.equal.end.kind != PQ_AT_RANK ||
        got.equal.first.rank != first || got.equal.end.rank != end)
        fail_msg("%s is from %lld to %lld", text, (long long)got.equal.first.rank,
                 (long long)got.equal.end.rank);
}

#define assert_ranks(type, text, first, end) check_ranks(type, type, text, first, end)

static void numbers_are_never_rounded_into_exact_types(void **state)
{
    (void)state;
    assert_ranks(INT8, "1000", 1000, 1001);
    assert_ranks(INT8, "1.5", 2, 2);
    assert_ranks(INT8, "-1.5", -1, -1);
    assert_ranks(INT8, "-1e-400", 0, 0);
    assert_ranks(INT8, "1e-400", 1, 1);
    assert_ranks(INT8, "0e99999", 0, 1);
    assert_ranks(UINT64, "18446744073709551615", UINT64_MAX, (pq_rank)UINT64_MAX + 1);
    assert_ranks(FIXED_DECIMAL(16), "-12.5", -1250, -1249);
    assert_ranks(FIXED_DECIMAL(16), "0.001", 1, 1);
}

static void floats_are_parsed_to_the_shown_type(void **state)
{
    (void)state;
    assert_ranks(FLOAT, "0.1", 0x3DCCCCCD, 0x3DCCCCCE);
    assert_ranks(FLOAT16, "-1", -0x3C00, -0x3BFF);
    assert_ranks(FLOAT16, "1e5", 0x7C00, 0x7C00);
    assert_ranks(DOUBLE, "-1e-999", 0, 0);
    /* Just over halfway to the next float, which going by way of a double would lose. */
    assert_ranks(FLOAT, "1.00000005960464477539062500001", 0x3F800001, 0x3F800002);
    check_ranks(DOUBLE, FLOAT, "0.1", 0x3DCCCCCD, 0x3DCCCCCD);
    check_ranks(DOUBLE, INT32, "2.99999999999999999999", 3, 4);
}

static void times_cover_their_last_field(void **state)
{
    (void)state;
    pq_type date = TYPE(INT32, DATE, .width = 4);
    pq_type millis = TYPE(INT64, TIMESTAMP, .width = 8, .digits = 3, .utc = true);
    pq_type time = TYPE(INT32, TIME, .width = 4, .digits = 3);
    assert_ranks(date, "2024-02", 19754, 19783);
    assert_ranks(date, "-00001-12-31", -719529, -719528);
    assert_ranks(date, "+10000-01-01", 2932897, 2932898);
    assert_ranks(millis, "1969-12-31T23:59", -60000, 0);
    assert_ranks(millis, "1969-12-31T23:59:59.9985", -1, -1);
    assert_ranks(millis, "1970-01-01T05:30:00+05:30", 0, 1);
    assert_ranks(time, "-00:00:01.500", -1500, -1499);
    assert_ranks(time, "25:00:00.000", 90000000, 90000001);
    assert_ranks(INT96, "1970-01-01 00:00:01", 1000000000, 1000000001);
}

static void a_decimal_of_any_length_equals_its_bytes(void **state)
{
    (void)state;
    PQ_AUTO_ARENA pq_arena arena = {0};
    pq_error err;
    pq_literal got;
    pq_literal_target target = {&BYTE_DECIMAL, &BYTE_DECIMAL, &arena, false};
    assert_ok(pq_literal_parse(&target, BYTES("-2.56"), &got, &err));
    assert_int_equal(pq_decimal_compare(got.equal.first.bytes, BYTES("\xFF\x00")), 0);
    assert_int_equal(pq_decimal_compare(got.equal.end.bytes, BYTES("\xFF\x01")), 0);
    assert_fails(pq_literal_parse(&target, BYTES("1e9999"), &got, &err), PQ_INVALID, "4096 digits");
}

/* Each text lies at the very end of its allocation, so that a sanitizer sees a read past it. */
static void any_text_is_placed_or_refused(void **state)
{
    (void)state;
    static const char *const pieces[] = {"2024-01-31",
                                         "-",
                                         "+",
                                         "T",
                                         " ",
                                         "12",
                                         ":",
                                         ".",
                                         "5",
                                         "e",
                                         "Z",
                                         "P",
                                         "S",
                                         "\\x",
                                         "{",
                                         "}",
                                         "0x",
                                         "\xFF",
                                         "99999999999999999999",
                                         "nan"};
    const pq_type types[] = {INT8,
                             FLOAT16,
                             DOUBLE,
                             BYTE_DECIMAL,
                             FIXED_DECIMAL(16),
                             INT96,
                             TYPE(INT64, TIME, .width = 8, .digits = 9),
                             TYPE(INT64, TIMESTAMP, .width = 8, .digits = 6, .utc = true),
                             TYPE(BYTE_ARRAY, BINARY, .width = 0),
                             TYPE(FIXED_LEN_BYTE_ARRAY, FIXED, .width = 1),
                             TYPE(FIXED_LEN_BYTE_ARRAY, INTERVAL, .width = 12)};
    for (uint64_t round = 0, seed = 1; round < 50000; round++) {
        PQ_AUTO_BUFFER pq_buffer text = {0};
        for (uint64_t n = 1 + test_random(&seed) % 6; n--;)
            pq_buffer_add_text(&text, pieces[test_random(&seed) % PQ_COUNT(pieces)]);
        PQ_AUTO_FREE uint8_t *tight = memcpy(pq_alloc(text.size, 1), text.data, text.size);

        PQ_AUTO_ARENA pq_arena arena = {0};
        const pq_type *type = &types[round % PQ_COUNT(types)];
        pq_literal_parser *parse = round % 4 ? pq_literal_parse : pq_literal_parse_prefix;
        pq_error err;
        pq_literal got;
        if (parse(&(pq_literal_target){type, type, &arena, false}, (pq_bytes){tight, text.size},
                  &got, &err) == PQ_OK)
            assert_true(pq_point_compare(&got.equal.first, &got.equal.end) <= 0);
        else
            assert_int_equal(err.status, PQ_INVALID);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_never_rounded_into_exact_types),
        cmocka_unit_test(floats_are_parsed_to_the_shown_type),
        cmocka_unit_test(times_cover_their_last_field),
        cmocka_unit_test(a_decimal_of_any_length_equals_its_bytes),
        cmocka_unit_test(any_text_is_placed_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
