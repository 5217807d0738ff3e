/* Chunks as real writers have laid them out. Every one must be read right. */
#include "reader/chunk.h"
#include "reading.h"
#include "support/unit.h"

/* The levels of a v1 page: one bit-packed run of up to 8, of width 1. */
#define LEVELS(bits) "\2\0\0\0\3" bits

static void add_dictionary_and_indices(craft *file)
{
    craft_page(file, (page_spec){PQ_DICTIONARY_PAGE, PQ_PLAIN_DICTIONARY, 2, .body = INTS(10, 20)});
    craft_page(file, (page_spec){PQ_DATA_PAGE, PQ_RLE_DICTIONARY, 3, .body = BYTES("\1\3\5")});
}

static void the_dictionarys_offset_may_be_missing_or_zero(void **state)
{
    for (int zero = 0; zero < 2; zero++) {
        craft file = {.type = PQ_INT32};
        add_dictionary_and_indices(&file);
        craft_end_group(&file, (chunk_spec){.rows = 3, .zero_dictionary_offset = zero});
        expect_rows(&file, "20 10 20 ");
    }
}

static void the_chunks_size_may_leave_out_the_dictionary(void **state)
{
    craft file = {.type = PQ_INT32};
    add_dictionary_and_indices(&file);
    craft_page(&file, (page_spec){PQ_DATA_PAGE, PQ_RLE_DICTIONARY, 1, .body = BYTES("\0")});
    craft_end_group(&file, (chunk_spec){.rows = 4, .size_error = -21});
    expect_rows(&file, "20 10 20 10 ");
}

static void the_chunks_size_may_leave_out_every_header(void **state)
{
    craft file = {.type = PQ_INT32};
    for (int32_t i = 0; i < 4; i++)
        craft_page(&file, (page_spec){.values = 1, .body = INTS(i)});
    int64_t headers = (int64_t)file.bytes.size - 4 - 4 * 4;
    craft_end_group(&file, (chunk_spec){.rows = 4, .size_error = -headers});
    expect_rows(&file, "0 1 2 3 ");
}

static void the_chunks_count_of_values_may_be_wrong(void **state)
{
    for (int error = -4; error <= 2; error++) {
        craft file = {.type = PQ_INT32};
        add_dictionary_and_indices(&file);
        craft_page(&file, (page_spec){.values = 1, .body = INTS(4)});
        craft_end_group(&file, (chunk_spec){.rows = 4, .values_error = error});
        expect_rows(&file, "20 10 20 4 ");
    }
}

static void a_crc_of_zero_is_none(void **state)
{
    craft file = {.type = PQ_INT32};
    craft_page(&file, (page_spec){.values = 1, .body = INTS(7), .has_crc = true, .crc = 0});
    craft_end_group(&file, (chunk_spec){.rows = 1});
    expect_rows(&file, "7 ");
}

static void impala_packs_legacy_levels_from_the_low_bit(void **state)
{
    craft file = {.type = PQ_INT32, .repetition = OPTIONAL, .created_by = "impala version 1.0"};
    craft_page(&file, (page_spec){.values = 8, .body = BYTES("\2\5\0\0\0"), .legacy_levels = true});
    craft_end_group(&file, (chunk_spec){.rows = 8});
    expect_rows(&file, "- 5 - - - - - - ");
}

static void each_page_chooses_its_encoding_and_version(void **state)
{
    craft file = {.type = PQ_INT32};
    add_dictionary_and_indices(&file);
    craft_page(&file, (page_spec){PQ_DATA_PAGE_V2, PQ_BYTE_STREAM_SPLIT, 1, .body = INTS(3)});
    craft_page(&file, (page_spec){.values = 1, .body = INTS(4)});
    craft_end_group(&file, (chunk_spec){.rows = 5});
    expect_rows(&file, "20 10 20 3 4 ");
}

static void empty_index_and_unknown_pages_are_passed_over(void **state)
{
    craft file = {.type = PQ_INT32};
    craft_page(&file, (page_spec){.values = 0});
    craft_page(&file, (page_spec){.values = 1, .body = INTS(1)});
    craft_page(&file, (page_spec){PQ_INDEX_PAGE, .body = INTS(9)});
    craft_page(&file, (page_spec){(pq_page_type)7, .body = INTS(9)});
    craft_page(&file, (page_spec){.values = 1, .body = INTS(2)});
    craft_end_group(&file, (chunk_spec){.rows = 2});
    expect_rows(&file, "1 2 ");
}

