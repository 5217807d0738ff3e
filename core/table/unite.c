#include "table/unite.h"

#include "parquet/names.h"
#include "parquet/way.h"
#include "table/extent.h"
#include "table/widen.h"

static bool is_void(const pq_field *field)
{
    return field->is_void || pq_field_is_null_type(field);
}

/* A name with no suffix is the first of its kind among its siblings. */
static bool is_plainly_same(const pq_field *a, const pq_field *b)
{
    return pq_bytes_equal(a->name, b->name) && !strchr(a->tree_name, '~') &&
           !strchr(b->tree_name, '~');
}

typedef bool name_test(pq_bytes a, pq_bytes b);

/* Among the children before this one. */
static size_t count_namesakes(const pq_field *field, uint32_t index, name_test *same)
{
    size_t count = 0;
    for (uint32_t i = 0; i < index; i++)
        count += same(field->children[i].name, field->children[index].name);
    return count;
}

/* The nth child of `other` that has the name of the nth such child of `field`. */
static const pq_field *namesake(const pq_field *field, uint32_t index, const pq_field *other,
                                name_test *same)
{
    pq_bytes name = field->children[index].name;
    size_t earlier = SIZE_MAX; /* not counted until there is a match */
    for (uint32_t i = 0; i < other->child_count; i++) {
        if (other->children[i].name.size != name.size || !same(other->children[i].name, name))
            continue;
        if (earlier == SIZE_MAX)
            earlier = count_namesakes(field, index, same);
        if (earlier-- == 0)
            return &other->children[i];
    }
    return NULL;
}

const pq_field *pq_field_counterpart(const pq_field *field, uint32_t index, const pq_field *other)
{
    bool has_place = index < other->child_count;
    if (pq_field_repeats(field))
        return has_place ? &other->children[index] : NULL;

    /* Files mostly agree: this keeps a thousand columns from costing a million comparisons each. */
    const pq_field *child = &field->children[index];
    if (has_place && is_plainly_same(child, &other->children[index]))
        return &other->children[index];

    const pq_field *exact = namesake(field, index, other, pq_bytes_equal);
    return exact || child->keeps_case ? exact
                                      : namesake(field, index, other, pq_names_equal_but_for_case);
}

const pq_field *pq_field_find(const pq_field *field, const pq_field *root)
{
    if (!field->parent)
        return root;
    if (field->way) {
        bool is_wrapper = field->child_count && field->children->way == field->way;
        return is_wrapper || field->way->member_count ? NULL : pq_field_find(field->way->end, root);
    }
    const pq_field *parent = pq_field_find(field->parent, root);
    if (!parent || parent->shape != field->parent->shape)
        return NULL;
    return pq_field_counterpart(field->parent, (uint32_t)(field - field->parent->children), parent);
}

bool pq_fields_alike(const pq_field *a, const pq_field *b)
{
    if (a->shape != b->shape || a->child_count != b->child_count ||
        (a->shape == PQ_SHAPE_LEAF && !pq_type_equal(&a->type, &b->type)))
        return false;
    for (uint32_t i = 0; i < a->child_count; i++) {
        const pq_field *x = &a->children[i], *y = &b->children[i];
        if (!pq_bytes_equal(x->name, y->name) || x->nullable != y->nullable ||
            !pq_fields_alike(x, y))
            return false;
    }
    return true;
}

uint32_t pq_field_index(const pq_field *parent, pq_bytes name)
{
    uint32_t index = 0;
    while (index < parent->child_count && !pq_bytes_equal(parent->children[index].name, name))
        index++;
    return index;
}

bool pq_structs_overlap(const pq_field *a, const pq_field *b)
{
    for (uint32_t i = 0; i < a->child_count; i++)
        if (pq_field_counterpart(a, i, b))
            return true;
    return false;
}

pq_field pq_union_start(const pq_field *field)
{
    pq_field copy = *field;
    copy.meaning = NULL;
    copy.children = pq_alloc(field->child_count, sizeof *copy.children);
    for (uint32_t i = 0; i < field->child_count; i++)
        copy.children[i] = pq_union_start(&field->children[i]);
    return copy;
}

void pq_union_append(pq_field *merged, const pq_field *child)
{
    merged->children = pq_realloc(merged->children, merged->child_count + 1, sizeof *child);
    merged->children[merged->child_count++] = pq_union_start(child);
}

static void unite_leaves(pq_field *merged, const pq_field *other)
{
    bool is_stored_alike =
        pq_field_is_duration_as_time(merged) == pq_field_is_duration_as_time(other);
    pq_type united;
    if (!pq_type_unite(&merged->type, &other->type, &united)) {
        merged->mixed = true;
    } else if (!merged->mixed && !pq_type_equal(&united, &merged->type)) {
        merged->type = united;
        merged->element = pq_type_equal(&united, &other->type) ? other->element : NULL;
    }
    if (!is_stored_alike)
        merged->element = NULL;
}

