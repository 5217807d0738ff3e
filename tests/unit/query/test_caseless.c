/* Folding a character or a word at a time, against utf8proc given the whole text. */
#include <utf8proc.h>

#include "query/caseless.h"
#include "support/unit.h"

static void add_code(pq_buffer *text, utf8proc_int32_t code)
{
    uint8_t bytes[4];
    pq_buffer_add(text, bytes, (size_t)utf8proc_encode_char(code, bytes));
}

static void check(pq_case_folder *folder, const pq_buffer *text)
{
    PQ_AUTO_FREE uint8_t *expected = NULL;
    utf8proc_ssize_t size = utf8proc_map(text->data, (utf8proc_ssize_t)text->size, &expected,
                                         UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE | UTF8PROC_STABLE);
    PQ_AUTO_BUFFER pq_buffer folded = {0};
    pq_case_fold(folder, pq_buffer_bytes(text), &folded);
    assert_int_equal(folded.size, size);
    assert_memory_equal(folded.data, expected, folded.size);
}

static void every_character_folds_as_in_utf8proc(void **state)
{
    pq_case_folder folder = {0};
    PQ_AUTO_BUFFER pq_buffer text = {0};
    for (utf8proc_int32_t code = 0; code < 0x30000; code++) {
        if (!utf8proc_codepoint_valid(code))
            continue;
        text.size = 0;
        pq_buffer_add_text(&text, "E");
        add_code(&text, code);
        add_code(&text, code);
        check(&folder, &text);
    }
    pq_case_folder_free(&folder);
}

static void marks_join_the_character_before_them(void **state)
{
    static const utf8proc_int32_t codes[] = {
        '@',   'A',   'Z',   '[',    'e',    ' ',    'S',    0xC9,   0xDF,   0x130,   0x301,
        0x323, 0x308, 0x3A3, 0x1100, 0x1161, 0x11A8, 0xAC00, 0x212A, 0xFB03, 0x1F600, 0x10400};
    pq_case_folder folder = {0};
    PQ_AUTO_BUFFER pq_buffer text = {0};
    for (uint64_t round = 0, seed = 1; round < 20000; round++) {
        text.size = 0;
        for (size_t left = 1 + test_random(&seed) % 25; left; left--)
            add_code(&text, codes[test_random(&seed) % (round % 4 ? PQ_COUNT(codes) : 8)]);
        check(&folder, &text);
    }
    pq_case_folder_free(&folder);
}

static void what_is_not_utf8_stays(void **state)
{
    pq_case_folder folder = {0};
    PQ_AUTO_BUFFER pq_buffer text = {0}, folded = {0};
    pq_buffer_add_text(&text, "A\x80\xFF\xC3\x89\xC3Z\xED\xA0\x80\xCC\x81Q\xF0\x9F");
    pq_case_fold(&folder, pq_buffer_bytes(&text), &folded);
    assert_string_equal(pq_buffer_text(&folded),
                        "a\x80\xFF\xC3\xA9\xC3z\xED\xA0\x80\xCC\x81q\xF0\x9F");
    pq_case_folder_free(&folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_character_folds_as_in_utf8proc),
                                       cmocka_unit_test(marks_join_the_character_before_them),
                                       cmocka_unit_test(what_is_not_utf8_stays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
