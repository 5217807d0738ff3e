/* Piece by piece gives what the libraries give whole, however the input and the output are cut. */
#include <libdeflate.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>

#include "parquet/encoding/codec.h"
#include "parquet/encoding/decompressor.h"
#include "support/unit.h"

/* Runs, repeats at every distance, and noise; some far longer than a piece of input. */
static void draw_text(uint64_t *seed, size_t size, pq_buffer *text)
{
    while (text->size <= size) {
        size_t length = 1 + test_random(seed) % (test_random(seed) % 64 ? 12 : 5000);
        size_t distance = test_random(seed) % (test_random(seed) % 2 ? 20 : 70000);
        bool repeat = distance && distance <= text->size;
        while (length--)
            pq_buffer_add_byte(text, repeat ? text->data[text->size - distance]
                                            : (uint8_t)test_random(seed));
    }
}

static void pack(pq_codec codec, pq_bytes text, pq_buffer *out)
{
    size_t size = 2 * text.size + 100;
    char *to = (char *)pq_buffer_room(out, size);
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(1);
    if (codec == PQ_SNAPPY)
        assert_int_equal(snappy_compress((char *)text.data, text.size, to, &size), SNAPPY_OK);
    else if (codec == PQ_LZ4_RAW)
        size = (size_t)LZ4_compress_default((char *)text.data, to, (int)text.size, (int)size);
    else if (codec == PQ_ZSTD)
        size = ZSTD_compress(to, size, text.data, text.size, 1);
    else
        size = libdeflate_gzip_compress(deflater, text.data, text.size, to, size);
    libdeflate_free_compressor(deflater);
    out->size += size;
}

/* Gives how it ended: complete only if the input was used up and made exactly `size` bytes. */
static pq_flow unpack(pq_codec codec, pq_bytes packed, size_t size, uint64_t *seed, pq_buffer *out)
{
    pq_decompressor *decompressor = pq_decompressor_new(codec, size, false);
    pq_flow flow;
    out->size = 0;
    for (bool moved = true; moved && out->size <= size;) {
        size_t offered = 16 + test_random(seed) % (test_random(seed) % 2 ? 9 : 50000), made;
        size_t room = 1 + test_random(seed) % (test_random(seed) % 2 ? 9 : 300000);
        PQ_AUTO pq_blob *piece =
            pq_blob_copy((pq_bytes){packed.data, PQ_MIN(offered, packed.size)});
        pq_bytes in = pq_blob_bytes(piece);
        flow = pq_decompressor_run(decompressor, &in, pq_buffer_room(out, room), room, &made);
        out->size += made;
        pq_take(&packed, piece->size - in.size, &(pq_bytes){0});
        moved = (made || in.size < piece->size) && flow <= PQ_FLOW_COMPLETE;
    }
    pq_decompressor_free(decompressor);
    bool is_exact = out->size == size && !packed.size;
    return flow == PQ_FLOW_TOO_FAR || (flow == PQ_FLOW_COMPLETE && is_exact) ? flow
                                                                             : PQ_FLOW_DAMAGED;
}

static void every_codec_gives_back_its_text(void **state)
{
    static const pq_codec codecs[] = {PQ_SNAPPY, PQ_LZ4_RAW, PQ_ZSTD, PQ_GZIP};
    for (uint64_t trial = 0; trial < 80; trial++) {
        uint64_t seed = trial;
        pq_codec codec = codecs[trial % PQ_COUNT(codecs)];
        PQ_AUTO_BUFFER pq_buffer text = {0}, packed = {0}, out = {0};
        draw_text(&seed, test_random(&seed) % 900000, &text);
        size_t first = codec == PQ_ZSTD || codec == PQ_GZIP ? text.size / 3 : 0;
        if (first) /* these two may have several frames */
            pack(codec, (pq_bytes){text.data, first}, &packed);
        pack(codec, (pq_bytes){text.data + first, text.size - first}, &packed);
        assert_int_equal(unpack(codec, pq_buffer_bytes(&packed), text.size, &seed, &out),
                         PQ_FLOW_COMPLETE);
        assert_memory_equal(out.data, text.data, text.size);
        packed.size--;
        assert_int_equal(unpack(codec, pq_buffer_bytes(&packed), text.size, &seed, &out),
                         PQ_FLOW_DAMAGED);
    }
}

static void damaged_snappy_is_judged_as_it_is_whole(void **state)
{
    pq_error err;
    for (uint64_t trial = 0; trial < 3000; trial++) {
        uint64_t seed = trial;
        PQ_AUTO_BUFFER pq_buffer text = {0}, packed = {0}, out = {0};
        draw_text(&seed, test_random(&seed) % 2000, &text);
        pack(PQ_SNAPPY, pq_buffer_bytes(&text), &packed);
        packed.data[test_random(&seed) % packed.size] = (uint8_t)test_random(&seed);
        bool good =
            pq_decompress(PQ_SNAPPY, pq_buffer_bytes(&packed), text.data, text.size, &err) == PQ_OK;
        assert_int_equal(unpack(PQ_SNAPPY, pq_buffer_bytes(&packed), text.size, &seed, &out),
                         good ? PQ_FLOW_COMPLETE : PQ_FLOW_DAMAGED);
        if (good)
            assert_memory_equal(out.data, text.data, text.size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_codec_gives_back_its_text),
        cmocka_unit_test(damaged_snappy_is_judged_as_it_is_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
