/* Integers, floats and decimals, against the C library and known constants. */
#include <inttypes.h>
#include <stdio.h>

#include "rendering.h"
#include "text/decimal.h"
#include "text/float16.h"
#include "text/shortest.h"

static const pq_type double_type = {.physical = PQ_DOUBLE, .kind = PQ_KIND_DOUBLE, .width = 8};

static void check_integer(uint64_t bits)
{
    pq_type type = {.physical = PQ_INT64, .kind = PQ_KIND_INT, .width = 8, .bits = 64};
    char expected[32];
    snprintf(expected, sizeof expected, "%" PRId64, (int64_t)bits);
    assert_value(&type, BYTES_OF(bits), PQ_AS_JSON, expected);
    type.kind = PQ_KIND_UINT;
    snprintf(expected, sizeof expected, "%" PRIu64, bits);
    assert_value(&type, BYTES_OF(bits), PQ_AS_TEXT, expected);
}

static void integers_match_printf(void **state)
{
    (void)state;
    uint64_t seed = 2, power = 1;
    for (int digits = 0; digits < 20; digits++, power *= 10) {
        check_integer(power);
        check_integer(power - 1);
        check_integer(0 - power);
    }
    check_integer((uint64_t)INT64_MIN);
    for (int i = 0; i < 5000; i++)
        check_integer(test_random(&seed) >> i % 64);
}

static void a_narrow_unsigned_integer_drops_an_extended_sign(void **state)
{
    (void)state;
    pq_type type = {.physical = PQ_INT32, .kind = PQ_KIND_UINT, .width = 4, .bits = 8};
    assert_value(&type, BYTES("\xFE\xFF\xFF\xFF"), PQ_AS_TEXT, "254");
    type.bits = 16;
    assert_value(&type, BYTES("\xFE\xFF\xFF\xFF"), PQ_AS_TEXT, "65534");
    type.bits = 32;
    assert_value(&type, BYTES("\xFE\xFF\xFF\xFF"), PQ_AS_TEXT, "4294967294");
}

static void doubles_are_laid_out_as_pythons_repr(void **state)
{
    (void)state;
    /* Each literal is spelled as Python prints it. */
#define CHECK(literal) assert_value(&double_type, BYTES_OF((double){literal}), PQ_AS_JSON, #literal)
    CHECK(0.0);
    CHECK(-0.0);
    CHECK(100.0);
    CHECK(0.0001);
    CHECK(0.00011);
    CHECK(1e-05);
    CHECK(-12.5);
    CHECK(0.30000000000000004);
    CHECK(99999999999.9999);
    CHECK(100000000000.5);
    CHECK(9999999999999998.0);
    CHECK(1234567890123456.8);
    CHECK(1e+16);
    CHECK(1e+23);
    CHECK(5e-324);
    CHECK(-1.7976931348623157e+308);
#undef CHECK
}

static uint64_t without_final_zeros(uint64_t digits)
{
    while (digits % 10 == 0)
        digits /= 10;
    return digits;
}

static void check_digits(const pq_type *type, pq_bytes bytes, double value, pq_shortest expected)
{
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer text = {0};
    assert_ok(pq_value_write(type, bytes, PQ_AS_TEXT, &text, &err));
    const char *at = pq_buffer_text(&text);
    assert_true((type->width == 4 ? strtof(at, NULL) : strtod(at, NULL)) == value);
    uint64_t digits = 0;
    for (; *at && *at != 'e'; at++)
        digits = *at == '.' ? digits : digits * 10 + (uint64_t)(*at - '0');
    assert_int_equal(without_final_zeros(digits), without_final_zeros(expected.digits));
}

/* Few bits at either end of the fraction make ties, and short decimals. */
static void our_digits_of_usual_floats_are_dragonboxs(void **state)
{
    (void)state;
    const pq_type float_type = {.physical = PQ_FLOAT, .kind = PQ_KIND_FLOAT, .width = 4};
    uint64_t seed = 3;
    for (int i = 0; i < 100000; i++) {
        uint64_t fraction = test_random(&seed) >> 12, mask = UINT64_MAX << test_random(&seed) % 52;
        uint64_t fractions[] = {fraction, fraction & mask, fraction & ~mask, fraction | mask >> 12};
        double one_to_two = 1 + (double)fractions[i % 4] / 0x1p52;
        double wide = ldexp(one_to_two, i / 4 % 120 - 64);
        float narrow = (float)wide;
        check_digits(&double_type, BYTES_OF(wide), wide, pq_shortest_double(wide));
        check_digits(&float_type, BYTES_OF(narrow), narrow, pq_shortest_float(narrow));
    }
}

