/* A report in instalments, one of which is interrupted half way. */
#include "browser.h"
#include "inspect/limit.h"
#include "tree/report_body.h"

enum { LINES = 500000, LINE_BYTES = 8 };

/* Numbered lines. The token is heeded only in the middle, after much has been stored. */
static pq_status write_lines(const pq_view *view, pq_report_bookmark *bookmark,
                             uint64_t enough_bytes, const pq_cancel *cancel, pq_output *out,
                             pq_error *err)
{
    size_t *line = &bookmark->next_group_offset;
    for (; *line < LINES && pq_output_size(out) < enough_bytes; ++*line) {
        pq_buffer_printf(&out->text, "%07zu\n", *line);
        PQ_TRY(pq_report_may_go_on(out, UINT64_MAX, *line == LINES / 2 ? cancel : NULL, err));
    }
    bookmark->is_at_end = *line == LINES;
    return PQ_OK;
}

static pq_status check_line(pq_report_body *body, size_t line, const pq_cancel *cancel)
{
    __attribute__((cleanup(pq_loan_end))) pq_loan loan = {0};
    pq_error err;
    PQ_TRY(pq_report_body_read(body, line * LINE_BYTES, LINE_BYTES, false, cancel, &loan, &err));
    PQ_AUTO_FREE char *expected = pq_format("%07zu\n", line);
    assert_int_equal(loan.size, LINE_BYTES);
    assert_memory_equal(loan.pieces.items->iov_base, expected, LINE_BYTES);
    return PQ_OK;
}

static void an_interrupted_instalment_leaves_no_trace(void **state)
{
    browser *b = *state;
    browser_open(b, "t.parquet", 60, 0);
    PQ_AUTO pq_node *root = pq_tree_root(b->tree);
    PQ_AUTO pq_view *view = NULL;
    pq_error err;
    assert_ok(pq_node_view(root, NULL, &view, &err));
    uint64_t before = pq_cache_bytes(b->runtime->cache), size = 0;
    pq_report_body *body = pq_report_body_in_instalments(write_lines, view, NULL);

    pq_cancel cancel = {.requested = true};
    assert_int_equal(check_line(body, 5, &cancel), PQ_OK);
    uint64_t after_first = pq_cache_bytes(b->runtime->cache);
    assert_true(after_first >= before + PQ_MIB);
    assert_int_equal(check_line(body, LINES - 1, &cancel), PQ_CANCELLED);
    assert_int_equal(pq_cache_bytes(b->runtime->cache), after_first);
    assert_false(pq_report_body_size(body, &size));

    for (size_t line = LINES; line; line -= 250)
        assert_int_equal(check_line(body, line - 1, NULL), PQ_OK);
    assert_true(pq_report_body_size(body, &size));
    assert_int_equal(size, LINES * LINE_BYTES);
    assert_false(pq_report_body_is_in_memory(body));
    pq_release(body);
    assert_int_equal(pq_cache_bytes(b->runtime->cache), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {BROWSER_TEST(an_interrupted_instalment_leaves_no_trace)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
