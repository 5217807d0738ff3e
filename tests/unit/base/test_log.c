#include "base/log.h"
#include "support/unit.h"

static void text_cannot_drive_a_terminal(void **state)
{
    PQ_AUTO_BUFFER pq_buffer out = {0};
    pq_buffer_add_printable(&out, pq_bytes_of("é\x1B[2J\n\xC2\x9B\xFF"));
    assert_string_equal(pq_buffer_text(&out), "é\\x1B[2J\\x0A\\xC2\\x9B\\xFF");
}

static void the_log_keeps_the_latest_lines(void **state)
{
    pq_log *log = pq_log_new(PQ_LOG_QUIET);
    for (int i = 0; i < 1000; i++)
        pq_log_add(log, "fault %d.", i);
    PQ_AUTO_BUFFER pq_buffer out = {0};
    pq_log_copy(log, &out);
    assert_null(strstr(pq_buffer_text(&out), "fault 1."));
    assert_non_null(strstr(strstr(pq_buffer_text(&out), "fault 998.\n"), "fault 999.\n"));
    pq_log_free(log);
}

static void each_layer_puts_its_place_in_front(void **state)
{
    pq_error err;
    pq_error_set(&err, PQ_CORRUPT, "bad");
    pq_error_prefix(&err, "page %d", 3);
    assert_int_equal(pq_fail_at(&err, "file"), PQ_CORRUPT);
    assert_string_equal(err.message, "file: page 3: bad");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_cannot_drive_a_terminal),
        cmocka_unit_test(the_log_keeps_the_latest_lines),
        cmocka_unit_test(each_layer_puts_its_place_in_front),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
