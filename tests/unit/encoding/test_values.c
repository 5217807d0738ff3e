/* Pages written by hand from the spec's examples, and with the quirks of real writers. */
#include <math.h>

#include "parquet/encoding/values.h"
#include "support/craft.h"
#include "support/unit.h"

static const pq_type int32 = {.physical = PQ_INT32, .width = 4};
static const pq_type float32 = {.physical = PQ_FLOAT, .width = 4};
static const pq_type float64 = {.physical = PQ_DOUBLE, .width = 8};
static const pq_type boolean = {.physical = PQ_BOOLEAN, .width = 1};
static const pq_type binary = {.physical = PQ_BYTE_ARRAY};
static const pq_type fixed = {.physical = PQ_FIXED_LEN_BYTE_ARRAY, .width = 3};

/* Skips some values and reads the rest, end to end; a byte array gets a comma after it. */
static pq_status decode(pq_encoding encoding, const pq_type *type, pq_bytes page, size_t total,
                        size_t skipped, pq_buffer *out, pq_error *err)
{
    PQ_AUTO pq_blob *stored = pq_blob_copy(page);
    __attribute__((cleanup(pq_values_free))) pq_values values = {.max_bytes = PQ_MIB};
    pq_bytes items[32];
    PQ_TRY(pq_values_start(&values, encoding, type, pq_blob_bytes(stored), total, err));
    PQ_TRY(pq_values_skip(&values, skipped, err));
    PQ_TRY(pq_values_read(&values, total - skipped, items, err));
    out->size = 0;
    for (size_t i = 0; i < total - skipped; i++) {
        pq_bytes value = pq_values_at(type, items, i);
        pq_buffer_add(out, value.data, value.size);
        pq_buffer_add(out, ",", type == &binary);
    }
    return PQ_OK;
}

static void expect(pq_encoding encoding, const pq_type *type, pq_bytes page, size_t total,
                   pq_bytes expected)
{
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer out = {0};
    for (size_t skipped = 0; skipped < total; skipped++) {
        assert_ok(decode(encoding, type, page, total, skipped, &out, &err));
        assert_int_equal(out.size, expected.size);
        assert_memory_equal(out.data, expected.data, out.size);
        const uint8_t *comma = memchr(expected.data, ',', expected.size);
        pq_take(&expected, type->width ? type->width : (size_t)(comma + 1 - expected.data),
                &(pq_bytes){0});
    }
}

static void refuse(pq_encoding encoding, const pq_type *type, pq_bytes page, size_t total,
                   const char *words)
{
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer out = {0};
    assert_fails(decode(encoding, type, page, total, 0, &out, &err), PQ_CORRUPT, words);
}

static void plain_ignores_padding_but_not_a_shortfall(void **state)
{
    expect(PQ_PLAIN, &int32, INTS(7, -1, 0, 0), 2, INTS(7, -1));
    expect(PQ_PLAIN, &boolean, BYTES("\x05"), 3, BYTES("\1\0\1"));
    expect(PQ_PLAIN, &binary, BYTES("\2\0\0\0hi\0\0\0\0"), 2, BYTES("hi,,"));
    refuse(PQ_PLAIN, &int32, INTS(7), 2, "ends before value 2");
    refuse(PQ_PLAIN, &binary, BYTES("\xFF\xFF\xFF\xFFhi"), 1, "ends before value 1");
}

static void rle_booleans_have_a_length_and_indices_a_width(void **state)
{
    expect(PQ_RLE, &boolean, BYTES("\2\0\0\0\x06\x01"), 3, BYTES("\1\1\1"));
    expect(PQ_RLE_DICTIONARY, &int32, BYTES("\x20\x04\x02\0\0\0"), 2, INTS(2, 2));
    expect(PQ_RLE_DICTIONARY, &int32, BYTES("\0"), 2, INTS(0, 0));
    refuse(PQ_RLE_DICTIONARY, &int32, BYTES("\x21"), 1, "33 bits");
}

/* Blocks of 128 values in 4 miniblocks. */
#define DELTA "\x80\x01\x04"

static void delta_stops_before_unused_miniblocks_and_padding(void **state)
{
    expect(PQ_DELTA_BINARY_PACKED, &int32, BYTES(DELTA "\x08\x0E\x03\x02\xFF\xFF\xFF\xC0\x3F"), 8,
           INTS(7, 5, 3, 1, 2, 3, 4, 5));
    refuse(PQ_DELTA_BINARY_PACKED, &int32, BYTES(DELTA "\x08\x0E\x03\x02\xFF\xFF\xFF\xC0"), 8,
           "cut short");
}

