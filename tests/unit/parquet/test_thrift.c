/* The compact protocol, from bytes written out by hand. */
#include "base/memory.h"
#include "parquet/thrift.h"
#include "support/unit.h"

#define CURSOR(literal) pq_thrift_start((pq_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

/* One field of each type, a map of binary to i32 and a set among them, then the stop. */
#define EVERY_TYPE                                                                                 \
    "\x11"                                                                                         \
    "\x12"                                                                                         \
    "\x13\xFF"                                                                                     \
    "\x14\x01"                                                                                     \
    "\x15\x80\x01"                                                                                 \
    "\x16\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01"                                                 \
    "\x17\0\0\0\0\0\0\xF8\x3F"                                                                     \
    "\x18\x02hi"                                                                                   \
    "\x19\x21\x01\x02"                                                                             \
    "\x1A\x15\x02"                                                                                 \
    "\x1B\x01\x85\x01k\x02"                                                                        \
    "\x1B\x00"                                                                                     \
    "\x1C\x15\x02\x00"                                                                             \
    "\x1Dsixteen bytes..."                                                                         \
    "\x00"

static void each_scalar_has_its_value(void **state)
{
    pq_thrift t = CURSOR(EVERY_TYPE);
    pq_thrift_field f = {0};
    assert_true(pq_thrift_next(&t, &f) && f.key == PQ_KEY(1, BOOL) && f.truth);
    assert_true(pq_thrift_next(&t, &f) && f.key == PQ_KEY(2, BOOL) && !f.truth);
    assert_true(pq_thrift_next(&t, &f) && pq_thrift_i8(&t) == -1);
    assert_true(pq_thrift_next(&t, &f) && pq_thrift_int(&t) == -1);
    assert_true(pq_thrift_next(&t, &f) && pq_thrift_i32(&t) == 64);
    assert_true(pq_thrift_next(&t, &f) && pq_thrift_int(&t) == INT64_MIN);
    assert_true(pq_thrift_next(&t, &f) && pq_thrift_double(&t) == 1.5);
    assert_true(pq_thrift_next(&t, &f) && pq_bytes_is(pq_thrift_binary(&t), "hi"));
    assert_int_equal(f.key, PQ_KEY(8, BINARY));
}

static void skipping_ends_where_the_struct_does(void **state)
{
    pq_thrift whole = CURSOR(EVERY_TYPE "after"), by_field = whole;
    assert_int_equal(pq_thrift_struct_bytes(&whole).size, sizeof EVERY_TYPE - 1);
    int fields = 0;
    for (pq_thrift_field f = {0}; pq_thrift_next(&by_field, &f); fields++)
        pq_thrift_skip(&by_field, &f);
    assert_int_equal(fields, 14);
    assert_ptr_equal(by_field.at, whole.at);
}

static void every_prefix_asks_for_more(void **state)
{
    pq_error err;
    for (size_t size = 0; size < sizeof EVERY_TYPE - 1; size++) {
        PQ_AUTO_FREE uint8_t *exact = memcpy(pq_alloc(size + !size, 1), EVERY_TYPE, size);
        pq_thrift t = pq_thrift_start((pq_bytes){exact, size});
        pq_thrift_struct_bytes(&t);
        assert_fails(pq_thrift_check(&t, "it", &err), PQ_SHORT, "it is damaged at its byte");
        assert_fails(pq_thrift_check_whole(&t, "it", &err), PQ_CORRUPT, "damaged");
    }
}

static void ids_may_be_long_or_negative(void **state)
{
    pq_thrift t = CURSOR("\x08\xFE\xFF\x03\x00"
                         "\x05\x09\x02"
                         "\x15\x04");
    pq_thrift_field f = {0};
    const int expected[] = {PQ_KEY(32767, BINARY), PQ_KEY(-5, I32), PQ_KEY(-4, I32)};
    for (size_t i = 0; i < PQ_COUNT(expected); i++) {
        assert_true(pq_thrift_next(&t, &f));
        assert_int_equal(f.key, expected[i]);
        pq_thrift_skip(&t, &f);
    }
}

static void boolean_lists_have_two_types_and_two_falses(void **state)
{
    pq_thrift forms[] = {CURSOR("\x31\x01\x00\x02"), CURSOR("\x32\x01\x02\x00")};
    for (pq_thrift *t = forms; t < forms + PQ_COUNT(forms); t++) {
        size_t count;
        assert_true(pq_thrift_list(t, PQ_WIRE_BOOL, &count));
        assert_int_equal(count, 3);
        assert_true(pq_thrift_bool_item(t));
        assert_false(pq_thrift_bool_item(t));
        assert_false(pq_thrift_bool_item(t));
    }
}

static void only_an_empty_list_may_have_any_item_type(void **state)
{
    pq_thrift t = CURSOR("\x00"
                         "\x28\x01x\x01y"
                         "\x0E");
    size_t count;
    assert_true(pq_thrift_list(&t, PQ_WIRE_STRUCT, &count));
    assert_false(pq_thrift_list(&t, PQ_WIRE_STRUCT, &count));
    assert_int_equal(count, 0);
    assert_int_equal(pq_thrift_int(&t), 7);
}

static void a_size_is_held_against_the_bytes_left(void **state)
{
    pq_error err;
    pq_thrift t = CURSOR("\xFC\xFF\xFF\xFF\xFF\x07\x00");
    size_t count;
    assert_false(pq_thrift_list(&t, PQ_WIRE_STRUCT, &count));
    assert_int_equal(count, 0);
    assert_fails(pq_thrift_check(&t, "it", &err), PQ_SHORT, "more items than there are bytes");

    t = CURSOR("\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01x");
    assert_int_equal(pq_thrift_binary(&t).size, 0);
    assert_int_equal(t.status, PQ_SHORT);
}

static void nesting_and_nonsense_are_refused(void **state)
{
    pq_error err;
    uint8_t deep[1000];
    pq_thrift t = pq_thrift_start((pq_bytes){memset(deep, 0x1C, sizeof deep), sizeof deep});
    pq_thrift_struct_bytes(&t);
    assert_fails(pq_thrift_check(&t, "it", &err), PQ_CORRUPT, "nest too deeply");

    t = CURSOR("\x1F\x00");
    pq_thrift_struct_bytes(&t);
    assert_fails(pq_thrift_check(&t, "it", &err), PQ_CORRUPT, "byte 1: a value is of no Thrift");

    t = CURSOR("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01\x02");
    assert_int_equal(pq_thrift_int(&t), 0);
    assert_int_equal(pq_thrift_int(&t), 0); /* the fault sticks */
    assert_fails(pq_thrift_check(&t, "it", &err), PQ_CORRUPT, "more than 64 bits");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_scalar_has_its_value),
        cmocka_unit_test(skipping_ends_where_the_struct_does),
        cmocka_unit_test(every_prefix_asks_for_more),
        cmocka_unit_test(ids_may_be_long_or_negative),
        cmocka_unit_test(boolean_lists_have_two_types_and_two_falses),
        cmocka_unit_test(only_an_empty_list_may_have_any_item_type),
        cmocka_unit_test(a_size_is_held_against_the_bytes_left),
        cmocka_unit_test(nesting_and_nonsense_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
