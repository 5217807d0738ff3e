#include "parquet/names.h"
#include "support/unit.h"

#define NAMES(...) ((const char *[]){__VA_ARGS__, NULL})

static pq_field struct_of(const char **names, pq_arena *arena)
{
    pq_field parent = {.children = pq_arena_alloc(arena, 16, sizeof(pq_field))};
    for (; *names; names++)
        parent.children[parent.child_count++].name = pq_bytes_of(*names);
    pq_names_assign(parent.children, parent.child_count, arena);
    return parent;
}

static void expect(const char **names, const char **expected)
{
    PQ_AUTO_ARENA pq_arena arena = {0};
    pq_field parent = struct_of(names, &arena);
    for (uint32_t i = 0; i < parent.child_count; i++) {
        assert_string_equal(parent.children[i].tree_name, expected[i]);
        assert_ptr_equal(pq_field_child(&parent, pq_bytes_of(expected[i])), &parent.children[i]);
    }
}

static void what_a_path_or_query_would_misread_is_escaped(void **state)
{
    expect(NAMES("a/b", "50%", "a,b:c=d", "..", "-x-", "~x~", "two words", "서울", "A", "a"),
           NAMES("a%2Fb", "50%25", "a%2Cb%3Ac%3Dd", "%2E%2E", "%2Dx-", "%7Ex~", "two words", "서울",
                 "A", "a"));
    expect(NAMES("\x1B[2J\n", "\x7F", "\xC2\x9B", "caf\xE9"),
           NAMES("%1B[2J%0A", "%7F", "%C2%9B", "caf%E9"));
}

static void a_suffix_never_takes_a_real_name(void **state)
{
    expect(NAMES("id", "id", "id"), NAMES("id", "id~2", "id~3"));
    expect(NAMES("id", "id", "id~2"), NAMES("id", "id~3", "id~2"));
    expect(NAMES("", "", "_~1"), NAMES("_~2", "_~3", "_~1"));
}

static void a_long_name_is_cut_between_characters(void **state)
{
    const char *units[][2] = {{"x", "x"}, {"서", "서"}, {"/", "%2F"}};
    for (size_t u = 0; u < PQ_COUNT(units); u++) {
        PQ_AUTO_BUFFER pq_buffer name = {0};
        PQ_AUTO_BUFFER pq_buffer stem = {0};
        for (int i = 0; i < 300; i++)
            pq_buffer_add_text(&name, units[u][0]);
        while (stem.size < 246)
            pq_buffer_add_text(&stem, units[u][1]);
        PQ_AUTO_FREE char *longer = pq_format("%s!", pq_buffer_text(&name));
        PQ_AUTO_FREE char *first = pq_format("%s~1", pq_buffer_text(&stem));
        PQ_AUTO_FREE char *second = pq_format("%s~2", pq_buffer_text(&stem));
        expect(NAMES(pq_buffer_text(&name), longer), NAMES(first, second));
    }
}

static void a_name_is_found_however_it_is_spelled(void **state)
{
    PQ_AUTO_ARENA pq_arena arena = {0};
    pq_field parent = struct_of(NAMES("a.b", "50%", "%41"), &arena);
    assert_ptr_equal(pq_field_child(&parent, pq_bytes_of("a.b")), &parent.children[0]);
    assert_ptr_equal(pq_field_child(&parent, pq_bytes_of("%61%2eb")), &parent.children[0]);
    assert_ptr_equal(pq_field_child(&parent, pq_bytes_of("50%")), &parent.children[1]);
    assert_ptr_equal(pq_field_child(&parent, pq_bytes_of("%2541")), &parent.children[2]);
    assert_null(pq_field_child(&parent, pq_bytes_of("%41")));
    assert_null(pq_field_child(&parent, pq_bytes_of("a.b%00")));
    assert_null(pq_field_child(&parent, pq_bytes_of("")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_path_or_query_would_misread_is_escaped),
        cmocka_unit_test(a_suffix_never_takes_a_real_name),
        cmocka_unit_test(a_long_name_is_cut_between_characters),
        cmocka_unit_test(a_name_is_found_however_it_is_spelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