static void a_header_may_be_a_megabyte_long(void **state)
{
    craft file = {.type = PQ_INT32};
    craft_page(&file, (page_spec){.values = 1, .body = INTS(1), .statistics_bytes = PQ_MIB});
    craft_page(&file, (page_spec){.values = 1, .body = INTS(2)});
    craft_end_group(&file, (chunk_spec){.rows = 2});
    expect_rows(&file, "1 2 ");
}

static void nulls_need_no_dictionary_entry_and_levels_may_be_too_many(void **state)
{
    craft file = {.type = PQ_INT32, .repetition = OPTIONAL};
    craft_page(&file, (page_spec){PQ_DICTIONARY_PAGE, PQ_PLAIN, .values = 0});
    craft_page(&file,
               (page_spec){PQ_DATA_PAGE, PQ_RLE_DICTIONARY, 2, .body = BYTES("\2\0\0\0\x40\0")});
    craft_page(&file,
               (page_spec){.values = 2, .body = BYTES("\x80\5\0\0\0"), .legacy_levels = true});
    craft_end_group(&file, (chunk_spec){.rows = 4});
    expect_rows(&file, "- - 5 - ");
}

static void the_stride_of_split_streams_leaves_out_nulls(void **state)
{
    craft file = {.type = PQ_INT32, .repetition = OPTIONAL};
    craft_page(&file, (page_spec){PQ_DATA_PAGE, PQ_BYTE_STREAM_SPLIT, 3,
                                  .body = BYTES(LEVELS("\5") "\1\2\0\1\0\0\0\0")});
    craft_end_group(&file, (chunk_spec){.rows = 3});
    expect_rows(&file, "1 - 258 ");
}

static void v2_pages_compress_only_their_values_and_may_have_none(void **state)
{
    craft file = {.type = PQ_INT32, .repetition = OPTIONAL, .codec = PQ_SNAPPY};
    page_spec page = {PQ_DATA_PAGE_V2, PQ_PLAIN, 1, .def_bytes = 2};
    page.body = BYTES("\2\0");
    craft_page(&file, page);
    page.body = BYTES("\2\1\4\x0C\7\0\0\0");
    page.uncompressed_bytes = 6;
    craft_page(&file, page);
    page.body = BYTES("\2\1\x08\0\0\0");
    page.says_uncompressed = true;
    craft_page(&file, page);
    craft_end_group(&file, (chunk_spec){.rows = 3});
    expect_rows(&file, "- 7 8 ");
}

static void old_parquet_cpp_denied_compressing_v2_pages(void **state)
{
    craft file = {.type = PQ_INT32, .codec = PQ_SNAPPY, .created_by = "parquet-cpp version 1.5.1"};
    craft_page(&file, (page_spec){PQ_DATA_PAGE_V2, PQ_PLAIN, 1, BYTES("\4\x0C\7\0\0\0"), 4,
                                  .says_uncompressed = true});
    craft_end_group(&file, (chunk_spec){.rows = 1});
    expect_rows(&file, "7 ");
}

static void add_rows_that_span_pages(craft *file)
{
    craft_page(file, (page_spec){PQ_DICTIONARY_PAGE, PQ_PLAIN, 2, .body = INTS(1, 2)});
    craft_page(file, (page_spec){PQ_DATA_PAGE, PQ_RLE_DICTIONARY, 3,
                                 .body = BYTES(LEVELS("\4") LEVELS("\6") "\1\3\2")});
    craft_page(file, (page_spec){.values = 1, .body = BYTES(LEVELS("\1") LEVELS("\1") "\3\0\0\0")});
    craft_page(file, (page_spec){.values = 2,
                                 .body = BYTES(LEVELS("\1") LEVELS("\3") "\4\0\0\0\5\0\0\0")});
}

static void a_row_may_run_on_over_pages_of_other_encodings(void **state)
{
    craft file = {.type = PQ_INT32, .repetition = REPEATED};
    add_rows_that_span_pages(&file);
    craft_end_group(&file, (chunk_spec){.rows = 3});
    expect_rows(&file, "- 1,2,3,4 5 ");
}

static void a_lists_count_of_values_may_be_its_rows(void **state)
{
    craft file = {.type = PQ_INT32, .repetition = REPEATED};
    pq_bytes levels_and_values[] = {BYTES("\2\0\0\0\3\2"
                                          "\2\0\0\0\4\1"
                                          "\1\0\0\0\2\0\0\0"),
                                    BYTES("\2\0\0\0\4\1"
                                          "\2\0\0\0\4\1"
                                          "\3\0\0\0\4\0\0\0")};
    for (size_t i = 0; i < 2; i++)
        craft_page(&file, (page_spec){.values = 2, .body = levels_and_values[i]});
    craft_end_group(&file, (chunk_spec){.rows = 1, .values_error = -3});
    expect_rows(&file, "1,2,3,4 ");
}

