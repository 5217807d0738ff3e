/* Chains of where/ and rows/ against the same steps done to an array. */
#include <stdio.h>

#include "support/craft.h"
#include "support/unit.h"
#include "view/scan.h"

enum { GROUPS = 3, PAGES = 40, PAGE_ROWS = 500, ROWS = GROUPS * PAGES * PAGE_ROWS };

typedef struct {
    int32_t values[ROWS];
    size_t count;
} model;

/* Each value is its row's number plus a random multiple of ROWS. Only the middle group has an
 * index. */
static pq_view *make_table(craft *file, model *rows, unsigned threads)
{
    uint64_t seed = 5, first_rows[PAGES];
    *file = (craft){.type = PQ_INT32};
    for (rows->count = 0; rows->count < ROWS; rows->count++)
        rows->values[rows->count] = (int32_t)(test_random(&seed) % 16 * ROWS + rows->count);
    for (size_t group = 0; group < GROUPS; group++) {
        for (size_t page = 0; page < PAGES; page++) {
            const void *body = rows->values + (group * PAGES + page) * PAGE_ROWS;
            craft_page(file, (page_spec){.values = PAGE_ROWS, .body = {body, PAGE_ROWS * 4}});
            first_rows[page] = page * PAGE_ROWS;
        }
        craft_end_group(file, (chunk_spec){.rows = PAGES * PAGE_ROWS,
                                           .first_rows = group == 1 ? first_rows : NULL});
        craft_end_group(file, (chunk_spec){.rows = 0});
    }
    return pq_view_of_table(craft_open(file, (pq_settings){.threads = threads}));
}

static void expect_view(const pq_view *view, const model *rows, uint64_t morsel_rows)
{
    pq_error err;
    pq_span span;
    uint64_t count, at = 0;
    assert_ok(pq_view_count(view, NULL, &count, &err));
    assert_int_equal(count, rows->count);
    assert_ok(pq_view_span(view, NULL, &span, &err));

    pq_scan *scan = pq_scan_new(view, span, true);
    pq_cursor *cursor = pq_cursor_new(0, 1);
    for (pq_morsel morsel;; pq_release(morsel.segment)) {
        assert_ok(pq_scan_next(scan, morsel_rows, NULL, &morsel, &err));
        if (!morsel.segment)
            break;
        for (pq_batch batch = {.rows = 1}; batch.rows; at += batch.rows) {
            assert_ok(pq_cursor_next(cursor, &morsel, SIZE_MAX, NULL, &batch, &err));
            assert_true(at + batch.rows <= count);
            for (size_t i = 0; i < batch.rows; i++) {
                int32_t value = ((const int32_t *)batch.columns[0].vectors[0].values)[i];
                assert_true(value == rows->values[at + i]);
                assert_true(pq_batch_row(&batch, i) == (uint64_t)value % ROWS);
            }
        }
    }
    assert_int_equal(at, count);
    pq_cursor_free(cursor);
    pq_scan_free(scan);
}

static size_t draw_bound(uint64_t *seed, size_t count, size_t if_absent, char *text)
{
    long bound = (long)(test_random(seed) % (test_random(seed) % 2 ? count + 10 : 10));
    switch (test_random(seed) % 3) {
    case 0: *text = '\0'; return if_absent;
    case 1: sprintf(text, "%ld", bound); return PQ_MIN((size_t)bound, count);
    default: sprintf(text, "%ld", -1 - bound); return count - PQ_MIN((size_t)bound + 1, count);
    }
}

