/* Bit-packing, runs and levels. Literal bytes are the examples in the spec's Encodings.md. */
#include "base/memory.h"
#include "parquet/encoding/bitpack.h"
#include "parquet/encoding/levels.h"
#include "support/unit.h"

#define PADDED(...)                                                                                \
    ((pq_bytes){(const uint8_t[16 + PQ_SLACK]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})})

static uint64_t bit_by_bit(const uint8_t *data, uint64_t bit, unsigned width)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < width; i++, bit++)
        value |= (uint64_t)(data[bit / 8] >> (bit % 8) & 1) << i;
    return value;
}

static void every_unpacker_agrees_at_every_width_and_phase(void **state)
{
    enum { COUNT = 67 };
    uint64_t seed = 1;
    uint8_t data[(COUNT + 8) * 8 + PQ_SLACK], bytes[COUNT + PQ_SLACK];
    uint32_t fast[COUNT + 8], plain[COUNT + 8];
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (uint8_t)test_random(&seed);
    for (unsigned width = 0; width <= 64; width++) {
        for (uint64_t bit = 0, skipped = 0; skipped < 8; skipped++, bit += width) {
            pq_unpack(data, bit, PQ_MIN(width, 32), COUNT, fast);
            pq_unpack_plain(data, bit, PQ_MIN(width, 32), COUNT, plain);
            if (width <= 8)
                pq_unpack_bytes(data, bit, width, COUNT, bytes);
            for (uint64_t i = 0; i < COUNT; i++) {
                uint64_t expected = bit_by_bit(data, bit + i * width, width);
                assert_true(pq_unpack_one(data, bit + i * width, width) == expected);
                assert_true(width > 32 || (fast[i] == expected && plain[i] == expected));
                assert_true(width > 8 || bytes[i] == expected);
            }
        }
    }
}

static void runs_of_both_kinds_can_be_read_and_skipped_across(void **state)
{
    pq_error err;
    uint32_t out[PQ_SLACK];
    pq_rle rle = pq_rle_start(PADDED(0x03, 0x88, 0xC6, 0xFA, 3 << 1, 5), 3);
    assert_ok(pq_rle_skip(&rle, 5, &err));
    assert_ok(pq_rle_read(&rle, 6, out, &err));
    assert_memory_equal(out, ((uint32_t[]){5, 6, 7, 5, 5, 5}), 6 * sizeof *out);
    assert_fails(pq_rle_read(&rle, 1, out, &err), PQ_CORRUPT, "ends 1 values early");
}

static void a_last_run_that_is_cut_short_gives_the_values_that_it_has(void **state)
{
    pq_error err;
    uint32_t out[PQ_SLACK];
    pq_rle rle = pq_rle_start(PADDED(0x03, 0x88, 0xC6), 3);
    assert_ok(pq_rle_read(&rle, 5, out, &err));
    assert_memory_equal(out, ((uint32_t[]){0, 1, 2, 3, 4}), 5 * sizeof *out);
    assert_fails(pq_rle_read(&rle, 1, out, &err), PQ_CORRUPT, "early");
}

static void width_zero_needs_no_run(void **state)
{
    pq_error err;
    uint32_t out[PQ_SLACK] = {9, 9};
    pq_rle rle = pq_rle_start((pq_bytes){0}, 0);
    assert_ok(pq_rle_read(&rle, 2, out, &err));
    assert_int_equal(out[0] | out[1], 0);
}

static void legacy_levels_start_at_the_most_significant_bit(void **state)
{
    pq_error err;
    uint8_t out[PQ_SLACK];
    pq_levels levels;
    pq_bytes page = PADDED(0x05, 0x39, 0x77, 0xEE);
    assert_ok(pq_levels_start_v1(&levels, &page, PQ_BIT_PACKED, 0, 8, &err));
    assert_int_equal(page.size, 4);
    assert_ok(pq_levels_start_v1(&levels, &page, PQ_BIT_PACKED, 7, 8, &err));
    assert_ok(pq_levels_read(&levels, 8, out, &err));
    assert_memory_equal(out, "\0\1\2\3\4\5\6\7", 8);
    assert_int_equal(page.size, 1);
}

static void levels_take_their_stated_length_even_with_an_empty_run_after_them(void **state)
{
    pq_error err;
    pq_levels levels;
    pq_bytes page = PADDED(4, 0, 0, 0, 2 << 1, 1, 0, 0, 0xEE);
    assert_ok(pq_levels_start_v1(&levels, &page, PQ_RLE, 1, 2, &err));
    assert_true(pq_levels_skip_greatest(&levels, 2));
    assert_int_equal(page.data[0], 0xEE);
}

static void a_level_over_the_schemas_is_refused(void **state)
{
    pq_error err;
    uint8_t out[PQ_SLACK];
    pq_levels levels = pq_levels_start_v2(PADDED(2 << 1, 3), 2);
    assert_fails(pq_levels_read(&levels, 2, out, &err), PQ_CORRUPT, "a level is 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_unpacker_agrees_at_every_width_and_phase),
        cmocka_unit_test(runs_of_both_kinds_can_be_read_and_skipped_across),
        cmocka_unit_test(a_last_run_that_is_cut_short_gives_the_values_that_it_has),
        cmocka_unit_test(width_zero_needs_no_run),
        cmocka_unit_test(legacy_levels_start_at_the_most_significant_bit),
        cmocka_unit_test(levels_take_their_stated_length_even_with_an_empty_run_after_them),
        cmocka_unit_test(a_level_over_the_schemas_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
