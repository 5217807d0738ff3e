/* Page headers, page indexes and bloom filters. */
#include "parquet/bloom.h"
#include "parquet/page_header.h"
#include "parquet/page_index.h"
#include "sketch.h"
#include "support/unit.h"

/* Each sketch is good until the next. */
static pq_bytes bytes_of(pq_buffer *storage, const char *sketch)
{
    storage->size = 0;
    sketch_add(storage, "%s", sketch);
    return pq_buffer_bytes(storage);
}

#define SKETCH(text) bytes_of(&storage, (text))

static void each_type_of_page_has_its_own_inner_header(void **state)
{
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer storage = {0};
    pq_page_header h;
    pq_statistics s;
    assert_ok(pq_page_header_decode(SKETCH("{1:0 2:9 3:8 4:-2 5:{1:7 2:8 3:4 4:3 5:{3:2L}}} <ff>"),
                                    &h, &s, &err));
    assert_int_equal(h.header_bytes, storage.size - 1);
    assert_true(h.uncompressed_bytes == 9 && h.compressed_bytes == 8 && h.values == 7);
    assert_true(h.has_crc && h.crc == 0xFFFFFFFE && s.null_count == 2);
    assert_true(h.encoding == PQ_RLE_DICTIONARY && h.def_encoding == PQ_BIT_PACKED);

    assert_ok(pq_page_header_decode(SKETCH("{1:3 2:9 3:8 8:{1:7 2:1 3:2 4:5 5:3 6:4 8:{3:1L}}}"),
                                    &h, &s, &err));
    assert_true(h.nulls == 1 && h.rows == 2 && h.def_bytes == 3 && h.rep_bytes == 4);
    assert_true(h.encoding == PQ_DELTA_BINARY_PACKED && h.is_compressed && s.null_count == 1);
    assert_ok(pq_page_header_decode(SKETCH("{1:3 2:9 3:9 8:{1:7 2:0 3:7 4:0 5:0 6:0 7:F}}"), &h,
                                    NULL, &err));
    assert_false(h.is_compressed);

    assert_ok(pq_page_header_decode(SKETCH("{1:2 2:9 3:8 7:{1:5 2:2 3:T}}"), &h, &s, &err));
    assert_true(h.values == 5 && h.encoding == PQ_PLAIN_DICTIONARY && s.null_count == -1);
    assert_ok(pq_page_header_decode(SKETCH("{1:9 2:9 3:8}"), &h, NULL, &err));
}

static void a_header_with_long_statistics_asks_for_more_until_it_is_whole(void **state)
{
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer bytes = {0};
    sketch_add(&bytes, "{1:0 2:1 3:1 5:{1:1 2:0 3:3 4:3 5:{5:'%0300d'}}}", 0);
    pq_page_header h;
    pq_statistics s;
    for (size_t size = 0; size < bytes.size; size++)
        assert_int_equal(pq_page_header_decode((pq_bytes){bytes.data, size}, &h, &s, &err),
                         PQ_SHORT);
    assert_ok(pq_page_header_decode(pq_buffer_bytes(&bytes), &h, &s, &err));
    assert_int_equal(s.max.size, 300);
}

static void a_header_that_makes_no_sense_is_refused(void **state)
{
    const char *cases[][2] = {
        {"{}", "page type"},
        {"{1:0 2:9 3:-8 5:{1:1 2:0}}", "compressed size"},
        {"{1:0 2:4294967305 3:8 5:{1:1 2:0}}", "uncompressed size"},
        {"{1:0 2:9 3:8 7:{1:1 2:0}}", "lacks the part"},
        {"{1:0 2:9 3:8 5:{1:-1 2:0}}", "count of values"},
        {"{1:3 2:9 3:8 8:{1:1 2:0 3:1 4:0 5:0}}", "repetition levels"},
    };
    PQ_AUTO_BUFFER pq_buffer storage = {0};
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        pq_error err;
        pq_page_header h;
        assert_fails(pq_page_header_decode(SKETCH(cases[i][0]), &h, NULL, &err), PQ_CORRUPT,
                     cases[i][1]);
    }
}

