/* Each encoder against the spec's examples, and against the reader's decoder on seeded input. */
#include "parquet/encoding/levels.h"
#include "parquet/encoding/values.h"
#include "support/unit.h"
#include "writer/encode.h"

enum { MOST = 1500, ROUNDS = 40 };

static uint64_t random_bits(uint64_t *seed, unsigned width)
{
    return width ? test_random(seed) >> (64 - width) : 0;
}

/* Noise, with repeats on both sides of the length at which a run pays. */
static size_t fill_with_runs(uint64_t *seed, unsigned width, uint32_t *values)
{
    size_t count = test_random(seed) % MOST;
    uint64_t one_run_in = 1 + random_bits(seed, 9);
    for (size_t i = 0; i < count;) {
        uint32_t value = (uint32_t)random_bits(seed, width);
        size_t length = test_random(seed) % one_run_in ? 1 : 1 + random_bits(seed, 7);
        for (; length && i < count; length--)
            values[i++] = value;
    }
    return count;
}

static void packing_as_in_the_spec(void **state)
{
    (void)state;
    PQ_AUTO_BUFFER pq_buffer out = {0};
    pq_encode_runs((const uint32_t[]){0, 1, 2, 3, 4, 5, 6, 7}, 8, 3, &out);
    assert_int_equal(out.size, 4);
    assert_memory_equal(out.data, "\x03\x88\xC6\xFA", 4);
}

static void equal_levels_are_one_run(void **state)
{
    (void)state;
    uint8_t levels[1000];
    memset(levels, 1, sizeof levels);
    PQ_AUTO_BUFFER pq_buffer out = {0};
    pq_encode_levels((pq_bytes){levels, sizeof levels}, 1, &out);
    assert_int_equal(out.size, 7);
    assert_memory_equal(out.data, "\x03\0\0\0\xD0\x0F\x01", 7);
}

static void runs_read_back(void **state)
{
    (void)state;
    pq_error err;
    uint64_t seed = 1;
    for (unsigned round = 0; round < 32 * ROUNDS; round++) {
        unsigned width = 1 + round % 32;
        uint32_t values[MOST], read[MOST + PQ_SLACK];
        size_t count = fill_with_runs(&seed, width, values);
        PQ_AUTO_BUFFER pq_buffer out = {0};
        pq_encode_runs(values, count, width, &out);
        pq_rle rle = pq_rle_start(pq_buffer_bytes(&out), width);
        assert_ok(pq_rle_read(&rle, count, read, &err));
        assert_memory_equal(read, values, count * sizeof *values);
        assert_int_equal(rle.in.size, 0);
    }
}

static void levels_read_back(void **state)
{
    (void)state;
    pq_error err;
    uint64_t seed = 2;
    for (unsigned round = 0; round < 8 * ROUNDS; round++) {
        unsigned width = 1 + round % 8;
        uint8_t greatest = (uint8_t)((1U << width) - 1);
        uint32_t values[MOST];
        uint8_t levels[MOST], read[MOST + PQ_SLACK];
        size_t count = fill_with_runs(&seed, width, values);
        for (size_t i = 0; i < count; i++)
            levels[i] = (uint8_t)values[i];
        PQ_AUTO_BUFFER pq_buffer out = {0};
        pq_encode_levels((pq_bytes){levels, count}, greatest, &out);
        pq_bytes page = pq_buffer_bytes(&out);
        pq_levels decoder;
        assert_ok(pq_levels_start_v1(&decoder, &page, PQ_RLE, greatest, (uint32_t)count, &err));
        assert_ok(pq_levels_read(&decoder, count, read, &err));
        assert_memory_equal(read, levels, count);
        assert_int_equal(page.size, 0);
    }
}

static void assert_decodes(pq_encoding encoding, pq_type type, const pq_buffer *encoded,
                           const pq_buffer *expected)
{
    pq_error err;
    size_t count = expected->size / type.width;
    PQ_AUTO_BUFFER pq_buffer read = {0};
    pq_values values = {.max_bytes = PQ_MIB};
    assert_ok(pq_values_start(&values, encoding, &type, pq_buffer_bytes(encoded), count, &err));
    assert_ok(pq_values_read(&values, count, pq_buffer_extend(&read, expected->size), &err));
    assert_memory_equal(read.data, expected->data, expected->size);
    pq_values_free(&values);
}

/* Steps of every width, so that sums and differences wrap. */
static void numbers_read_back(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (unsigned round = 0; round < 65 * ROUNDS; round++) {
        pq_type type = {.physical = round % 2 ? PQ_INT32 : PQ_INT64, .width = round % 2 ? 4 : 8};
        PQ_AUTO_BUFFER pq_buffer values = {0};
        uint64_t value = test_random(&seed);
        for (size_t left = 1 + test_random(&seed) % 300; left; left--) {
            pq_buffer_add(&values, &value, type.width);
            value += random_bits(&seed, round % 65) - 3;
        }
        PQ_AUTO_BUFFER pq_buffer delta = {0};
        PQ_AUTO_BUFFER pq_buffer split = {0};
        pq_encode_delta(pq_buffer_bytes(&values), type.width, &delta);
        pq_encode_split(pq_buffer_bytes(&values), type.width, &split);
        assert_decodes(PQ_DELTA_BINARY_PACKED, type, &delta, &values);
        assert_decodes(PQ_BYTE_STREAM_SPLIT, type, &split, &values);
    }
}

static void deltas_of_int32_need_at_most_32_bits(void **state)
{
    (void)state;
    const int32_t values[] = {0, INT32_MAX, INT32_MIN, INT32_MAX, -1};
    PQ_AUTO_BUFFER pq_buffer out = {0};
    pq_encode_delta((pq_bytes){(const uint8_t *)values, sizeof values}, 4, &out);
    /* Blocks of 128 in 4 parts, 5 values, the first 0, the least delta -2^31, then the widths. */
    assert_memory_equal(out.data, "\x80\x01\x04\x05\0\xFF\xFF\xFF\xFF\x0F\x20\0\0\0", 14);
}

static void booleans_read_back(void **state)
{
    (void)state;
    uint64_t seed = 4;
    PQ_AUTO_BUFFER pq_buffer values = {0};
    while (values.size < 200) {
        pq_buffer_add_byte(&values, (uint8_t)random_bits(&seed, 1));
        PQ_AUTO_BUFFER pq_buffer out = {0};
        pq_encode_booleans(pq_buffer_bytes(&values), &out);
        assert_int_equal(out.size, (values.size + 7) / 8);
        assert_decodes(PQ_PLAIN, (pq_type){.physical = PQ_BOOLEAN, .width = 1}, &out, &values);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packing_as_in_the_spec),
        cmocka_unit_test(equal_levels_are_one_run),
        cmocka_unit_test(runs_read_back),
        cmocka_unit_test(levels_read_back),
        cmocka_unit_test(numbers_read_back),
        cmocka_unit_test(deltas_of_int32_need_at_most_32_bits),
        cmocka_unit_test(booleans_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
