/* The expected bytes are worked by hand from Thrift's description of its compact protocol. */
#include "parquet/thrift_writer.h"
#include "support/unit.h"

#define assert_written(buffer, literal)                                                            \
    do {                                                                                           \
        assert_int_equal((buffer).size, sizeof(literal) - 1);                                      \
        assert_memory_equal((buffer).data, literal, sizeof(literal) - 1);                          \
    } while (0)

static void scalars(void **state)
{
    (void)state;
    PQ_AUTO_BUFFER pq_buffer out = {0};
    pq_thrift_writer t = {.out = &out};
    pq_thrift_put_bool(&t, 1, true);
    pq_thrift_put_bool(&t, 2, false);
    pq_thrift_put_i8(&t, 3, -2);
    pq_thrift_put_i32(&t, 5, 150);
    pq_thrift_put_i64(&t, 6, INT64_MIN);
    pq_thrift_put_text(&t, 8, "hi");
    assert_written(out, "\x11\x12\x13\xFE\x25\xAC\x02"
                        "\x16\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01"
                        "\x28\x02hi");
}

static void ids_count_from_their_own_struct(void **state)
{
    (void)state;
    PQ_AUTO_BUFFER pq_buffer out = {0};
    pq_thrift_writer t = {.out = &out};
    pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
    pq_thrift_put_choice(&t, 15, 16);
    pq_thrift_put_i32(&t, 16, 0);
    pq_thrift_put_i32(&t, 2, 0);
    pq_thrift_put_end(&t);
    assert_written(out, "\xFC\x0C\x20\0\0\x15\0\x05\x04\0\0");
}

static void short_and_long_lists(void **state)
{
    (void)state;
    PQ_AUTO_BUFFER pq_buffer out = {0};
    pq_thrift_writer t = {.out = &out};
    pq_thrift_put_list(&t, 1, PQ_PUT_BOOL, 2);
    pq_thrift_put_bool(&t, PQ_THRIFT_ITEM, true);
    pq_thrift_put_bool(&t, PQ_THRIFT_ITEM, false);
    pq_thrift_put_encoded_list(&t, 2, PQ_PUT_I8, 15, pq_bytes_of("zzzzzzzzzzzzzzz"));
    assert_written(out, "\x19\x21\x01\x02\x19\xF3\x0Fzzzzzzzzzzzzzzz");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars),
        cmocka_unit_test(ids_count_from_their_own_struct),
        cmocka_unit_test(short_and_long_lists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
