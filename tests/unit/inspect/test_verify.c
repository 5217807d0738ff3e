/* Each false claim gives its line, and each that is merely loose gives none. */
#include "specimen.h"
#include "support/unit.h"

#define IN_CHUNK "row group 0, column x: "
#define IN_PAGE IN_CHUNK "page at offset 4: "
#define OFFSETS "{1:[{1:4L 2:" PAGE_BYTES " 3:0L}]}"
#define BLOOM_HEADER "{1:32 2:{1:{}} 3:{1:{}} 4:{1:{}}}"
#define EIGHT(word) "<" word word word word word word word word ">"

#define expect(faults, ...)                                                                        \
    do {                                                                                           \
        PQ_AUTO_FREE char *found = specimen_faults((specimen){__VA_ARGS__});                       \
        assert_string_equal(found, faults);                                                        \
    } while (0)

static void true_or_wider_statistics_pass(void **state)
{
    expect("", .metadata = "12:{6:#-5 5:#7 7:T 8:T 3:1L 2:#-5 1:#7}");
    expect("", .metadata = "12:{6:#-100 5:#100}");
    expect("", .offset_index = OFFSETS, .column_index = "{1:[F] 2:[#-6] 3:[#7] 4:1 5:[1L]}",
           .bloom = BLOOM_HEADER EIGHT("ffffffff"));
}

static void false_chunk_statistics_are_each_named(void **state)
{
    expect(IN_CHUNK "the footer says that the min is -4, but the least value is -5\n" IN_CHUNK
                    "the footer says that the max is 6, but the greatest value is 7\n" IN_CHUNK
                    "the footer counts 0 nulls, but the data has 1\n",
           .metadata = "12:{6:#-4 5:#6 3:0L}");
    expect(IN_CHUNK "the footer says that the max is exactly 8, but the greatest value is 7\n",
           .metadata = "12:{5:#8 7:T}");
    expect(IN_CHUNK "the footer says that the max is a malformed value, but the greatest value "
                    "is 7\n",
           .metadata = "12:{5:'7'}");
}

static void bounds_that_readers_must_ignore_claim_nothing(void **state)
{
    expect("", .metadata = "12:{6:#100 5:#100}", .footer = "7:[{9:{}}]");
    expect("", .metadata = "12:{6:#100 5:#100}", .column = "{1:1 3:1 4:'x' 10:{99:{}}}");
}

static void only_deprecated_bounds_may_be_in_signed_order(void **state)
{
    const char *unsigned_x = "{1:1 3:1 4:'x' 6:13}";
    expect("", .column = unsigned_x, .metadata = "12:{2:#-5 1:#7 6:#7 5:#-5}");
    expect(IN_CHUNK "the footer says that the max is 7, but the greatest value is 4294967291\n",
           .column = unsigned_x, .metadata = "12:{5:#7 1:#7}");
    expect(IN_CHUNK "the footer says that the max is 6, but the greatest value is 4294967291\n",
           .column = unsigned_x, .metadata = "12:{1:#6}");
}

/* As floats, the page holds a NaN, a null, and seven times the least that there is. */
static void a_nan_is_outside_the_bounds_but_is_counted(void **state)
{
    const char *float_x = "{1:4 3:1 4:'x'}";
    expect("", .column = float_x, .metadata = "12:{6:#7 5:#7 7:T 8:T 9:1L}");
    expect("", .column = float_x, .metadata = "12:{6:#-5 5:#-5}");
    expect(IN_CHUNK "the footer counts 0 NaNs, but the data has 1\n", .column = float_x,
           .metadata = "12:{9:0L}");
}

static void counts_of_rows_and_values_must_add_up(void **state)
{
    expect("the footer counts 4 rows, but its row groups have 3\n", .footer = "3:4L");
    expect(IN_CHUNK "it holds more than its row group's 2 rows\n", .group = "3:2L",
           .footer = "3:2L");
    expect(IN_CHUNK "its pages hold 3 rows, but its row group has 4\n", .group = "3:4L",
           .footer = "3:4L");
    expect(IN_PAGE "its header counts 0 nulls, but the data has 1\n" IN_PAGE
                   "its header counts 2 rows, but the data has 3\n",
           .pages = "{1:3 2:10 3:10 8:{1:3 2:0 3:2 4:0 5:2 6:0}} <0305 fbffffff 07000000>");
}

static void a_list_may_or_may_not_count_as_null_when_empty(void **state)
{
    /* [7, 7], [], [7] */
    const char *pages = "{1:0 2:24 3:24 5:{1:4 2:0 3:3 4:3}} "
                        "<02000000 0302 02000000 030b 07000000 07000000 07000000>";
    expect("", .column = INT(REP, "x"), .pages = pages, .metadata = "5:4L 12:{3:0L}");
    expect("", .column = INT(REP, "x"), .pages = pages, .metadata = "5:4L 12:{3:1L}");
    expect("row group 0, column x.element: the footer counts 2 nulls, but the data has 1\n",
           .column = INT(REP, "x"), .pages = pages, .metadata = "5:4L 12:{3:2L}");
    expect("row group 0, column x.element: the footer counts 5 values, but the data has 4\n",
           .column = INT(REP, "x"), .pages = pages, .metadata = "5:5L");
}