static pq_view *draw_step(uint64_t *seed, const pq_view *view, model *rows)
{
    pq_error err;
    pq_view *next;
    char text[64], first_text[24], end_text[24];
    size_t kept = 0;
    if (test_random(seed) % 2) {
        size_t first = draw_bound(seed, rows->count, 0, first_text);
        size_t end = draw_bound(seed, rows->count, rows->count, end_text);
        sprintf(text, "%s:%s", first_text, end_text);
        assert_ok(pq_view_rows(view, text, &next, &err));
        for (size_t i = first; i < end; i++)
            rows->values[kept++] = rows->values[i];
    } else {
        int least = (int)(test_random(seed) % (16 * ROWS));
        sprintf(text, "x:ge:%d", least);
        assert_ok(pq_view_where(view, text, &next, &err));
        for (size_t i = 0; i < rows->count; i++)
            if (rows->values[i] >= least)
                rows->values[kept++] = rows->values[i];
    }
    rows->count = kept;
    return next;
}

static void chains_agree_with_the_model(void **state)
{
    PQ_AUTO_FREE model *rows = pq_alloc(2, sizeof *rows);
    craft file;
    pq_view *table = make_table(&file, &rows[0], 3);
    for (uint64_t trial = 0; trial < 100; trial++) {
        uint64_t seed = trial;
        rows[1] = rows[0];
        PQ_AUTO pq_view *view = pq_retain(table);
        for (int step = 0; step < 4 && rows[1].count; step++) {
            PQ_AUTO pq_view *parent = view;
            view = draw_step(&seed, parent, &rows[1]);
            expect_view(view, &rows[1], 100 + test_random(&seed) % 9000);
        }
    }
    pq_release(table);
    craft_close(&file);
}

static void positions_are_read_as_people_type_them(void **state)
{
    static const struct {
        const char *text;
        uint64_t first, end;
    } cases[] = {
        {"42", 42, 43},    {"-1", ROWS - 1, ROWS},
        {"-0", 0, 1},      {" 1_000 : +2000", 1000, 2000},
        {"007:", 7, ROWS}, {"-99999999999999999999:5", 0, 5},
        {"9:3", 9, 9},
    };
    pq_error err;
    PQ_AUTO_FREE model *rows = pq_alloc(1, sizeof *rows);
    craft file;
    pq_view *table = make_table(&file, rows, 1), *refused;
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        PQ_AUTO pq_view *view = NULL;
        pq_span span;
        uint64_t count;
        assert_ok(pq_view_rows(table, cases[i].text, &view, &err));
        assert_ok(pq_view_span(view, NULL, &span, &err));
        assert_ok(pq_view_count(view, NULL, &count, &err));
        assert_int_equal(span.first.row, cases[i].first);
        assert_int_equal(count, cases[i].end - cases[i].first);
    }
    assert_fails(pq_view_rows(table, "1,000", &refused, &err), PQ_INVALID, "no commas");
    assert_fails(pq_view_rows(table, "1-5", &refused, &err), PQ_INVALID, "not a position");
    assert_fails(pq_view_rows(table, "::0", &refused, &err), PQ_INVALID, "must be 1 or more");
    assert_fails(pq_view_select(table, "x,", &refused, &err), PQ_INVALID, "one is missing");
    assert_fails(pq_view_select(table, "x, x", &refused, &err), PQ_INVALID, "twice");
    pq_release(table);
    craft_close(&file);
}

static void a_morsel_reads_only_its_page(void **state)
{
    pq_error err;
    PQ_AUTO_FREE model *rows = pq_alloc(1, sizeof *rows);
    craft file;
    pq_view *table = make_table(&file, rows, 1);
    for (size_t row = ROWS / 2; row < ROWS; row += ROWS / 3) { /* with an index, then without */
        char text[24];
        sprintf(text, "%zu", row);
        PQ_AUTO pq_view *view = NULL;
        assert_ok(pq_view_rows(table, text, &view, &err));
        rows->values[0] = rows->values[row];
        rows->count = 1;
        uint64_t before = file.runtime->counters.bytes_read;
        expect_view(view, rows, 1000);
        assert_in_range(file.runtime->counters.bytes_read - before, PAGE_ROWS * 4, PAGE_ROWS * 6);
    }
    pq_release(table);
    craft_close(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chains_agree_with_the_model),
        cmocka_unit_test(positions_are_read_as_people_type_them),
        cmocka_unit_test(a_morsel_reads_only_its_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
