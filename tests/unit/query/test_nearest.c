#include "query/nearest.h"
#include "support/unit.h"

static const char *nearest_to(const char *typed)
{
    static const char *const names[] = {"id", "status", "state", "message_id", "cache_size"};
    pq_nearest nearest = {.typed = pq_bytes_of(typed)};
    for (size_t i = 0; i < PQ_COUNT(names); i++)
        pq_nearest_offer(&nearest, names[i]);
    return nearest.name ? nearest.name : "(none)";
}

static void slips_find_their_name(void **state)
{
    (void)state;
    assert_string_equal(nearest_to("stauts"), "status");
    assert_string_equal(nearest_to("STATE"), "state");
    assert_string_equal(nearest_to("di"), "id");
    assert_string_equal(nearest_to("cachesize"), "cache_size");
    assert_string_equal(nearest_to("mes"), "message_id");
    assert_string_equal(nearest_to("statu"), "status"); /* as near as "state", and earlier */
}

static void a_far_word_finds_none(void **state)
{
    (void)state;
    char long_word[1000] = "";
    memset(long_word, 's', sizeof long_word - 1);
    assert_string_equal(nearest_to("fare"), "(none)");
    assert_string_equal(nearest_to(""), "(none)");
    assert_string_equal(nearest_to(long_word), "(none)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slips_find_their_name),
        cmocka_unit_test(a_far_word_finds_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