static void each_page_is_held_to_its_header_and_the_index(void **state)
{
    expect(IN_PAGE "its header says that the min is 0, but the least value is -5\n",
           .pages = PAGE("", "5:{6:#0}"));
    expect(IN_PAGE "the column index says that the max is 3, but the greatest value is 7\n",
           .offset_index = OFFSETS, .column_index = "{1:[F] 2:[#-5] 3:[#3] 4:0}");
    expect(IN_PAGE "the column index says that it holds only nulls, but it has 2 values\n",
           .offset_index = OFFSETS, .column_index = "{1:[T] 2:[''] 3:[''] 4:0}");
    expect(IN_PAGE "the offset index counts 14 bytes, but the data has 39\n",
           .offset_index = "{1:[{1:4L 2:14 3:0L}]}");
    expect(IN_CHUNK "the offset index has 1 offset where no data page starts\n",
           .offset_index = "{1:[{1:5L 2:39 3:0L}]}");
    expect(IN_CHUNK "the offset index, of 9 bytes at offset 9999, is outside the data\n",
           .chunk = "4:9999L 5:9");
}

#define TWO_PAGES                                                                                  \
    .pages = PAGE("", "") PAGE("", ""), .metadata = "5:6L", .group = "3:6L", .footer = "3:6L"

static void an_index_of_several_pages_must_list_them_all_in_place(void **state)
{
    expect(IN_CHUNK "the offset index leaves out 1 page\n", TWO_PAGES, .offset_index = OFFSETS);
    expect(IN_CHUNK "page at offset 43: the offset index starts it at row 2, but it starts at "
                    "row 3\n",
           TWO_PAGES, .offset_index = "{1:[{1:4L 2:39 3:0L} {1:43L 2:39 3:2L}]}");
    expect(IN_CHUNK "the column index says that its pages ascend, but its page 1 does not\n",
           TWO_PAGES, .offset_index = "{1:[{1:4L 2:39 3:0L} {1:43L 2:39 3:3L}]}",
           .column_index = "{1:[F F] 2:[#-5 #-9] 3:[#7 #7] 4:1}");
}

static void a_bloom_filter_must_hold_every_value(void **state)
{
    expect(IN_CHUNK "the bloom filter denies 2 values that the data has, such as -5\n",
           .bloom = BLOOM_HEADER EIGHT("00000000"));
    expect(IN_CHUNK "the bloom filter's header is incomplete\n", .bloom = "{1:32}");
    expect("", .bloom = "{1:32 2:{1:{}} 3:{2:{}} 4:{1:{}}}" EIGHT("00000000"));
}

static void a_damaged_page_does_not_hide_the_next(void **state)
{
    PQ_AUTO_FREE char *found = specimen_faults((specimen){
        .pages = PAGE("4:1", "") PAGE("", "5:{3:0L}") PAGE("4:1", ""),
        .metadata = "5:9L 12:{3:3L}",
        .group = "3:9L",
        .footer = "3:9L",
    });
    const char *lines[] = {"page at offset 4: the page's CRC",
                           "page at offset 46: its header counts",
                           "page at offset 91: the page's CRC"};
    const char *line = found;
    for (size_t i = 0; i < PQ_COUNT(lines); i++, line += strcspn(line, "\n") + 1)
        if (strncmp(line + strlen(IN_CHUNK), lines[i], strlen(lines[i])) != 0)
            fail_msg("line %zu is not as expected in:\n%s", i, found);
    assert_string_equal(line, "");
}

static void what_cannot_be_read_is_not_passed(void **state)
{
    expect(IN_CHUNK "it is encrypted: the footer does not say how\n", .chunk = "8:{1:{}}");
    PQ_AUTO_FREE char *found = specimen_faults((specimen){
        .column = "{1:6 3:1 4:'x' 10:{17:{}}}",
        .pages = "{1:0 2:11 3:11 5:{1:3 2:0 3:3 4:3}} <02000000 0302 01000000 ff>",
    });
    assert_non_null(strstr(found, "row group 0: row 1: column x: "));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(true_or_wider_statistics_pass),
        cmocka_unit_test(false_chunk_statistics_are_each_named),
        cmocka_unit_test(bounds_that_readers_must_ignore_claim_nothing),
        cmocka_unit_test(only_deprecated_bounds_may_be_in_signed_order),
        cmocka_unit_test(a_nan_is_outside_the_bounds_but_is_counted),
        cmocka_unit_test(counts_of_rows_and_values_must_add_up),
        cmocka_unit_test(a_list_may_or_may_not_count_as_null_when_empty),
        cmocka_unit_test(each_page_is_held_to_its_header_and_the_index),
        cmocka_unit_test(an_index_of_several_pages_must_list_them_all_in_place),
        cmocka_unit_test(a_bloom_filter_must_hold_every_value),
        cmocka_unit_test(a_damaged_page_does_not_hide_the_next),
        cmocka_unit_test(what_cannot_be_read_is_not_passed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
