/* Nested values from levels, sound and unsound. */
#include <jansson.h>

#include "rendering.h"

/* An optional list of optional structs: an optional number, and a required list of numbers. */
typedef struct {
    pq_field number, members[2], element, list;
} schema;

static void make_schema(schema *out)
{
    out->number = leaf_field("element", int32_type, 4, 2, 1);
    out->members[0] = leaf_field("a", int32_type, 4, 1, 0);
    out->members[1] = group_field("b", PQ_SHAPE_LIST, 3, 1, &out->number, 1);
    out->element = group_field("element", PQ_SHAPE_STRUCT, 3, 1, out->members, 2);
    out->list = group_field("x", PQ_SHAPE_LIST, 1, 0, &out->element, 1);
}

static pq_status render_levels(rendering *job, size_t rows, const char *a_def, const char *a_rep,
                               const char *b_def, const char *b_rep)
{
    PQ_AUTO_ARENA pq_arena arena = {0};
    schema fields;
    make_schema(&fields);
    pq_vector vectors[] = {counting_vector(&arena, &fields.members[0], a_def, a_rep),
                           counting_vector(&arena, &fields.number, b_def, b_rep)};
    return render_column(job, &fields.list, vectors, rows);
}

static void null_and_empty_differ_at_each_depth(void **state)
{
    (void)state;
    AUTO_RENDERING rendering job = {.format = PQ_VALUES};
    assert_int_equal(render_levels(&job, 4, "01234", "00011", "012344", "000112"), PQ_CORRUPT);
    assert_non_null(strstr(job.err.message, "row 3: column x: it has fewer rows"));
    assert_string_equal(pq_buffer_text(&job.text),
                        "\\N\n[]\n[null,{\"a\":null,\"b\":[]},{\"a\":1,\"b\":[1,2]}]\n");
}

static void levels_that_contradict_fail_at_their_row(void **state)
{
    (void)state;
    static const char *const faults[][5] = {
        {"44", "00", "444", "001", "disagree"}, /* one struct, or two */
        {"42", "00", "44", "00", "disagree"},   /* a null struct, or not */
        {"40", "00", "41", "00", "disagree"},   /* a null list, or an empty one */
        {"414", "001", "414", "001", "null or empty"}, {"44", "00", "443", "002", "null or empty"},
    };
    for (size_t i = 0; i < PQ_COUNT(faults); i++) {
        AUTO_RENDERING rendering job = {.format = PQ_JSONL};
        const char *const *fault = faults[i];
        assert_int_equal(render_levels(&job, 2, fault[0], fault[1], fault[2], fault[3]),
                         PQ_CORRUPT);
        assert_non_null(strstr(job.err.message, "row 1: column x: "));
        assert_non_null(strstr(job.err.message, fault[4]));
        assert_string_equal(pq_buffer_text(&job.text), "{\"x\":[{\"a\":1,\"b\":[1]}]}\n");
    }
}

static void random_levels(uint64_t *seed, unsigned max_rep, char *def, char *rep)
{
    size_t entries = 1 + test_random(seed) % 3;
    for (size_t i = 0; i < entries; i++) {
        def[i] = (char)('0' + test_random(seed) % 5);
        rep[i] = (char)('0' + (i ? 1 + test_random(seed) % max_rep : 0));
    }
}

static void any_levels_give_json_or_an_error(void **state)
{
    (void)state;
    uint64_t seed = 4;
    size_t accepted = 0;
    for (int round = 0; round < 4000; round++) {
        char levels[4][4] = {0};
        random_levels(&seed, 1, levels[0], levels[1]);
        random_levels(&seed, 2, levels[2], levels[3]);
        AUTO_RENDERING rendering job = {.format = PQ_JSONL};
        if (render_levels(&job, 1, levels[0], levels[1], levels[2], levels[3]) != PQ_OK)
            continue;
        json_t *row = json_loads(pq_buffer_text(&job.text), 0, NULL);
        assert_non_null(row);
        size_t structs = json_array_size(json_object_get(row, "x"));
        assert_int_equal(structs, levels[0][0] < '2' ? 0 : strlen(levels[0]));
        json_decref(row);
        accepted++;
    }
    assert_in_range(accepted, 100, 3000);
}

static void a_map_is_keyed_by_the_text_of_any_key(void **state)
{
    (void)state;
    PQ_AUTO_ARENA pq_arena arena = {0};
    pq_field number = leaf_field("n", int32_type, 2, 1, 0);
    pq_vector keys = counting_vector(&arena, &number, "2120", "0110");
    pq_field map = group_field("m", PQ_SHAPE_MAP, 0, 0, &number, 1);
    assert_column(PQ_JSONL, &map, &keys, 2,
                  "{\"m\":{\"1\":null,\"null\":null,\"2\":null}}\n{\"m\":{}}\n");
    pq_field key = group_field("key", PQ_SHAPE_STRUCT, 1, 1, &number, 1);
    map.children = &key;
    keys = counting_vector(&arena, &number, "2", "0");
    assert_column(PQ_JSONL, &map, &keys, 1, "{\"m\":{\"{\\\"n\\\":1}\":null}}\n");
}

static void fields_that_store_nothing_are_constant(void **state)
{
    (void)state;
    PQ_AUTO_ARENA pq_arena arena = {0};
    pq_field members[] = {group_field("gone", PQ_SHAPE_ABSENT, 0, 0, NULL, 0),
                          leaf_field("n", int32_type, 1, 0, 5),
                          group_field("bare", PQ_SHAPE_STRUCT, 1, 0, NULL, 0)};
    pq_field whole = group_field("s", PQ_SHAPE_STRUCT, 1, 0, members, 3);
    pq_vector vector = counting_vector(&arena, &members[1], "10", NULL);
    assert_column(PQ_TSV, &whole, &vector, 2, "{\"gone\":null,\"n\":1,\"bare\":{}}\n\\N\n");
    assert_column(PQ_CSV, &members[0], NULL, 2, "\"\"\n\"\"\n");
    assert_column(PQ_JSONL, &members[0], NULL, 1, "{\"gone\":null}\n");
    whole = group_field("s", PQ_SHAPE_STRUCT, 0, 0, members, 1);
    assert_column(PQ_CSV, &whole, NULL, 1, "\"{\"\"gone\"\":null}\"\n");
}

static void a_field_alone_is_null_where_its_struct_is(void **state)
{
    (void)state;
    PQ_AUTO_ARENA pq_arena arena = {0};
    pq_field number = leaf_field("element", int32_type, 3, 1, 7);
    pq_field list = group_field("s.l", PQ_SHAPE_LIST, 2, 0, &number, 1);
    pq_vector vector = counting_vector(&arena, &number, "01233", "00001");
    assert_column(PQ_CSV, &list, &vector, 4, "\"\"\n\"\"\n[]\n\"[1,2]\"\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(null_and_empty_differ_at_each_depth),
        cmocka_unit_test(levels_that_contradict_fail_at_their_row),
        cmocka_unit_test(any_levels_give_json_or_an_error),
        cmocka_unit_test(a_map_is_keyed_by_the_text_of_any_key),
        cmocka_unit_test(fields_that_store_nothing_are_constant),
        cmocka_unit_test(a_field_alone_is_null_where_its_struct_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
