#include "inspect/json.h"
#include "support/unit.h"

static void containers_are_indented_unless_flat_or_empty(void **state)
{
    PQ_AUTO_BUFFER pq_buffer out = {0};
    pq_json json = {.out = &out};
    pq_json_open(&json, NULL, '{');
    pq_json_open(&json, "empty", '[');
    pq_json_close(&json, ']');
    pq_json_open_flat(&json, "flat", '[');
    pq_json_int(&json, NULL, INT64_MIN);
    pq_json_open(&json, NULL, '{');
    pq_json_count(&json, "unknown", -1);
    pq_json_close(&json, '}');
    pq_json_close(&json, ']');
    pq_json_open(&json, "deep", '[');
    pq_json_bool(&json, NULL, true);
    pq_json_close(&json, ']');
    pq_json_close(&json, '}');
    assert_string_equal(pq_buffer_text(&out),
                        "{\n"
                        "  \"empty\": [],\n"
                        "  \"flat\": [-9223372036854775808, {\"unknown\": null}],\n"
                        "  \"deep\": [\n"
                        "    true\n"
                        "  ]\n"
                        "}\n");
}

static void text_is_valid_and_cannot_drive_a_terminal(void **state)
{
    PQ_AUTO_BUFFER pq_buffer out = {0};
    pq_json json = {.out = &out};
    pq_json_text(&json, NULL, "\"\x1B\x7F\xC2\x9B é \xFF \xE2\x80\xA8");
    assert_string_equal(pq_buffer_text(&out),
                        "\"\\\"\\u001b\\u007f\\u009b é \xEF\xBF\xBD \\u2028\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(containers_are_indented_unless_flat_or_empty),
        cmocka_unit_test(text_is_valid_and_cannot_drive_a_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
