/* Nesting. The list and map cases are the examples of LogicalTypes.md. */
#include "sketch.h"
#include "support/unit.h"

#define AS_LIST "6:3"
#define AS_MAP "6:1"
#define AS_KEY_VALUE "6:2"
#define AS_VARIANT "10:{16:{1:1B}}"

/* A leaf is followed by its greatest definition and repetition levels; `?` marks the nullable. */
static void dump(const pq_field *field, pq_buffer *out)
{
    pq_buffer_printf(out, "%s%s:", field->tree_name, field->nullable ? "?" : "");
    pq_field_describe(field, out);
    if (field->shape == PQ_SHAPE_LEAF) {
        pq_buffer_printf(out, "/%u/%u", field->def, field->rep);
        return;
    }
    pq_buffer_add_byte(out, '<');
    for (uint32_t i = 0; i < field->child_count; i++) {
        assert_ptr_equal(field->children[i].parent, field);
        pq_buffer_add_text(out, i ? " " : "");
        dump(&field->children[i], out);
    }
    pq_buffer_add_byte(out, '>');
}

static void expect(const char *column, const char *expected)
{
    pq_error err;
    PQ_AUTO pq_footer *footer = NULL;
    PQ_AUTO_FREE char *elements = pq_format(ROOT(1) "%s", column);
    assert_ok(sketch_schema(elements, &footer, &err));
    PQ_AUTO_BUFFER pq_buffer text = {0};
    dump(footer->schema.root.children, &text);
    assert_string_equal(pq_buffer_text(&text), expected);
}

static void a_list_has_three_levels_under_any_names(void **state)
{
    expect(GROUP(OPT, "a", 1, AS_LIST) GROUP(REP, "list", 1, "") INT(OPT, "element"),
           "a?:list<element?:int32/3/1>");
    expect(GROUP(REQ, "a", 1, "10:{3:{}}") GROUP(REP, "bag", 1, "") INT(REQ, "array_element"),
           "a:list<element:int32/1/1>");
}

static void a_repeated_leaf_or_wide_group_is_the_element(void **state)
{
    expect(GROUP(OPT, "a", 1, AS_LIST) INT(REP, "x"), "a?:list<element:int32/2/1>");
    expect(GROUP(OPT, "a", 1, AS_LIST) GROUP(REP, "x", 2, "") INT(REQ, "p") INT(OPT, "q"),
           "a?:list<element:struct<p:int32/2/1 q?:int32/3/1>>");
}

static void a_repeated_group_of_one_repeated_field_is_the_element(void **state)
{
    expect(GROUP(OPT, "a", 1, AS_LIST) GROUP(REP, "array", 1, AS_LIST) INT(REP, "array"),
           "a?:list<element:list<element:int32/3/2>>");
    expect(GROUP(OPT, "a", 1, AS_LIST) GROUP(REP, "list", 1, "") INT(REP, "x"),
           "a?:list<element:struct<x:list<element:int32/3/2>>>");
}

static void avro_and_thrift_name_a_tuple_of_one(void **state)
{
    expect(GROUP(OPT, "a", 1, AS_LIST) GROUP(REP, "array", 1, "") INT(REQ, "x"),
           "a?:list<element:struct<x:int32/2/1>>");
    expect(GROUP(OPT, "a", 1, AS_LIST) GROUP(REP, "a_tuple", 1, "") INT(REQ, "x"),
           "a?:list<element:struct<x:int32/2/1>>");
    expect(GROUP(OPT, "a", 1, AS_LIST) GROUP(REP, "b_tuple", 1, "") INT(REQ, "x"),
           "a?:list<element:int32/2/1>");
}

static void a_bare_repeated_field_is_a_required_list(void **state)
{
    expect(INT(REP, "a"), "a:list<element:int32/1/1>");
    expect(GROUP(REP, "a", 1, "") INT(OPT, "x"), "a:list<element:struct<x?:int32/2/1>>");
    expect(GROUP(REP, "a", 1, AS_LIST) INT(REP, "x"), "a:list<element:list<element:int32/2/2>>");
}

static void a_map_goes_by_position(void **state)
{
    expect(GROUP(OPT, "m", 1, AS_MAP) GROUP(REP, "map", 2, AS_KEY_VALUE) BINARY(REQ, "str")
               INT(OPT, "num"),
           "m?:map<key:binary/2/1 value?:int32/3/1>");
    expect(GROUP(REQ, "m", 1, AS_KEY_VALUE) GROUP(REP, "map", 2, "") INT(OPT, "value")
               INT(REQ, "key"),
           "m:map<key?:int32/2/1 value:int32/1/1>");
    expect(GROUP(REQ, "m", 1, "10:{2:{}}") GROUP(REP, "key_value", 1, "") INT(REQ, "key"),
           "m:map<key:int32/1/1>");
    expect(GROUP(REP, "m", 2, AS_KEY_VALUE) INT(REQ, "k") INT(OPT, "v"),
           "m:map<key:int32/1/1 value?:int32/2/1>");
}

