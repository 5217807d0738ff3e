#include "base/arena.h"
#include "base/buffer.h"
#include "support/unit.h"

static void taking_stops_at_the_end(void **state)
{
    pq_bytes in = pq_bytes_of("\x01\x02\x03"), taken;
    uint64_t number;
    assert_false(pq_take(&in, UINT64_MAX, &taken));
    assert_true(pq_take_uint(&in, 2, &number));
    assert_int_equal(number, 0x0201);
    assert_false(pq_take_uint(&in, 2, &number));
    assert_int_equal(in.size, 1);
}

static void a_varint_must_end_within_64_bits(void **state)
{
    uint64_t number;
    pq_bytes in = pq_bytes_of("\xAC\x02");
    assert_true(pq_take_varint(&in, &number));
    assert_int_equal(number, 300);
    in = pq_bytes_of("\xAC");
    assert_false(pq_take_varint(&in, &number));
    in = pq_bytes_of("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01");
    assert_false(pq_take_varint(&in, &number));
    assert_true(pq_unzigzag(UINT64_MAX) == INT64_MIN);
}

static void bytes_order_unsigned_with_a_prefix_first(void **state)
{
    assert_true(pq_bytes_compare(pq_bytes_of("z"), pq_bytes_of("\xC3")) < 0);
    assert_true(pq_bytes_compare(pq_bytes_of("ab"), pq_bytes_of("a")) > 0);
    assert_true(pq_bytes_equal((pq_bytes){0}, pq_bytes_of("")));
}

static void a_buffer_and_an_arena_keep_what_they_hold_as_they_grow(void **state)
{
    PQ_AUTO_BUFFER pq_buffer text = {0};
    PQ_AUTO_ARENA pq_arena arena = {0};
    const char *first = pq_arena_copy(&arena, pq_bytes_of("first"));
    for (int i = 0; i < 10000; i++) {
        pq_buffer_printf(&text, "%04d", i);
        assert_int_equal((uintptr_t)pq_arena_alloc(&arena, (size_t)i % 50, 1) % 16, 0);
    }
    assert_string_equal(first, "first");
    assert_memory_equal(text.data, "00000001", 8);
    assert_string_equal(pq_buffer_text(&text) + 39992, "99989999");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(taking_stops_at_the_end),
        cmocka_unit_test(a_varint_must_end_within_64_bits),
        cmocka_unit_test(bytes_order_unsigned_with_a_prefix_first),
        cmocka_unit_test(a_buffer_and_an_arena_keep_what_they_hold_as_they_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
