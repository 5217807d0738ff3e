/* Variants, whole and shredded, from bytes that are spelled out here. */
#include "rendering.h"

#define NAMES                                                                                      \
    BYTES("\x01\x03\x00\x01\x02\x03"                                                               \
          "abc")
#define NO_VALUE ((pq_bytes){0})

static pq_vector bytes_vector(pq_arena *arena, pq_bytes value, uint8_t def)
{
    pq_bytes copy = padded_bytes(arena, value);
    def -= !value.data;
    return (pq_vector){.entries = 1,
                       .def = padded(arena, &def, 1),
                       .count = value.data != NULL,
                       .values = padded(arena, &copy, sizeof copy)};
}

/* One row. `typed` may be NULL; if not, it is leaf 2 or holds it, at definition level `typed_def`.
 */
static pq_status render(rendering *job, pq_bytes metadata, pq_bytes value, const pq_field *typed,
                        const char *typed_def)
{
    PQ_AUTO_ARENA pq_arena arena = {0};
    pq_field parts[3] = {leaf_field("metadata", binary_type, 0, 0, 0),
                         leaf_field("value", binary_type, 1, 0, 1)};
    pq_vector vectors[3] = {bytes_vector(&arena, metadata, 0), bytes_vector(&arena, value, 1)};
    if (typed) {
        parts[2] = *typed;
        while (typed->child_count)
            typed = typed->children;
        vectors[2] = counting_vector(&arena, typed, typed_def, NULL);
    }
    pq_field variant = group_field("v", PQ_SHAPE_VARIANT, 0, 0, parts, typed ? 3 : 2);
    job->format = PQ_JSONL;
    job->max_row_bytes = PQ_MIB;
    return render_column(job, &variant, vectors, 1);
}

static void check_shredded(pq_bytes value, const pq_field *typed, const char *def, const char *json)
{
    AUTO_RENDERING rendering job = {0};
    if (render(&job, NAMES, value, typed, def) != PQ_OK)
        fail_msg("%s", job.err.message);
    PQ_AUTO_FREE char *expected = pq_format("{\"v\":%s}\n", json);
    assert_string_equal(pq_buffer_text(&job.text), expected);
}

static void check_refused(pq_bytes metadata, pq_bytes value, const pq_field *typed, const char *def,
                          pq_status status, const char *words)
{
    AUTO_RENDERING rendering job = {0};
    assert_int_equal(render(&job, metadata, value, typed, def), status);
    if (!strstr(job.err.message, words))
        fail_msg("\"%s\" does not say \"%s\"", job.err.message, words);
}

/* Checks that every shorter start of the value is refused, too. */
static void check(pq_bytes value, const char *json)
{
    check_shredded(value, NULL, NULL, json);
    for (size_t size = 0; size < value.size; size++)
        check_refused(NAMES, (pq_bytes){value.data, size}, NULL, NULL, PQ_CORRUPT, "cut short");
}

static void primitives_look_as_columns_of_their_types_do(void **state)
{
    (void)state;
    check(BYTES("\x00"), "null");
    check(BYTES("\x08"), "false");
    check(BYTES("\x0C\xFF"), "-1");
    check(BYTES("\x10\x00\x80"), "-32768");
    check(BYTES("\x1C\0\0\0\0\0\0\xF8\x7F"), "\"NaN\"");
    check(BYTES("\x20\x02\x1E\xFB\xFF\xFF"), "-12.50");
    check(BYTES("\x2C\x01\0\0\0"), "\"1970-01-02\"");
    check(BYTES("\x30\x01\0\0\0\0\0\0\0"), "\"1970-01-01T00:00:00.000001Z\"");
    check(BYTES("\x3C\x02\0\0\0\xFFz"), "\"\\\\xFFz\"");
    check(BYTES("\x40\x01\0\0\0\n"), "\"\\n\"");
    check(BYTES("\x09hi"), "\"hi\"");
}

static void groups_have_any_widths_and_any_order_of_values(void **state)
{
    (void)state;
    check(BYTES("\x02\x00\x00"), "{}");
    check(BYTES("\x02\x02\x00\x02\x02\x00\x03\x0C\x07\x04"), "{\"a\":true,\"c\":7}");
    check(BYTES("\x5A\x01\0\0\0\x01\0\0\0\0\x01\0\0\x00"), "{\"b\":null}");
    check(BYTES("\x17\x01\0\0\0\0\0\x03\0\x03\x00\x00"), "[[]]");
}