static void unite_children(pq_field *merged, const pq_field *other)
{
    PQ_AUTO_FREE bool *matched = pq_alloc(other->child_count, sizeof *matched);
    for (uint32_t i = 0; i < merged->child_count; i++) {
        const pq_field *counterpart = pq_field_counterpart(merged, i, other);
        if (counterpart) {
            merged->children[i].case_varies |=
                !pq_bytes_equal(merged->children[i].name, counterpart->name);
            pq_union_add(&merged->children[i], counterpart);
            matched[counterpart - other->children] = true;
        } else {
            merged->children[i].nullable = true;
        }
    }
    for (uint32_t i = 0; i < other->child_count; i++) {
        if (matched[i])
            continue;
        pq_union_append(merged, &other->children[i]);
        merged->children[merged->child_count - 1].nullable = true;
    }
}

void pq_union_free(pq_field *merged)
{
    for (uint32_t i = 0; i < merged->child_count; i++)
        pq_union_free(&merged->children[i]);
    free(merged->children);
}

/* The name stays as the first file spells it. */
static void replace(pq_field *merged, const pq_field *other)
{
    pq_field before = *merged;
    free(merged->children);
    *merged = pq_union_start(other);
    merged->name = before.name;
    merged->tree_name = before.tree_name;
    merged->nullable = before.nullable;
    merged->case_varies = before.case_varies;
}

void pq_union_add(pq_field *merged, const pq_field *other)
{
    merged->nullable |=
        other->nullable || pq_field_is_null_type(other) || pq_field_is_null_type(merged);
    if (pq_field_is_null_type(other) || (other->is_void && !pq_field_is_null_type(merged)))
        return;
    if (is_void(merged)) {
        replace(merged, other);
    } else if (merged->shape != other->shape) {
        merged->mixed = true;
    } else if (merged->shape == PQ_SHAPE_LEAF) {
        unite_leaves(merged, other);
    } else if (merged->shape == PQ_SHAPE_VARIANT) {
        /* Those that are shredded differently are each read by their own file's layout. */
        merged->mixed |= !pq_fields_alike(merged, other);
    } else {
        unite_children(merged, other);
    }
}

static void finish(pq_field *field, uint32_t *leaves, pq_arena *arena)
{
    PQ_AUTO_FREE pq_field *merged = field->children;
    field->children = pq_arena_alloc(arena, field->child_count, sizeof *merged);
    memcpy(field->children, merged, field->child_count * sizeof *merged);
    pq_names_assign(field->children, field->child_count, arena);

    field->first_leaf = *leaves;
    *leaves += field->shape == PQ_SHAPE_LEAF;
    for (pq_field *child = field->children; child < field->children + field->child_count; child++) {
        child->parent = field;
        child->def = (uint8_t)(field->def + pq_field_repeats(field) + child->nullable);
        child->rep = (uint8_t)(field->rep + pq_field_repeats(field));
        finish(child, leaves, arena);
    }
    field->leaf_count = *leaves - field->first_leaf;
}

pq_field *pq_union_finish(pq_field *merged, pq_arena *arena)
{
    pq_field *root = pq_arena_alloc(arena, 1, sizeof *root);
    *root = *merged;
    *merged = (pq_field){0};
    uint32_t leaves = 0;
    finish(root, &leaves, arena);
    return root;
}

static bool can_supply(const pq_field *own, const pq_field *field)
{
    if (!own || own->shape != field->shape)
        return false;
    if (pq_field_is_null_type(own))
        return pq_field_is_null_type(field);
    pq_type merged, both[] = {own->type, field->type};
    return own->shape != PQ_SHAPE_LEAF || field->mixed || pq_types_merge(both, 2, &merged);
}

static pq_meaning meaning_as(const pq_field *own, const pq_field *field)
{
    pq_meaning meaning = *pq_meaning_of(own);
    if (!pq_fields_alike(field, own)) {
        meaning = pq_meaning_retyped(own);
        meaning.zone = field->type.utc ? meaning.zone : (pq_bytes){0};
    }
    if (!pq_bytes_equal(own->name, field->name))
        meaning.pandas.frame_name = (pq_bytes){0};
    return meaning;
}

bool pq_field_add_meaning(pq_field *field, const pq_field *own, const pq_footer *footer,
                          pq_arena *arena)
{
    if (!can_supply(own, field)) {
        field->has_gaps |= !footer || footer->rows;
        return false;
    }
    if (own->is_void || (footer && pq_field_is_void(footer, own)))
        return false;
    pq_meaning more = meaning_as(own, field);
    bool borrows = !field->meaning;
    if (borrows)
        field->meaning = memcpy(pq_arena_alloc(arena, 1, sizeof more), &more, sizeof more);
    else
        pq_meaning_unite((pq_meaning *)field->meaning, &more);
    for (uint32_t i = 0; i < field->child_count; i++)
        borrows |= pq_field_add_meaning(&field->children[i], pq_field_counterpart(field, i, own),
                                        footer, arena);
    return borrows;
}

void pq_field_default_meaning(pq_field *field, const pq_field *own, pq_arena *arena)
{
    if (!can_supply(own, field))
        return;
    if (!field->meaning) {
        pq_meaning more = meaning_as(own, field);
        field->meaning = memcpy(pq_arena_alloc(arena, 1, sizeof more), &more, sizeof more);
    }
    for (uint32_t i = 0; i < field->child_count; i++)
        pq_field_default_meaning(&field->children[i], pq_field_counterpart(field, i, own), arena);
}