static void an_index_of_pages_that_start_mid_row_is_set_aside(void **state)
{
    craft file = {.type = PQ_INT32, .repetition = REPEATED};
    add_rows_that_span_pages(&file);
    craft_end_group(&file, (chunk_spec){.rows = 3, .first_rows = (uint64_t[]){0, 1, 2}});
    expect_rows(&file, "- 1,2,3,4 5 ");
}

static void an_index_may_misstate_sizes_or_rows(void **state)
{
    for (uint64_t second = 2; second <= 4; second++) {
        craft file = {.type = PQ_INT32};
        add_dictionary_and_indices(&file);
        craft_page(&file, (page_spec){.values = 2, .body = INTS(4, 5)});
        craft_end_group(&file, (chunk_spec){.rows = 5,
                                            .first_rows = (uint64_t[]){0, second},
                                            .index_omits_headers = true});
        expect_rows(&file, "20 10 20 4 5 ");
    }
}

static void an_index_may_have_all_its_numbers_shifted_alike(void **state)
{
    craft file = {.type = PQ_INT32};
    for (int32_t first = 0; first < 8; first += 2)
        craft_page(&file, (page_spec){.values = 2, .body = INTS(first, first + 1)});
    craft_end_group(&file, (chunk_spec){.rows = 8, .first_rows = (uint64_t[]){0, 1, 3, 5}});
    expect_rows(&file, "0 1 2 3 4 5 6 7 ");
}

static void old_parquet_mr_shared_a_prefix_across_pages(void **state)
{
#define ONE(zigzag) "\x80\x01\x04\x01" zigzag
    craft file = {.type = PQ_BYTE_ARRAY, .created_by = "parquet-mr version 1.7.0"};
    page_spec page = {PQ_DATA_PAGE, PQ_DELTA_BYTE_ARRAY, .values = 1};
    page.body = BYTES(ONE("\0") ONE("\6") "pre");
    craft_page(&file, page);
    page.body = BYTES(ONE("\6") ONE("\2") "y");
    craft_page(&file, page);
    page.body = BYTES(ONE("\x08") ONE("\2") "s");
    craft_page(&file, page);
    craft_end_group(&file, (chunk_spec){.rows = 3, .first_rows = (uint64_t[]){0, 1, 2}});
    expect_rows(&file, "pre prey preys ");
}

static void an_offset_index_shows_that_a_chunk_is_not_one_page(void **state)
{
    pq_chunk_info info = {.uncompressed_bytes = 200 * PQ_MIB, .data_page_count = -1};
    assert_true(pq_chunk_estimate(&info).column_bytes >= 200 * PQ_MIB);
    info.offset_index.size = 2400; /* 200 pages, as Polars writes them */
    assert_in_range(pq_chunk_estimate(&info).column_bytes, PQ_MIB, 5 * PQ_MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_dictionarys_offset_may_be_missing_or_zero),
        cmocka_unit_test(the_chunks_size_may_leave_out_the_dictionary),
        cmocka_unit_test(the_chunks_size_may_leave_out_every_header),
        cmocka_unit_test(the_chunks_count_of_values_may_be_wrong),
        cmocka_unit_test(a_crc_of_zero_is_none),
        cmocka_unit_test(a_lists_count_of_values_may_be_its_rows),
        cmocka_unit_test(impala_packs_legacy_levels_from_the_low_bit),
        cmocka_unit_test(each_page_chooses_its_encoding_and_version),
        cmocka_unit_test(empty_index_and_unknown_pages_are_passed_over),
        cmocka_unit_test(a_header_may_be_a_megabyte_long),
        cmocka_unit_test(nulls_need_no_dictionary_entry_and_levels_may_be_too_many),
        cmocka_unit_test(the_stride_of_split_streams_leaves_out_nulls),
        cmocka_unit_test(v2_pages_compress_only_their_values_and_may_have_none),
        cmocka_unit_test(old_parquet_cpp_denied_compressing_v2_pages),
        cmocka_unit_test(a_row_may_run_on_over_pages_of_other_encodings),
        cmocka_unit_test(an_index_of_pages_that_start_mid_row_is_set_aside),
        cmocka_unit_test(an_index_may_misstate_sizes_or_rows),
        cmocka_unit_test(an_index_may_have_all_its_numbers_shifted_alike),
        cmocka_unit_test(old_parquet_mr_shared_a_prefix_across_pages),
        cmocka_unit_test(an_offset_index_shows_that_a_chunk_is_not_one_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