static void damage_is_named(void **state)
{
    (void)state;
    pq_bytes object = BYTES("\x02\x01\x02\x00\x01\x00");
    check_refused(BYTES("\x02\x00\x00"), object, NULL, NULL, PQ_UNSUPPORTED, "version 1, found 2");
    check_refused(BYTES("\x01\x03\x00"), object, NULL, NULL, PQ_CORRUPT, "metadata is cut short");
    check_refused(BYTES("\x01\x00"), object, NULL, NULL, PQ_CORRUPT, "uses name 2");
    check_refused(BYTES("\x01\x03\0\0\0\x09z"), object, NULL, NULL, PQ_CORRUPT, "lies outside");
    check_refused(NAMES, BYTES("\x03\x01\x09\x01\x00"), NULL, NULL, PQ_CORRUPT, "offset past");
    check_refused(NAMES, BYTES("\xFC"), NULL, NULL, PQ_UNSUPPORTED, "unknown type 63");
}

/* Arrays whose two elements are the same bytes: each level doubles the text. */
static pq_buffer doubling_arrays(unsigned depth)
{
    pq_buffer value = {0};
    while (depth--) {
        unsigned size = depth * 8 + 1;
        pq_buffer_add(&value, (uint8_t[]){0x07, 2, 0, 0, 0, 0, size & 0xFF, size >> 8}, 8);
    }
    pq_buffer_add_byte(&value, 0);
    return value;
}

static void depth_and_text_are_limited(void **state)
{
    (void)state;
    PQ_AUTO_BUFFER pq_buffer deep = doubling_arrays(101), wide = doubling_arrays(100);
    check_refused(NAMES, pq_buffer_bytes(&deep), NULL, NULL, PQ_LIMIT, "100 deep");
    check_refused(NAMES, pq_buffer_bytes(&wide), NULL, NULL, PQ_LIMIT, "limit of 1 MiB");
}

static void a_shredded_primitive_is_in_one_place(void **state)
{
    (void)state;
    pq_field typed = leaf_field("typed_value", int32_type, 1, 0, 2);
    check_shredded(NO_VALUE, &typed, "1", "1");
    check_shredded(BYTES("\x04"), &typed, "0", "true");
    check_shredded(NO_VALUE, &typed, "0", "null");
    check_refused(NAMES, BYTES("\x04"), &typed, "1", PQ_CORRUPT, "both a value and a typed_value");
    typed.type.kind = PQ_KIND_UINT;
    check_refused(NAMES, NO_VALUE, &typed, "1", PQ_CORRUPT, "cannot be shredded as uint32");
}

static void a_shredded_object_is_merged_by_name(void **state)
{
    (void)state;
    pq_field number = leaf_field("typed_value", int32_type, 2, 0, 2);
    pq_field b = group_field("b", PQ_SHAPE_STRUCT, 1, 0, &number, 1);
    pq_field typed = group_field("typed_value", PQ_SHAPE_STRUCT, 1, 0, &b, 1);
    pq_bytes a_and_c = BYTES("\x02\x02\x00\x02\x00\x01\x02\x04\x08");
    check_shredded(a_and_c, &typed, "2", "{\"a\":true,\"b\":1,\"c\":false}");
    check_shredded(a_and_c, &typed, "1", "{\"a\":true,\"c\":false}");
    check_shredded(NO_VALUE, &typed, "1", "{}");
    check_shredded(BYTES("\x04"), &typed, "0", "true");
    check_shredded(BYTES("\x02\x01\x01\x00\x01\x04"), &typed, "2", "{\"b\":1}");
    check_refused(NAMES, BYTES("\x04"), &typed, "2", PQ_CORRUPT, "not an object");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(primitives_look_as_columns_of_their_types_do),
        cmocka_unit_test(groups_have_any_widths_and_any_order_of_values),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test(depth_and_text_are_limited),
        cmocka_unit_test(a_shredded_primitive_is_in_one_place),
        cmocka_unit_test(a_shredded_object_is_merged_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
