/* The framings that writers have used; the plain ones are in the fixtures. */
#include <libdeflate.h>
#include <lz4.h>
#include <lz4frame.h>
#include <snappy-c.h>

#include "parquet/encoding/codec.h"
#include "support/unit.h"

static void expect(pq_codec codec, pq_buffer *stored, const char *text)
{
    pq_error err;
    uint8_t out[256];
    assert_ok(pq_decompress(codec, pq_buffer_bytes(stored), out, strlen(text), &err));
    assert_memory_equal(out, text, strlen(text));
    assert_fails(pq_decompress(codec, pq_buffer_bytes(stored), out, strlen(text) + 1, &err),
                 PQ_CORRUPT, "does not decompress");
    pq_buffer_free(stored);
}

static void add_big_endian(pq_buffer *out, size_t number)
{
    uint32_t swapped = __builtin_bswap32((uint32_t)number);
    pq_buffer_add(out, &swapped, sizeof swapped);
}

static void add_lz4_block(pq_buffer *out, const char *text, bool with_length)
{
    char block[256];
    size_t size = (size_t)LZ4_compress_default(text, block, (int)strlen(text), sizeof block);
    if (with_length)
        add_big_endian(out, size);
    pq_buffer_add(out, block, size);
}

static void lz4_may_be_hadoop_frames_of_several_blocks(void **state)
{
    pq_buffer stored = {0};
    add_big_endian(&stored, 6);
    add_lz4_block(&stored, "one", true);
    add_lz4_block(&stored, "two", true);
    add_big_endian(&stored, 5);
    add_lz4_block(&stored, "three", true);
    expect(PQ_LZ4, &stored, "onetwothree");
}

static void lz4_may_be_a_bare_block_or_a_standard_frame(void **state)
{
    pq_buffer stored = {0};
    add_lz4_block(&stored, "bare", false);
    expect(PQ_LZ4, &stored, "bare");
    stored.size = LZ4F_compressFrame(pq_buffer_room(&stored, 256), 256, "framed", 6, NULL);
    expect(PQ_LZ4, &stored, "framed");
}

static void gzip_may_have_several_members(void **state)
{
    pq_buffer stored = {0};
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(6);
    for (int i = 0; i < 2; i++) {
        size_t size = libdeflate_gzip_compress(deflater, "ab", 2, pq_buffer_room(&stored, 99), 99);
        stored.size += size;
    }
    libdeflate_free_compressor(deflater);
    expect(PQ_GZIP, &stored, "abab");
}

static void gzip_may_be_a_zlib_stream(void **state)
{
    pq_buffer stored = {0};
    pq_buffer_add(&stored, "\x78\x9C\x4B\x4C\x02\x00\x01\x26\x00\xC4", 10);
    expect(PQ_GZIP, &stored, "ab");
}

/* Runs, repeats at every distance, and noise. */
static void draw_text(uint64_t *seed, pq_buffer *text)
{
    for (size_t size = test_random(seed) % 3000; text->size <= size;) {
        size_t length = 1 + test_random(seed) % (test_random(seed) % 8 ? 12 : 300);
        size_t distance = test_random(seed) % (test_random(seed) % 2 ? 20 : text->size + 1);
        bool repeat = distance && distance <= text->size;
        while (length--)
            pq_buffer_add_byte(text, repeat ? text->data[text->size - distance]
                                            : (uint8_t)test_random(seed));
    }
}

/* As ids and times are stored: each differs from the last in up to six of its low bytes. */
static void draw_rising_words(uint64_t *seed, pq_buffer *text)
{
    uint64_t word = test_random(seed), shift = 16 + test_random(seed) % 48;
    for (uint64_t left = 1 + test_random(seed) % 200; left--;) {
        word += test_random(seed) >> shift;
        pq_buffer_add(text, &word, sizeof word);
    }
    text->size -= test_random(seed) % sizeof word;
}

static void our_snappy_agrees_with_the_librarys_on_good_and_damaged_input(void **state)
{
    pq_error err;
    for (uint64_t trial = 0; trial < 5000; trial++) {
        uint64_t seed = trial;
        PQ_AUTO_BUFFER pq_buffer text = {0};
        (trial % 3 ? draw_text : draw_rising_words)(&seed, &text);
        char packed[4096];
        size_t size = sizeof packed, made = text.size;
        assert_int_equal(snappy_compress((char *)text.data, text.size, packed, &size), SNAPPY_OK);
        if (trial % 4)
            packed[test_random(&seed) % size] = (char)test_random(&seed);
        size -= trial % 16 == 1;

        PQ_AUTO pq_blob *in = pq_blob_copy((pq_bytes){(const uint8_t *)packed, size});
        PQ_AUTO pq_blob *out = NULL;
        assert_ok(pq_blob_new(text.size, &out, &err));
        bool good = snappy_uncompress(packed, size, (char *)text.data, &made) == SNAPPY_OK &&
                    made == text.size;
        assert_int_equal(pq_decompress(PQ_SNAPPY, pq_blob_bytes(in), out->data, out->size, &err),
                         good ? PQ_OK : PQ_CORRUPT);
        if (good)
            assert_memory_equal(out->data, text.data, text.size);
    }
}

static void nothing_decompresses_to_nothing(void **state)
{
    pq_error err;
    assert_ok(pq_decompress(PQ_SNAPPY, (pq_bytes){0}, NULL, 0, &err));
}

static void lzo_is_refused_by_name(void **state)
{
    pq_error err;
    assert_fails(pq_codec_check(PQ_LZO, &err), PQ_UNSUPPORTED, "LZO");
    assert_fails(pq_codec_check((pq_codec)99, &err), PQ_UNSUPPORTED, "99");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lz4_may_be_hadoop_frames_of_several_blocks),
        cmocka_unit_test(lz4_may_be_a_bare_block_or_a_standard_frame),
        cmocka_unit_test(gzip_may_have_several_members),
        cmocka_unit_test(gzip_may_be_a_zlib_stream),
        cmocka_unit_test(our_snappy_agrees_with_the_librarys_on_good_and_damaged_input),
        cmocka_unit_test(nothing_decompresses_to_nothing),
        cmocka_unit_test(lzo_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
