/* Chunks that cannot be read right. Each gives its good rows, then an error that says where and
 * why. */
#include "reading.h"
#include "support/unit.h"

static craft with_a_good_page(void)
{
    craft file = {.type = PQ_INT32};
    /* The CRC is zlib's, of these eight bytes. */
    craft_page(&file,
               (page_spec){.values = 2, .body = INTS(1, 2), .has_crc = true, .crc = 0x0381177C});
    return file;
}

static void a_wrong_crc(void **state)
{
    craft file = with_a_good_page();
    craft_page(&file, (page_spec){.values = 1, .body = INTS(3), .has_crc = true, .crc = 1});
    craft_end_group(&file, (chunk_spec){.rows = 3});
    expect_fault(&file, "1 2 ", PQ_CORRUPT, "CRC");
}

static void fewer_rows_than_the_footer_says(void **state)
{
    craft file = with_a_good_page();
    craft_end_group(&file, (chunk_spec){.rows = 3, .values_error = 1});
    expect_fault(&file, "1 2 ", PQ_CORRUPT, "hold 2 rows, but its row group has 3");
}

static void more_rows_than_the_footer_says(void **state)
{
    craft file = with_a_good_page();
    craft_end_group(&file, (chunk_spec){.rows = 1});
    expect_fault(&file, "", PQ_CORRUPT, "more than its row group's 1 rows");
}

static void a_whole_page_more_than_the_footer_says(void **state)
{
    craft file = with_a_good_page();
    craft_page(&file, (page_spec){.values = 1, .body = INTS(3)});
    craft_end_group(&file, (chunk_spec){.rows = 2});
    expect_fault(&file, "", PQ_CORRUPT, "more than its row group's 2 rows");
}

static void missing_rows_are_not_taken_from_the_next_chunk(void **state)
{
    for (int size_error = -1; size_error <= 0; size_error++) {
        craft file = {.type = PQ_INT32};
        craft_page(&file, (page_spec){PQ_DICTIONARY_PAGE, PQ_PLAIN, 1, .body = INTS(1)});
        craft_page(&file, (page_spec){PQ_DATA_PAGE, PQ_RLE_DICTIONARY, 1, .body = BYTES("\0")});
        craft_end_group(&file,
                        (chunk_spec){.rows = 2, .values_error = 1, .size_error = size_error});
        craft_page(&file, (page_spec){.values = 1, .body = INTS(9)});
        craft_end_group(&file, (chunk_spec){.rows = 1});
        expect_fault(&file, "1 ", PQ_CORRUPT, "hold 1 rows, but its row group has 2");
    }
}

/* Impala puts a copy of each chunk's metadata after it. */
static void missing_rows_are_not_sought_past_a_chunk_that_adds_up(void **state)
{
    craft file = {.type = PQ_INT32};
    craft_page(&file, (page_spec){PQ_DICTIONARY_PAGE, PQ_PLAIN, 1, .body = INTS(1)});
    craft_page(&file, (page_spec){PQ_DATA_PAGE, PQ_RLE_DICTIONARY, 1, .body = BYTES("\0")});
    craft_end_group(&file, (chunk_spec){.rows = 2});
    pq_buffer_add_text(&file.bytes, "no page");
    expect_fault(&file, "1 ", PQ_CORRUPT, "hold 1 rows, but its row group has 2");
}

static void a_tiny_page_that_claims_two_gigabytes(void **state)
{
    craft file = with_a_good_page();
    craft_page(&file, (page_spec){.values = 1, .body = INTS(3), .uncompressed_bytes = INT32_MAX});
    craft_end_group(&file, (chunk_spec){.rows = 3});
    expect_fault(&file, "1 2 ", PQ_LIMIT, "512 MiB (-o max_page)");
}

static void indices_with_no_dictionary(void **state)
{
    craft file = with_a_good_page();
    craft_page(&file, (page_spec){PQ_DATA_PAGE, PQ_RLE_DICTIONARY, 1, .body = BYTES("\0")});
    craft_end_group(&file, (chunk_spec){.rows = 3});
    expect_fault(&file, "1 2 ", PQ_CORRUPT, "the chunk has none");
}

static void an_index_past_the_dictionary(void **state)
{
    craft file = {.type = PQ_INT32};
    craft_page(&file, (page_spec){PQ_DICTIONARY_PAGE, PQ_PLAIN, 1, .body = INTS(1)});
    craft_page(&file, (page_spec){PQ_DATA_PAGE, PQ_RLE_DICTIONARY, 1, .body = BYTES("\1\2\1")});
    craft_end_group(&file, (chunk_spec){.rows = 1});
    expect_fault(&file, "", PQ_CORRUPT, "past the dictionary's 1 entries");
}

static void a_chunk_that_starts_mid_row(void **state)
{
    craft file = {.type = PQ_INT32, .repetition = REPEATED};
    craft_page(&file, (page_spec){.values = 2, .body = BYTES("\2\0\0\0\3\1\2\0\0\0\4\0")});
    craft_end_group(&file, (chunk_spec){.rows = 1});
    expect_fault(&file, "", PQ_CORRUPT, "a row that never began");
}

static void a_codec_that_we_lack(void **state)
{
    craft file = with_a_good_page();
    file.codec = PQ_LZO;
    craft_end_group(&file, (chunk_spec){.rows = 2});
    expect_fault(&file, "", PQ_UNSUPPORTED, "LZO");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_crc),
        cmocka_unit_test(fewer_rows_than_the_footer_says),
        cmocka_unit_test(more_rows_than_the_footer_says),
        cmocka_unit_test(a_whole_page_more_than_the_footer_says),
        cmocka_unit_test(missing_rows_are_not_taken_from_the_next_chunk),
        cmocka_unit_test(missing_rows_are_not_sought_past_a_chunk_that_adds_up),
        cmocka_unit_test(a_tiny_page_that_claims_two_gigabytes),
        cmocka_unit_test(indices_with_no_dictionary),
        cmocka_unit_test(an_index_past_the_dictionary),
        cmocka_unit_test(a_chunk_that_starts_mid_row),
        cmocka_unit_test(a_codec_that_we_lack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
