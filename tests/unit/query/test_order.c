#include <math.h>

#include "query/order.h"
#include "support/unit.h"
#include "types.h"

static void check_rising(pq_type type, const pq_bytes *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++) {
            int order = pq_value_compare(&type, values[i], values[j]);
            if ((order < 0) != (i < j) || (order > 0) != (i > j))
                fail_msg("values %zu and %zu compare as %d", i, j, order);
        }
    }
}

#define assert_rising(type, ...)                                                                   \
    check_rising(type, (pq_bytes[]){__VA_ARGS__}, PQ_COUNT(((pq_bytes[]){__VA_ARGS__})))

static void integers_order_by_their_sign(void **state)
{
    (void)state;
    assert_rising(INT32, VALUE(int32_t, INT32_MIN), VALUE(int32_t, -1), VALUE(int32_t, 1));
    assert_rising(UINT32, VALUE(int32_t, 1), VALUE(int32_t, INT32_MIN), VALUE(int32_t, -1));
    assert_rising(UINT64, VALUE(int64_t, INT64_MAX), VALUE(int64_t, INT64_MIN), VALUE(int64_t, -1));
    assert_int_equal(pq_value_compare(&UINT8, VALUE(int32_t, -1), VALUE(int32_t, 255)), 0);
}

static void floats_order_by_value(void **state)
{
    (void)state;
    assert_rising(DOUBLE, VALUE(double, -INFINITY), VALUE(double, -2), VALUE(double, -5e-324),
                  VALUE(double, 0), VALUE(double, 1), VALUE(double, INFINITY));
    assert_rising(FLOAT16, BYTES("\x00\xFC"), BYTES("\x00\xBC"), BYTES("\xFF\x00"),
                  BYTES("\x00\x3C"));
    assert_int_equal(pq_value_compare(&FLOAT, VALUE(float, -0.0F), VALUE(float, 0.0F)), 0);
}

static void only_floats_are_nan(void **state)
{
    (void)state;
    assert_true(pq_value_is_nan(&DOUBLE, VALUE(double, NAN)));
    assert_true(pq_value_is_nan(&FLOAT, VALUE(float, -NAN)));
    assert_true(pq_value_is_nan(&FLOAT16, BYTES("\x01\x7C")));
    assert_false(pq_value_is_nan(&FLOAT16, BYTES("\x00\x7C")));
    assert_false(pq_value_is_nan(&INT64, VALUE(double, NAN)));
}

static void decimals_order_at_any_length(void **state)
{
    (void)state;
    assert_rising(BYTE_DECIMAL, BYTES("\x80\x00"), BYTES("\xFF\x7F"), BYTES("\x80"),
                  BYTES("\xFF\xFF\xFF"), BYTES(""), BYTES("\x00\x00\x01"), BYTES("\x7F"),
                  BYTES("\x00\x80"));
    assert_rising(FIXED_DECIMAL(2), BYTES("\x80\x00"), BYTES("\xFF\xFF"), BYTES("\x00\xFF"),
                  BYTES("\x01\x00"));
}

static void strings_order_as_unsigned_bytes(void **state)
{
    (void)state;
    assert_rising(STRING, BYTES(""), BYTES("a"), BYTES("a\0"), BYTES("b"), BYTES("\xC3\xA9"));
}

static void int96_orders_by_day_first(void **state)
{
    (void)state;
    assert_rising(INT96, BYTES("\1\0\0\0\0\0\0\0\1\0\0\0"), BYTES("\0\1\0\0\0\0\0\0\1\0\0\0"),
                  BYTES("\0\0\0\0\0\0\0\0\2\0\0\0"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_order_by_their_sign),
        cmocka_unit_test(floats_order_by_value),
        cmocka_unit_test(only_floats_are_nan),
        cmocka_unit_test(decimals_order_at_any_length),
        cmocka_unit_test(strings_order_as_unsigned_bytes),
        cmocka_unit_test(int96_orders_by_day_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