static void deltas_of_int32_may_take_33_bits(void **state)
{
    pq_bytes page = BYTES(DELTA "\x03\xFE\xFF\xFF\xFF\x0F"
                                "\xFD\xFF\xFF\xFF\x1F\x21\0\0\0"
                                "\0\0\0\0\xFC\xFF\xFF\xFF\x03");
    expect(PQ_DELTA_BINARY_PACKED, &int32, page, 3, INTS(INT32_MAX, INT32_MIN, INT32_MAX));
}

static void delta_byte_arrays_share_prefixes(void **state)
{
#define PAIR(first, step) DELTA "\x02" first step "\0\0\0\0"
    expect(PQ_DELTA_LENGTH_BYTE_ARRAY, &binary, BYTES(PAIR("\x0A", "\x02") "HelloFoobar"), 2,
           BYTES("Hello,Foobar,"));
    pq_bytes page = BYTES(PAIR("\0", "\x04") PAIR("\x06", "\x03") "axel");
    expect(PQ_DELTA_BYTE_ARRAY, &binary, page, 2, BYTES("axe,axl,"));
    expect(PQ_DELTA_BYTE_ARRAY, &fixed, page, 2, BYTES("axeaxl"));
    refuse(PQ_DELTA_BYTE_ARRAY, &binary, BYTES(PAIR("\0", "\x08") PAIR("\x06", "\x03") "axel"), 2,
           "starts with 4 bytes of one that has 3");
}

static void split_streams_are_as_long_as_the_count(void **state)
{
    pq_bytes page = BYTES("\xAA\x00\xA3\xBB\x11\xB4\xCC\x22\xC5\xDD\x33\xD6");
    expect(PQ_BYTE_STREAM_SPLIT, &float32, page, 3,
           BYTES("\xAA\xBB\xCC\xDD\x00\x11\x22\x33\xA3\xB4\xC5\xD6"));
    refuse(PQ_BYTE_STREAM_SPLIT, &float32, page, 2, "12 bytes for 2 values");
}

static void alp_gives_the_specs_worked_example(void **state)
{
    PQ_AUTO_BUFFER pq_buffer page = {0};
    const double values[] = {1500.0, NAN, 2500.0, 333.5};
    const uint64_t base = 3335, deltas = 11665 | 11665 << 15 | (uint64_t)21665 << 30;
    pq_buffer_add(&page, "\0\0\x0A\4\0\0\0\4\0\0\0\4\3\1\0", 15);
    pq_buffer_add(&page, &base, 8);
    pq_buffer_add_byte(&page, 15);
    pq_buffer_add(&page, &deltas, 8);
    pq_buffer_add(&page, "\1\0", 2);
    pq_buffer_add(&page, &values[1], 8);
    expect(PQ_ALP, &float64, pq_buffer_bytes(&page), 4,
           (pq_bytes){(const uint8_t *)values, sizeof values});
    page.data[page.size - 10] = 4;
    refuse(PQ_ALP, &float64, pq_buffer_bytes(&page), 4, "exception is at 4");
}

static void alp_floats_span_vectors(void **state)
{
    const float values[] = {-3, -3, -3, -3, -3, -3, -3, -3, 40, 50};
    expect(PQ_ALP, &float32,
           BYTES("\0\0\3\x0A\0\0\0\x08\0\0\0\x11\0\0\0"
                 "\0\0\0\0\xFD\xFF\xFF\xFF\0"
                 "\0\0\0\0\x28\0\0\0\4\xA0"),
           10, (pq_bytes){(const uint8_t *)values, sizeof values});
}

static void an_encoding_must_suit_its_type(void **state)
{
    refuse(PQ_DELTA_BINARY_PACKED, &float64, BYTES(""), 1, "cannot hold DOUBLE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_ignores_padding_but_not_a_shortfall),
        cmocka_unit_test(rle_booleans_have_a_length_and_indices_a_width),
        cmocka_unit_test(delta_stops_before_unused_miniblocks_and_padding),
        cmocka_unit_test(deltas_of_int32_may_take_33_bits),
        cmocka_unit_test(delta_byte_arrays_share_prefixes),
        cmocka_unit_test(split_streams_are_as_long_as_the_count),
        cmocka_unit_test(alp_gives_the_specs_worked_example),
        cmocka_unit_test(alp_floats_span_vectors),
        cmocka_unit_test(an_encoding_must_suit_its_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
