#include "inspect/json.h"
#include "support/unit.h"
#include "text/value.h"

static void containers_are_indented_unless_flat_or_empty(void **state)
{
    PQ_AUTO_OUTPUT pq_output out = {0};
    pq_json json = {.output = &out};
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
    assert_string_equal(pq_buffer_text(&out.text),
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
    PQ_AUTO_OUTPUT pq_output out = {0};
    pq_json json = {.output = &out};
    pq_json_text(&json, NULL, "\"\x1B\x7F\xC2\x9B é \xFF \xE2\x80\xA8");
    assert_string_equal(pq_buffer_text(&out.text),
                        "\"\\\"\\u001b\\u007f\\u009b é \xEF\xBF\xBD \\u2028\"");
}

static void a_long_string_is_not_cut_within_a_character(void **state)
{
    /* Whole characters, one that is cut short, and stray continuation bytes. */
    static const char unit[] = "é서\xF0\x9F\x98\x80\"\xF0\x9F\x98z\x80\x80\x80\x80\x80";
    for (size_t shift = 0; shift < sizeof unit; shift++) {
        PQ_AUTO_BUFFER pq_buffer text = {0};
        memset(pq_buffer_extend(&text, shift), 'a', shift);
        while (text.size < 40 * PQ_KIB)
            pq_buffer_add_text(&text, unit);
        PQ_AUTO_BUFFER pq_buffer whole = {0};
        pq_json_string(pq_buffer_bytes(&text), &whole);
        PQ_AUTO_OUTPUT pq_output out = {0};
        pq_json_bytes(&(pq_json){.output = &out}, NULL, pq_buffer_bytes(&text));
        assert_true(pq_bytes_equal(pq_buffer_bytes(&out.text), pq_buffer_bytes(&whole)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(containers_are_indented_unless_flat_or_empty),
        cmocka_unit_test(text_is_valid_and_cannot_drive_a_terminal),
        cmocka_unit_test(a_long_string_is_not_cut_within_a_character),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
