/* What a leaf's annotations come to. */
#include "sketch.h"
#include "support/unit.h"

static pq_footer *footer_with(const char *fields)
{
    pq_error err;
    pq_footer *footer = NULL;
    PQ_AUTO_FREE char *elements = pq_format(ROOT(1) "{3:1 4:'x' %s}", fields);
    assert_ok(sketch_schema(elements, &footer, &err));
    return footer;
}

/* "!" follows a type whose annotation was dropped. */
static void expect(const char *fields, const char *expected)
{
    PQ_AUTO pq_footer *footer = footer_with(fields);
    const pq_type *type = &footer->schema.leaves[0]->type;
    PQ_AUTO_BUFFER pq_buffer text = {0};
    pq_type_describe(type, &text);
    pq_buffer_add_text(&text, type->annotation_dropped ? "!" : "");
    assert_string_equal(pq_buffer_text(&text), expected);
}

static void a_leaf_with_no_annotation_is_its_physical_type(void **state)
{
    expect("1:0", "boolean");
    expect("1:2", "int64");
    expect("1:3", "int96");
    expect("1:4", "float");
    expect("1:6", "binary");
    expect("1:7 2:5", "fixed(5)");
    expect("1:1 2:32 10:{}", "int32");
}

static void either_annotation_will_do(void **state)
{
    const char *cases[][3] = {
        {"1:6 6:0", "1:6 10:{1:{}}", "string"},
        {"1:6 6:4", "1:6 10:{4:{}}", "enum"},
        {"1:6 6:19", "1:6 10:{12:{}}", "json"},
        {"1:6 6:20", "1:6 10:{13:{}}", "bson"},
        {"1:1 6:6", "1:1 10:{6:{}}", "date"},
        {"1:1 6:11", "1:1 10:{10:{1:8B 2:F}}", "uint8"},
        {"1:1 6:16", "1:1 10:{10:{2:T 1:16B}}", "int16"},
        {"1:2 6:14", "1:2 10:{10:{2:F 1:64B}}", "uint64"},
        {"1:1 6:7", "1:1 10:{7:{1:T 2:{1:{}}}}", "time(ms,utc)"},
        {"1:2 6:10", "1:2 10:{8:{1:T 2:{2:{}}}}", "timestamp(us,utc)"},
        {"1:2 6:5 7:2 8:10", "1:2 10:{5:{1:2 2:10}}", "decimal(10,2)"},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        expect(cases[i][0], cases[i][2]);
        expect(cases[i][1], cases[i][2]);
    }
    expect("1:7 2:12 6:21", "interval");
    expect("1:7 2:16 10:{14:{}}", "uuid");
    expect("1:7 2:2 10:{15:{}}", "float16");
    expect("1:5 10:{11:{}}", "null");
}

static void the_logical_type_wins(void **state)
{
    expect("1:2 6:9 10:{8:{1:F 2:{1:{}}}}", "timestamp(ms)");
    expect("1:2 6:10 10:{8:{1:F 2:{3:{}}}}", "timestamp(ns)");
    expect("1:1 6:5 7:1 8:5 10:{5:{1:3 2:9}}", "decimal(9,3)");
}

static void a_decimal_may_be_of_any_width_or_lack_its_numbers(void **state)
{
    expect("1:1 6:5 8:9", "decimal(9,0)");
    expect("1:6 6:5 7:10 8:200", "decimal(200,10)");
    expect("1:7 2:1 6:5 7:2 8:2", "decimal(2,2)");
    expect("1:7 2:16 6:5 7:4", "decimal(38,4)");
    expect("1:2 6:5", "decimal(18,0)");
    expect("1:6 6:5 7:20001 8:20001", "decimal(20001,20001)"); /* its text names the limit */
}

static void an_unknown_or_unsuitable_annotation_is_dropped(void **state)
{
    expect("1:6 10:{2555:{1:7}}", "binary!");
    expect("1:6 6:0 10:{2555:{}}", "string!");
    expect("1:1 6:99", "int32!");
    expect("1:1 6:0", "int32!");
    expect("1:1 6:3", "int32!");
    expect("1:2 6:6", "int64!");
    expect("1:1 6:14", "int32!");
    expect("1:1 10:{10:{1:7B 2:T}}", "int32!");
    expect("1:2 10:{7:{1:T 2:{1:{}}}}", "int64!");
    expect("1:2 10:{8:{1:T 2:{4:{}}}}", "int64!");
    expect("1:3 6:9", "int96!");
    expect("1:7 2:15 10:{14:{}}", "fixed(15)!");
    expect("1:7 6:5 7:2 8:9", "fixed(0)!");
    expect("1:5 6:5 7:2 8:9", "double!");
    expect("1:1 6:5 7:-2 8:9", "int32!");
}

static void geography_keeps_its_parameters(void **state)
{
    PQ_AUTO pq_footer *plain = footer_with("1:6 10:{18:{}}");
    PQ_AUTO pq_footer *spherical = footer_with("1:6 10:{18:{2:0}}");
    PQ_AUTO pq_footer *karney = footer_with("1:6 10:{18:{1:'srid:4326' 2:4}}");
    const pq_type *type = &karney->schema.leaves[0]->type;
    assert_true(pq_bytes_is(type->crs, "srid:4326"));
    assert_int_equal(type->edge_algorithm, 4);
    assert_false(pq_type_equal(type, &plain->schema.leaves[0]->type));
    assert_true(pq_type_equal(&spherical->schema.leaves[0]->type, &plain->schema.leaves[0]->type));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leaf_with_no_annotation_is_its_physical_type),
        cmocka_unit_test(either_annotation_will_do),
        cmocka_unit_test(the_logical_type_wins),
        cmocka_unit_test(a_decimal_may_be_of_any_width_or_lack_its_numbers),
        cmocka_unit_test(an_unknown_or_unsuitable_annotation_is_dropped),
        cmocka_unit_test(geography_keeps_its_parameters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
