/* The escapes of single strings and binary values. */
#include "rendering.h"

#define FFFD "\xEF\xBF\xBD"

static void check_json(pq_bytes text, const char *expected)
{
    PQ_AUTO_BUFFER pq_buffer out = {0};
    pq_json_string(text, &out);
    assert_string_equal(pq_buffer_text(&out), expected);
    assert_value(&string_type, text, PQ_AS_JSON, expected);
}

static void json_escapes_only_what_it_must(void **state)
{
    (void)state;
    check_json((pq_bytes){0}, "\"\"");
    check_json(BYTES("서울/é\x7F"), "\"서울/é\x7F\"");
    check_json(BYTES("\"\\\b\f\n\r\t\0\x1B"), "\"\\\"\\\\\\b\\f\\n\\r\\t\\u0000\\u001b\"");
}

/* As Python decodes these with errors="replace". */
static void each_longest_start_of_a_character_is_replaced_once(void **state)
{
    (void)state;
    check_json(BYTES("\x61\xF1\x80\x80\xE1\x80\xC2\x62\x80\x63\x80\xBF\x64"),
               "\"a" FFFD FFFD FFFD "b" FFFD "c" FFFD FFFD "d\"");
    check_json(BYTES("\xED\xA0\x80\n"), "\"" FFFD FFFD FFFD "\\n\"");
    check_json(BYTES("\xC0\xAF\xF0\x9F\x98"), "\"" FFFD FFFD FFFD "\"");
}

static void binary_keeps_its_utf8_and_loses_nothing(void **state)
{
    (void)state;
    pq_bytes value = BYTES("é\\\0\x7F\"\xE1\x80");
    assert_value(&binary_type, value, PQ_AS_TEXT, "é\\x5C\\x00\\x7F\"\\xE1\\x80");
    assert_value(&binary_type, value, PQ_AS_JSON, "\"é\\\\x5C\\\\x00\\\\x7F\\\"\\\\xE1\\\\x80\"");
    assert_value(&string_type, BYTES("\\\xFF\n"), PQ_AS_TEXT, "\\\xFF\n");
}

static void fixed_binary_is_hex(void **state)
{
    (void)state;
    pq_type type = {.physical = PQ_FIXED_LEN_BYTE_ARRAY, .kind = PQ_KIND_FIXED, .width = 16};
    pq_bytes value = BYTES("\x00\x11\x22\x33\x44\x55\x66\x77\x88\x99\xAA\xBB\xCC\xDD\xEE\xFF");
    assert_value(&type, value, PQ_AS_JSON, "\"00112233445566778899aabbccddeeff\"");
    type.kind = PQ_KIND_UUID;
    assert_value(&type, value, PQ_AS_TEXT, "00112233-4455-6677-8899-aabbccddeeff");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_escapes_only_what_it_must),
        cmocka_unit_test(each_longest_start_of_a_character_is_replaced_once),
        cmocka_unit_test(binary_keeps_its_utf8_and_loses_nothing),
        cmocka_unit_test(fixed_binary_is_hex),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
