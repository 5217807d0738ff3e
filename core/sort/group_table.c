/* The columns of a group's result. */
#include "parquet/names.h"
#include "query/reach.h"
#include "sort/grouping.h"
#include "table/widen.h"

/* A sum has room for ten more digits than its terms, or as many as a decimal can have. */
enum { SPARE_DIGITS = 10, WIDEST_SUM_DIGITS = 76, WIDEST_SUM_BYTES = 32 };

static pq_type sum_type(const pq_type *terms)
{
    if (pq_type_is_float(terms))
        return pq_double_type();
    bool is_decimal = terms->kind == PQ_KIND_DECIMAL;
    pq_type type = pq_decimal_type(PQ_WIDEST_DECIMAL, is_decimal ? terms->scale : 0);
    if (pq_type_is_int128(terms) ||
        (is_decimal && terms->precision + SPARE_DIGITS > PQ_WIDEST_DECIMAL)) {
        type.precision = WIDEST_SUM_DIGITS;
        type.width = WIDEST_SUM_BYTES;
    }
    return type;
}

static pq_field computed(pq_type type, bool nullable)
{
    return (pq_field){.shape = PQ_SHAPE_LEAF, .type = type, .nullable = nullable, .leaf_count = 1};
}

static pq_field field_of(pq_aggregate_kind kind, const pq_field *input)
{
    if (pq_aggregate_is_bound(kind)) {
        pq_field bound = *input;
        bound.nullable = true;
        return bound;
    }
    if (kind == PQ_DISTINCT)
        return computed(pq_integer_type(PQ_KIND_INT, 64), false);
    const pq_type *terms = input->mixed ? input->merged_type : &input->type;
    return computed(kind == PQ_SUM ? sum_type(terms) : pq_double_type(), true);
}

/* A key may have the name of what is computed, as `count` has after an earlier group/. */
static pq_bytes unique_label(const pq_view_heading *headings, size_t count, pq_buffer *wanted,
                             pq_arena *arena)
{
    for (size_t i = 0; i < count; i++) {
        if (pq_bytes_equal(headings[i].label, pq_buffer_bytes(wanted))) {
            pq_buffer_add_byte(wanted, '_');
            return unique_label(headings, count, wanted, arena);
        }
    }
    return pq_arena_keep(arena, pq_buffer_bytes(wanted));
}

static void copy_meanings(pq_field *field, const pq_field *from, pq_arena *arena)
{
    pq_meaning *meaning = pq_arena_alloc(arena, 1, sizeof *meaning);
    *meaning = *pq_meaning_of(from);
    meaning->pandas = (pq_pandas_column){0};
    field->meaning = meaning;
    for (uint32_t i = 0; i < field->child_count; i++)
        copy_meanings(&field->children[i], &from->children[i], arena);
}

pq_status pq_group_table_new(const pq_grouping *grouping, const pq_view *view, pq_table **out,
                             pq_error *err)
{
    const pq_stage *stage = &grouping->own.stage;
    PQ_AUTO pq_view *inputs = pq_view_columns(view, stage->fields, stage->field_count);
    pq_view_shape shape = *pq_view_shape_of(inputs);
    __attribute__((cleanup(pq_out_schema_free))) pq_out_schema schema = {0};
    pq_arena *arena = &schema.arena;
    size_t keys = grouping->key_count, count = keys + 1 + grouping->aggregate_count;
    pq_view_heading *headings = pq_arena_alloc(arena, count, sizeof *headings);
    pq_field *fields = pq_arena_alloc(arena, count, sizeof *fields);
    const pq_field **origins = (const pq_field **)pq_arena_alloc(arena, count, sizeof(pq_field *));

    for (size_t i = 0; i < count; i++) {
        const pq_aggregate *aggregate = i > keys ? &grouping->aggregates[i - keys - 1] : NULL;
        const pq_view_heading *input = &shape.columns[aggregate ? aggregate->field : i];
        PQ_AUTO_BUFFER pq_buffer label = {0};
        pq_buffer_room(&label, 0);
        if (i == keys) {
            fields[i] = field_of(PQ_DISTINCT, NULL);
            pq_buffer_add_text(&label, "count");
        } else {
            fields[i] = aggregate ? field_of(aggregate->kind, input->field) : *input->field;
            pq_buffer_add(&label, input->label.data, input->label.size);
            if (aggregate)
                pq_buffer_printf(&label, "_%s", pq_aggregate_word(aggregate->kind));
            bool is_copied = !aggregate || pq_aggregate_is_bound(aggregate->kind);
            origins[i] = is_copied ? pq_field_keep(input->field, arena) : NULL;
        }
        headings[i] = (pq_view_heading){&fields[i], unique_label(headings, i, &label, arena)};
    }

    shape.columns = headings;
    shape.column_count = count;
    PQ_TRY(pq_fold_schema_build(&shape, &schema, err));
    pq_field *root =
        memcpy(pq_arena_alloc(arena, 1, sizeof *root), &schema.schema.root, sizeof *root);
    for (size_t i = 0; i < count; i++) {
        root->children[i].parent = root;
        copy_meanings(&root->children[i], &fields[i], arena);
    }
    pq_names_assign(root->children, count, arena);

    PQ_AUTO_BUFFER pq_buffer identity = {0};
    pq_view_key(view, "group:", &identity);
    pq_buffer_add_text(&identity, stage->text);
    *out = pq_table_of_columns(shape.table, root, origins, arena,
                               pq_version_of(pq_buffer_bytes(&identity)));
    return PQ_OK;
}
