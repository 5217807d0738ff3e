#include "inspect/grid.h"
#include "support/unit.h"

static void numbers_read_as_people_say_them(void **state)
{
    assert_string_equal(pq_human_count(999).text, "999");
    assert_string_equal(pq_human_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(pq_human_many(1, "row").text, "1 row");
    assert_string_equal(pq_human_many(1000, "row").text, "1,000 rows");
    assert_string_equal(pq_human_bytes(1023).text, "1023 B");
    assert_string_equal(pq_human_bytes(1536).text, "1.5 KiB");
    assert_string_equal(pq_human_bytes(PQ_MIB - 1).text, "1.0 MiB");
    assert_string_equal(pq_human_bytes(234 * PQ_MIB).text, "234 MiB");
    assert_string_equal(pq_human_bytes(UINT64_MAX).text, "16.0 EiB");
}

static void a_share_never_rounds_to_all_or_nothing(void **state)
{
    assert_string_equal(pq_human_percent(0, 0).text, "0%");
    assert_string_equal(pq_human_percent(1, 100000).text, "<0.1%");
    assert_string_equal(pq_human_percent(34, 1000).text, "3.4%");
    assert_string_equal(pq_human_percent(999, 1000).text, ">99%");
    assert_string_equal(pq_human_percent(7, 7).text, "100%");
    assert_string_equal(pq_human_bar(0, 9).text, "");
    assert_string_equal(pq_human_bar(1, 100000).text, "▏");
    assert_string_equal(pq_human_bar(1, 4).text, "██▌");
    assert_string_equal(pq_human_bar(9, 4).text, "██████████");
}

static void text_is_cut_by_the_cells_that_it_takes(void **state)
{
    const char *cases[][2] = {{"abcdef", "abcdef"},
                              {"abcdefg", "abcde…"},
                              {"서울특별시", "서울…"},
                              {"e\xCC\x81tudes", "e\xCC\x81tudes"},
                              {"\x1B[2J", "\\x1B[…"}};
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        PQ_AUTO_BUFFER pq_buffer out = {0};
        pq_human_clip(&out, pq_bytes_of(cases[i][0]), 6);
        assert_string_equal(pq_buffer_text(&out), cases[i][1]);
    }
}

static void a_paragraph_hangs_from_its_lead(void **state)
{
    PQ_AUTO_BUFFER pq_buffer out = {0};
    pq_human_paragraph(&out, "[1] ", "%070d fits\a over", 0);
    PQ_AUTO_FREE char *expected = pq_format("[1] %070d\n    fits\\x07 over\n", 0);
    assert_string_equal(pq_buffer_text(&out), expected);
}

static void a_grid_aligns_wide_characters_and_drops_empty_columns(void **state)
{
    PQ_AUTO_OUTPUT pq_output out = {0};
    PQ_AUTO_GRID pq_grid grid = {.out = &out, .align = "llrl", .indent = 1};
    pq_grid_heads(&grid, "NAME\t\tN\tNOTE");
    pq_grid_heads(&grid, "서울시\t\t100\ta\nb");
    pq_grid_line(&grid, "A line between rows");
    pq_grid_heads(&grid, "x\t\t7");
    pq_grid_write(&grid);
    assert_string_equal(pq_buffer_text(&out.text), " NAME      N  NOTE\n"
                                                   " 서울시  100  a\\x0Ab\n"
                                                   "A line between rows\n"
                                                   " x         7\n");
}

static void one_long_cell_breaks_its_own_row_and_no_other(void **state)
{
    PQ_AUTO_OUTPUT pq_output out = {0};
    PQ_AUTO_GRID pq_grid grid = {.out = &out, .align = "lr"};
    pq_grid_heads(&grid, "NAME\tSIZE");
    pq_grid_printf(&grid, "%078d", 0);
    pq_grid_text(&grid, "12");
    pq_grid_heads(&grid, "short\t345");
    pq_grid_write(&grid);
    PQ_AUTO_FREE char *expected = pq_format("NAME   SIZE\n%078d\n         12\nshort   345\n", 0);
    assert_string_equal(pq_buffer_text(&out.text), expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_read_as_people_say_them),
        cmocka_unit_test(a_share_never_rounds_to_all_or_nothing),
        cmocka_unit_test(text_is_cut_by_the_cells_that_it_takes),
        cmocka_unit_test(a_paragraph_hangs_from_its_lead),
        cmocka_unit_test(a_grid_aligns_wide_characters_and_drops_empty_columns),
        cmocka_unit_test(one_long_cell_breaks_its_own_row_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