static void only_json_quotes_what_is_not_finite(void **state)
{
    (void)state;
    assert_value(&double_type, BYTES_OF((double){-NAN}), PQ_AS_TEXT, "NaN");
    assert_value(&double_type, BYTES_OF((double){NAN}), PQ_AS_JSON, "\"NaN\"");
    assert_value(&double_type, BYTES_OF((double){INFINITY}), PQ_AS_TEXT, "Infinity");
    assert_value(&double_type, BYTES_OF((double){-INFINITY}), PQ_AS_JSON, "\"-Infinity\"");
}

static void every_float16_reads_back(void **state)
{
    (void)state;
    pq_type type = {.physical = PQ_FIXED_LEN_BYTE_ARRAY, .kind = PQ_KIND_FLOAT16, .width = 2};
    pq_error err;
    for (uint16_t half = 0; half <= 0x7C00; half++) {
        PQ_AUTO_BUFFER pq_buffer text = {0};
        assert_ok(pq_value_write(&type, BYTES_OF(half), PQ_AS_TEXT, &text, &err));
        assert_int_equal(pq_float16_from_double(strtod(pq_buffer_text(&text), NULL)), half);
        assert_int_equal(pq_float16_from_double(-pq_float16_to_float(half)), half | 0x8000);
    }
    assert_true(pq_float16_to_float(0x7BFF) == 65504 && pq_float16_to_float(1) == 0x1p-24);
    assert_int_equal(pq_float16_from_double(2049), pq_float16_from_double(2048));
    assert_int_equal(pq_float16_from_double(2051), pq_float16_from_double(2052));
    assert_int_equal(pq_float16_from_double(65520), 0x7C00);
}

static void check_decimal(pq_bytes value, int32_t scale, const char *expected)
{
    pq_type type = {.physical = PQ_BYTE_ARRAY, .kind = PQ_KIND_DECIMAL, .scale = scale};
    assert_value(&type, value, PQ_AS_JSON, expected);
}

static void decimals_of_any_width_are_exact(void **state)
{
    (void)state;
    check_decimal(BYTES(""), 2, "0.00");
    check_decimal(BYTES("\x04\xE2"), 2, "12.50");
    check_decimal(BYTES("\xFF"), 3, "-0.001");
    check_decimal(BYTES("\xFF"), 20, "-0.00000000000000000001");
    check_decimal(BYTES("\x80\0\0\0\0\0\0\0"), 18, "-9.223372036854775808");
    check_decimal(BYTES("\x80\0\0\0\0\0\0\0"), 19, "-0.9223372036854775808");
    check_decimal(BYTES("\0\x80\0\0\0\0\0\0\0"), 0, "9223372036854775808");
    check_decimal(BYTES("\xFF\0\0\0\0\0\0\0\0"), 1, "-1844674407370955161.6");
    check_decimal(BYTES("\x80\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"), 0,
                  "-170141183460469231731687303715884105728");
    pq_type type = {.physical = PQ_INT32, .kind = PQ_KIND_DECIMAL, .width = 4, .scale = 20};
    assert_value(&type, BYTES_OF((int32_t){-25}), PQ_AS_TEXT, "-0.00000000000000000025");
}

static void absurd_decimals_are_refused(void **state)
{
    (void)state;
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer text = {0};
    static uint8_t wide[PQ_MAX_DECIMAL_BYTES + 1];
    wide[sizeof wide - 1] = 7;
    check_decimal(BYTES_OF(wide), 1, "0.7");
    wide[0] = 0x80;
    assert_fails(pq_decimal_write(BYTES_OF(wide), 0, &text, &err), PQ_LIMIT, "8193 bytes");
    assert_fails(pq_decimal_write(BYTES("\1"), INT32_MAX, &text, &err), PQ_LIMIT, "scale");
    assert_ok(pq_decimal_write((pq_bytes){wide, PQ_MAX_DECIMAL_BYTES}, 0, &text, &err));
    assert_int_equal(text.size, 1 + (int)(65535 * log10(2)) + 1); /* -2^65535 */
}

static void a_value_of_the_wrong_size_is_refused(void **state)
{
    (void)state;
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer text = {0};
    assert_fails(pq_value_write(&double_type, BYTES("abc"), PQ_AS_TEXT, &text, &err), PQ_CORRUPT,
                 "8 bytes, found 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_match_printf),
        cmocka_unit_test(a_narrow_unsigned_integer_drops_an_extended_sign),
        cmocka_unit_test(doubles_are_laid_out_as_pythons_repr),
        cmocka_unit_test(our_digits_of_usual_floats_are_dragonboxs),
        cmocka_unit_test(only_json_quotes_what_is_not_finite),
        cmocka_unit_test(every_float16_reads_back),
        cmocka_unit_test(decimals_of_any_width_are_exact),
        cmocka_unit_test(absurd_decimals_are_refused),
        cmocka_unit_test(a_value_of_the_wrong_size_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
