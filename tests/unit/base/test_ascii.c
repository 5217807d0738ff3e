#include "base/ascii.h"
#include "support/unit.h"

static void trimming_takes_white_space_from_the_ends_alone(void **state)
{
    const char *const cases[][2] = {
        {"", ""},
        {" \t\n", ""},
        {" \t\n\v\f\ra \tb\r\f\v\n\t ", "a \tb"},
        {"\bx\x0E", "\bx\x0E"},
        {"\xA0x\x85", "\xA0x\x85"},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++)
        assert_true(pq_bytes_is(pq_bytes_trim(pq_bytes_of(cases[i][0])), cases[i][1]));
}

static void escapes_are_decoded_once_and_bad_ones_stay(void **state)
{
    const char *const cases[][2] = {
        {"a%2Fb%2fc", "a/b/c"}, {"%2541", "%41"},       {"a+b", "a+b"},
        {"%%41", "%A"},         {"%4g%g4%", "%4g%g4%"}, {"%C3%A9", "\xC3\xA9"},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        PQ_AUTO_BUFFER pq_buffer out = {0};
        pq_bytes_percent_decode(pq_bytes_of(cases[i][0]), &out);
        assert_string_equal(pq_buffer_text(&out), cases[i][1]);
    }
}

static void an_escape_does_not_reach_past_the_end(void **state)
{
    PQ_AUTO_BUFFER pq_buffer out = {0};
    pq_bytes_percent_decode((pq_bytes){(const uint8_t *)"%41", 2}, &out);
    assert_string_equal(pq_buffer_text(&out), "%4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trimming_takes_white_space_from_the_ends_alone),
        cmocka_unit_test(escapes_are_decoded_once_and_bad_ones_stay),
        cmocka_unit_test(an_escape_does_not_reach_past_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