static void an_offset_index_must_rise_from_row_zero(void **state)
{
    const char *cases[][2] = {
        {"{1:[]}", "no page"},
        {"{1:[{1:4L 2:9 3:1L}]}", "page 0 at row 1"},
        {"{1:[{1:4L 2:9 3:0L} {1:13L 2:9 3:0L}]}", "page 1 at row 0"},
        {"{1:[{1:4L 2:9 3:0L} {1:13L 2:9 3:10L}]}", "page 1 at row 10"},
        {"{1:[{1:13L 2:9 3:0L} {1:4L 2:9 3:5L}]}", "page 1 before page 0"},
        {"{1:[{1:4L 3:0L}]}", "missing"},
        {"{1:[{} {} {} {}]}", "too short"},
    };
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer storage = {0};
    PQ_AUTO pq_offset_index *index = NULL;
    for (size_t i = 0; i < PQ_COUNT(cases); i++)
        assert_fails(pq_offset_index_decode(SKETCH(cases[i][0]), 10, &index, &err), PQ_CORRUPT,
                     cases[i][1]);
    assert_ok(pq_offset_index_decode(SKETCH("{2:[1L] 1:[{1:4L 2:9 3:0L} {1:13L 2:7 3:9L}]}"), 10,
                                     &index, &err));
    assert_int_equal(index->count, 2);
    assert_true(index->pages[1].offset == 13 && index->pages[1].size == 7 &&
                index->pages[1].first_row == 9);
}

static void a_column_index_needs_lists_of_one_length(void **state)
{
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer storage = {0};
    PQ_AUTO pq_column_index *index = NULL;
    assert_fails(pq_column_index_decode(SKETCH("{2:['a'] 3:['b'] 4:0}"), &index, &err), PQ_CORRUPT,
                 "differ in length");
    assert_fails(pq_column_index_decode(SKETCH("{1:[F] 2:['a'] 3:['b'] 5:[0L 0L]}"), &index, &err),
                 PQ_CORRUPT, "differ in length");
    assert_ok(pq_column_index_decode(
        SKETCH("{1:[F T] 2:['a' ''] 3:['bc' ''] 4:1 5:[0L -1L] 6:[1L 2L 3L]}"), &index, &err));
    pq_buffer_free(&storage);
    assert_true(index->count == 2 && index->boundary_order == 1);
    assert_true(pq_bytes_is(index->pages[0].min, "a") && pq_bytes_is(index->pages[0].max, "bc"));
    assert_true(!index->pages[0].all_null && index->pages[0].null_count == 0);
    assert_true(index->pages[1].all_null && index->pages[1].null_count == -1);
    assert_int_equal(index->pages[0].nan_count, -1);
}

static void a_bloom_header_names_what_we_know_or_is_refused(void **state)
{
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer storage = {0};
    pq_bloom_header h;
    assert_ok(pq_bloom_header_decode(SKETCH("{1:96 2:{1:{}} 3:{1:{}} 4:{1:{}}} <00>"), &h, &err));
    assert_true(h.block_count == 3 && h.header_bytes == storage.size - 1);
    assert_fails(pq_bloom_header_decode((pq_bytes){storage.data, 9}, &h, &err), PQ_SHORT, "header");
    assert_fails(pq_bloom_header_decode(SKETCH("{1:96 2:{1:{}} 3:{2:{}} 4:{1:{}}}"), &h, &err),
                 PQ_UNSUPPORTED, "hash");
    assert_fails(pq_bloom_header_decode(SKETCH("{1:33 2:{1:{}} 3:{1:{}} 4:{1:{}}}"), &h, &err),
                 PQ_CORRUPT, "whole blocks");
    assert_fails(pq_bloom_header_decode(SKETCH("{1:0 2:{1:{}} 3:{1:{}} 4:{1:{}}}"), &h, &err),
                 PQ_CORRUPT, "incomplete");
}

static void a_hash_sets_the_bits_that_the_spec_gives(void **state)
{
    assert_int_equal(pq_bloom_hash(pq_bytes_of("")), 0xEF46DB3751D8E999U); /* xxHash's own vector */
    assert_int_equal(pq_bloom_block_of(UINT64_MAX, 10), 9);
    assert_int_equal(pq_bloom_block_of((uint64_t)1 << 63, 10), 5);

    /* A key of 1 picks the top five bits of each salt. */
    const uint32_t expected[] = {1U << 8,  1U << 8, 1U << 17, 1U << 20,
                                 1U << 14, 1U << 5, 1U << 19, 1U << 11};
    uint8_t block[PQ_BLOOM_BLOCK_BYTES] = {0};
    pq_bloom_block_insert(block, 1);
    assert_memory_equal(block, expected, sizeof block);
    assert_true(pq_bloom_block_may_hold(block, 1));
    block[29] = 0;
    assert_false(pq_bloom_block_may_hold(block, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_type_of_page_has_its_own_inner_header),
        cmocka_unit_test(a_header_with_long_statistics_asks_for_more_until_it_is_whole),
        cmocka_unit_test(a_header_that_makes_no_sense_is_refused),
        cmocka_unit_test(an_offset_index_must_rise_from_row_zero),
        cmocka_unit_test(a_column_index_needs_lists_of_one_length),
        cmocka_unit_test(a_bloom_header_names_what_we_know_or_is_refused),
        cmocka_unit_test(a_hash_sets_the_bits_that_the_spec_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