static void an_annotation_that_does_not_fit_loses_no_field(void **state)
{
    expect(GROUP(OPT, "a", 1, AS_LIST) INT(OPT, "x"), "a?:struct<x?:int32/2/0>");
    expect(GROUP(REQ, "m", 1, AS_MAP) GROUP(REP, "kv", 3, AS_KEY_VALUE) INT(REQ, "k") INT(REQ, "v")
               INT(REQ, "w"),
           "m:list<element:struct<k:int32/1/1 v:int32/1/1 w:int32/1/1>>");
    expect(GROUP(REQ, "v", 2, AS_VARIANT) BINARY(REQ, "metadata") BINARY(REQ, "other"),
           "v:struct<metadata:binary/0/0 other:binary/0/0>");
    expect(GROUP(REQ, "f", 1, "10:{19:{}}") BINARY(OPT, "uri"), "f:struct<uri?:binary/1/0>");
}

static void a_variant_keeps_its_children_as_stored(void **state)
{
    expect(GROUP(OPT, "v", 3, AS_VARIANT) BINARY(OPT, "value") BINARY(REQ, "metadata")
               INT(OPT, "typed_value"),
           "v?:variant<value?:binary/2/0 metadata:binary/1/0 typed_value?:int32/2/0>");
}

static void a_group_is_what_has_children_or_no_type(void **state)
{
    expect("{1:1 3:1 4:'leaf' 5:0}", "leaf?:int32/1/0");
    expect("{1:6 3:0 4:'g' 5:1}" INT(REQ, "x"), "g:struct<x:int32/0/0>");
    expect("{3:1 4:'empty'}", "empty?:struct<>");
}

static void the_root_adds_no_level_and_leaves_are_numbered_in_order(void **state)
{
    pq_error err;
    PQ_AUTO pq_footer *footer = NULL;
    assert_ok(sketch_schema(GROUP(REP, "root", 3, "") INT(REQ, "a") GROUP(REQ, "none", 0, "")
                                GROUP(OPT, "s.t", 2, "") INT(REQ, "b") INT(REP, "c"),
                            &footer, &err));
    const pq_schema *schema = &footer->schema;
    assert_int_equal(schema->root.leaf_count, 3);
    assert_int_equal(schema->leaves[0]->def + schema->leaves[0]->rep, 0);
    assert_int_equal(schema->root.children[2].first_leaf, 1);
    assert_int_equal(schema->root.children[2].leaf_count, 2);

    PQ_AUTO_BUFFER pq_buffer paths = {0};
    pq_field_path(schema->leaves[1], &paths);
    pq_buffer_add_byte(&paths, ' ');
    pq_field_tree_path(schema->leaves[2], &paths);
    assert_string_equal(pq_buffer_text(&paths), "s.t.b s%2Et.c.element");
}

static pq_status nest(const char *level, size_t count, pq_footer **out, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer elements = {0};
    pq_buffer_add_text(&elements, ROOT(1));
    while (count--)
        pq_buffer_add_text(&elements, level);
    pq_buffer_add_text(&elements, INT(OPT, "x"));
    return sketch_schema(pq_buffer_text(&elements), out, err);
}

static void fields_nest_a_hundred_deep_and_no_more(void **state)
{
    pq_error err;
    const char *levels[] = {GROUP(OPT, "s", 1, ""),
                            GROUP(OPT, "a", 1, AS_LIST) GROUP(REP, "list", 1, "")};
    for (size_t i = 0; i < PQ_COUNT(levels); i++) {
        PQ_AUTO pq_footer *footer = NULL;
        assert_fails(nest(levels[i], 100, &footer, &err), PQ_LIMIT, "limit of 100");
        assert_fails(nest(levels[i], 20000, &footer, &err), PQ_LIMIT, "limit of 100");
        assert_ok(nest(levels[i], 99, &footer, &err));
        assert_int_equal(footer->schema.leaves[0]->def, 99 * (i + 1) + 1);
    }
}

static void a_schema_that_is_no_tree_is_refused(void **state)
{
    const char *cases[][2] = {
        {"", "no root"},
        {ROOT(2) INT(REQ, "a"), "ends after 1 of the 2 fields"},
        {ROOT(1) INT(REQ, "a") INT(REQ, "b"), "its root holds only 1"},
        {ROOT(1) GROUP(REQ, "g", -3, ""), "field g of the schema: it has -3 children"},
        {ROOT(1) "{1:1 3:0}", "no name"},
        {ROOT(1) INT("3", "a"), "repetition"},
        {ROOT(1) "{1:-7 3:0 4:'a'}", "physical type"},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        pq_error err;
        pq_footer *footer;
        assert_fails(sketch_schema(cases[i][0], &footer, &err), PQ_CORRUPT, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_has_three_levels_under_any_names),
        cmocka_unit_test(a_repeated_leaf_or_wide_group_is_the_element),
        cmocka_unit_test(a_repeated_group_of_one_repeated_field_is_the_element),
        cmocka_unit_test(avro_and_thrift_name_a_tuple_of_one),
        cmocka_unit_test(a_bare_repeated_field_is_a_required_list),
        cmocka_unit_test(a_map_goes_by_position),
        cmocka_unit_test(an_annotation_that_does_not_fit_loses_no_field),
        cmocka_unit_test(a_variant_keeps_its_children_as_stored),
        cmocka_unit_test(a_group_is_what_has_children_or_no_type),
        cmocka_unit_test(the_root_adds_no_level_and_leaves_are_numbered_in_order),
        cmocka_unit_test(fields_nest_a_hundred_deep_and_no_more),
        cmocka_unit_test(a_schema_that_is_no_tree_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
