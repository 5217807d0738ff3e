/* Both searches, against utf8proc and a loop over bytes. */
#include <utf8proc.h>

#include "rendering.h"
#include "text/search.h"

enum { LONGEST = 200 };

static const pq_specials rules[] = {
    {{',', '"', '\r', '\n'}, false, false},
    {{'"', '\\', '"', '"'}, true, true},
    {{'\\', 0x7F, 0x7F, 0x7F}, true, true},
};

static bool utf8proc_accepts(pq_bytes text)
{
    for (size_t at = 0; at < text.size;) {
        int32_t point;
        ssize_t size = utf8proc_iterate(text.data + at, (ssize_t)(text.size - at), &point);
        if (size < 0)
            return false;
        at += (size_t)size;
    }
    return true;
}

static bool listed(const pq_specials *rule, uint8_t byte)
{
    return memchr(rule->bytes, byte, sizeof rule->bytes) || (rule->controls && byte < 32);
}

static bool wanted(const pq_specials *rule, pq_bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (listed(rule, text.data[i]))
            return true;
    return text.size == 0 || (rule->utf8 && !utf8proc_accepts(text));
}

/* Mostly sound text, with more of it as slack. */
static size_t random_text(uint64_t *seed, uint8_t *text)
{
    static const char *const pieces[] = {"a", "b c", "é", "서", "ก", "힣", "😀", "\xF4\x8F\xBF\xBF"};
    size_t kinds = test_random(seed) % 2 ? 2 : PQ_COUNT(pieces);
    for (size_t at = 0; at < LONGEST + PQ_SLACK;)
        at = (size_t)(stpcpy((char *)text + at, pieces[test_random(seed) % kinds]) - (char *)text);
    for (uint64_t spoiled = test_random(seed) % 3; spoiled; spoiled--)
        text[test_random(seed) % LONGEST] = (uint8_t)test_random(seed);
    return test_random(seed) % LONGEST;
}

static void check_search(const pq_search *search, const pq_specials *rule, const pq_cell *cells,
                         size_t count)
{
    uint32_t picked[8];
    size_t found = search->pick(rule, cells, count, picked), expected = 0;
    for (size_t i = 0; i < count; i++) {
        pq_bytes text = pq_cell_bytes(&cells[i]);
        if (wanted(rule, text))
            assert_int_equal(picked[expected++], i);
        assert_int_equal(search->is_utf8(text), utf8proc_accepts(text));
        uint16_t places[PQ_FIND_BYTES];
        size_t specials = search->find(rule, text, places), seen = 0;
        for (size_t at = 0; at < text.size; at++)
            if (listed(rule, text.data[at]))
                assert_int_equal(places[seen++], at);
        assert_int_equal(specials, seen);
    }
    assert_int_equal(found, expected);
}

static void both_searches_find_what_a_plain_loop_does(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t round = 0; round < 3000; round++) {
        uint8_t texts[8][LONGEST + PQ_SLACK + 8];
        pq_cell cells[8];
        for (size_t i = 0; i < 8; i++)
            cells[i] = (pq_cell){texts[i], (uint32_t)random_text(&seed, texts[i]), 0};
        check_search(&pq_search_plain, &rules[round % PQ_COUNT(rules)], cells, 8);
        check_search(pq_search_best(), &rules[round % PQ_COUNT(rules)], cells, 8);
    }
}

static void every_lead_and_second_byte_is_judged_across_blocks(void **state)
{
    (void)state;
    uint8_t text[2 * PQ_BLOCK_BYTES + PQ_SLACK];
    for (unsigned pair = 0x8000; pair <= 0xFFFF; pair++) {
        size_t at = PQ_BLOCK_BYTES - 1 - pair % 3;
        memset(text, 'a', sizeof text);
        memcpy(text + at, (uint8_t[]){pair >> 8, pair & 0xFF, 0x80, 0xBF}, 4);
        for (size_t size = at + 1; size <= at + 4; size++) {
            pq_bytes bytes = {text, size};
            assert_int_equal(pq_search_plain.is_utf8(bytes), utf8proc_accepts(bytes));
            assert_int_equal(pq_search_best()->is_utf8(bytes), utf8proc_accepts(bytes));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_searches_find_what_a_plain_loop_does),
        cmocka_unit_test(every_lead_and_second_byte_is_judged_across_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
