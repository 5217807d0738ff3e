/* Which field of a nested column a test is put to. */
#include "query/predicate.h"
#include "query/reach.h"

static const pq_field *plain_leaf(const pq_field *field)
{
    const pq_field *leaf = field->shape == PQ_SHAPE_LEAF ? field : NULL;
    for (size_t i = 0; !leaf && field->shape == PQ_SHAPE_STRUCT && i < field->child_count; i++)
        leaf = plain_leaf(&field->children[i]);
    return leaf;
}

const pq_field *pq_field_telling_leaf(const pq_field *field)
{
    const pq_field *leaf = plain_leaf(field);
    for (size_t i = 0; !leaf && i < field->child_count; i++)
        leaf = pq_field_telling_leaf(&field->children[i]);
    return leaf;
}

/* has takes any text for JSON, unless it lies in a list, which is then what is asked. */
bool pq_predicate_tests_json(const pq_predicate *predicate)
{
    const pq_field *column = predicate->column, *end = pq_field_end(column);
    if (end->shape != PQ_SHAPE_LEAF)
        return (pq_predicate_tests_null(predicate) ? end : pq_field_within_lists(end))->shape ==
               PQ_SHAPE_VARIANT;
    return end->type.is_member || (predicate->op == PQ_HAS && pq_type_is_text(&end->type) &&
                                   (end == column || end->type.kind == PQ_KIND_JSON));
}

/* The name by which a query reaches `leaf`, which lies beneath `end`. */
static void add_name(const pq_predicate *predicate, const pq_field *end, const pq_field *leaf,
                     pq_buffer *out)
{
    if (leaf == end) {
        pq_buffer_add_text(out, predicate->name);
        return;
    }
    add_name(predicate, end, leaf->parent, out);
    if (leaf->parent->shape != PQ_SHAPE_LIST)
        pq_buffer_printf(out, ".%s", leaf->tree_name);
}

static pq_status refuse_shape(const pq_predicate *predicate, const pq_field *end,
                              const pq_field *field, pq_error *err)
{
    const char *name = predicate->name, *holds = field == end ? "is" : "is a list that holds";
    if (field->shape == PQ_SHAPE_MAP)
        return pq_fail(err, PQ_INVALID,
                       "%s %s a map; test what is under a key with %s.KEY=VALUE, or ask for a key "
                       "with %s:has:KEY",
                       name, holds, name, name);
    if (field->shape == PQ_SHAPE_VARIANT)
        return pq_fail(err, PQ_INVALID, "%s %s a Variant here, but not in every file", name, holds);
    const pq_field *leaf = pq_field_telling_leaf(field);
    if (!leaf)
        return pq_fail(err, PQ_INVALID, "%s %s a struct with no fields, which cannot be tested",
                       name, holds);
    PQ_AUTO_BUFFER pq_buffer example = {0};
    add_name(predicate, end, leaf, &example);
    return pq_fail(err, PQ_INVALID, "%s %s a struct; test one of its fields, such as %s", name,
                   holds, pq_buffer_text(&example));
}

pq_status pq_predicate_find_tested(const pq_predicate *predicate, const pq_field *end,
                                   const pq_field **out, pq_error *err)
{
    const pq_field *field = pq_field_within_lists(end);
    *out = end;
    if (pq_predicate_tests_null(predicate))
        return pq_field_telling_leaf(end) ? PQ_OK : refuse_shape(predicate, end, end, err);
    if (field->shape == PQ_SHAPE_MAP && predicate->op == PQ_HAS)
        field = field->children;
    if (field->shape != PQ_SHAPE_LEAF)
        return refuse_shape(predicate, end, field, err);
    *out = field;
    if (predicate->op != PQ_HAS || field->rep || pq_field_is_null_type(field))
        return PQ_OK;

    PQ_AUTO_BUFFER pq_buffer type = {0};
    pq_field_describe(field, &type);
    return pq_fail(err, PQ_INVALID,
                   "%s is %s, and has takes a list, a map, a Variant or JSON text; use eq or "
                   "contains",
                   predicate->name, pq_buffer_text(&type));
}
