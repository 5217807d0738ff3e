/* The framings that writers have used; the plain ones are in the fixtures. */
#include <libdeflate.h>
#include <lz4.h>
#include <lz4frame.h>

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
        cmocka_unit_test(nothing_decompresses_to_nothing),
        cmocka_unit_test(lzo_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
