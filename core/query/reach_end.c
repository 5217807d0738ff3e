/* The fields and inputs of a binding from where its way ends. */
#include "query/reach_binder.h"
#include "table/unite.h"

void pq_binder_add_list(pq_binder *b, uint8_t def, uint8_t rep)
{
    pq_field_assign(
        b->end,
        (pq_field){.shape = PQ_SHAPE_LIST, .nullable = def > b->plan->def, .def = def, .rep = rep});
    b->end = pq_field_add_children(b->end, 1, b->arena);
}

/* Copies a field but for its children, of which it is to have `children`. */
static pq_field *copy_node(pq_binder *b, const pq_field *from, uint32_t children, pq_field *out)
{
    pq_field_assign(out, *from);
    out->rep = (uint8_t)(from->rep - b->plan->lookup_count);
    if (from->shape == PQ_SHAPE_LEAF)
        b->inputs[b->plan->input_count++] = *pq_binder_origin(b, from);
    return pq_field_add_children(out, children, b->arena);
}

static void copy_whole(pq_binder *b, const pq_field *from, pq_field *out)
{
    pq_field *children = copy_node(b, from, from->child_count, out);
    for (uint32_t i = 0; i < from->child_count; i++)
        copy_whole(b, &from->children[i], pq_field_named_as(&from->children[i], &children[i]));
}

void pq_binder_end_as_copy(pq_binder *b, const pq_field *bound)
{
    copy_whole(b, bound, b->end);
    b->superset = bound->shape == PQ_SHAPE_LEAF ? pq_binder_origin(b, bound) : NULL;
}

static void copy_shredded(pq_binder *b, const pq_field *group, size_t step, pq_field *out);

/* Copies what a typed_value may hold of the members from `step` on. False if that is nothing. */
static bool copy_typed(pq_binder *b, const pq_field *typed, size_t step, pq_field *out)
{
    if (typed->shape == PQ_SHAPE_LIST) {
        copy_shredded(b, typed->children, step, copy_node(b, typed, 1, out));
        return true;
    }
    if (step == b->way.member_count) {
        /* The other types are tested by their text, which is not in their stored order. */
        pq_kind kind = typed->type.kind;
        if (typed->shape == PQ_SHAPE_LEAF &&
            (kind == PQ_KIND_STRING || kind == PQ_KIND_INT || kind == PQ_KIND_BOOLEAN))
            b->superset = pq_binder_origin(b, typed);
        copy_whole(b, typed, out);
        return true;
    }
    uint32_t index = pq_field_index(typed, b->way.members[step]);
    if (index == typed->child_count)
        return false;
    const pq_field *member = &typed->children[index];
    copy_shredded(b, member, step + 1, pq_field_named_as(member, copy_node(b, typed, 1, out)));
    return true;
}

/* Copies a Variant, or a `value` and `typed_value` within one, without the other members. */
static void copy_shredded(pq_binder *b, const pq_field *group, size_t step, pq_field *out)
{
    bool has_value = pq_field_index(group, pq_bytes_of("value")) < group->child_count;
    pq_field *next = copy_node(b, group, group->child_count, out);
    for (uint32_t i = 0; i < group->child_count; i++) {
        const pq_field *child = &group->children[i];
        bool is_typed = pq_bytes_is(child->name, "typed_value");
        if (pq_bytes_is(child->name, "value") && child->shape == PQ_SHAPE_LEAF)
            b->strays[b->stray_count++] = *pq_binder_origin(b, child);
        pq_field_named_as(child, next);
        if (is_typed && copy_typed(b, child, step, next))
            next++;
        else if (!is_typed || !has_value) /* without either, it would seem damaged */
            copy_whole(b, child, next++);
    }
    out->child_count = (uint32_t)(next - out->children);
}

static void end_as_leaf(pq_field *field, pq_type type, unsigned def, unsigned rep)
{
    pq_field_assign(field, (pq_field){.shape = PQ_SHAPE_LEAF,
                                      .type = type,
                                      .nullable = true,
                                      .def = (uint8_t)def,
                                      .rep = (uint8_t)rep});
}

static void end_as_items(pq_binder *b)
{
    const pq_type types[PQ_ITEM_LEAVES] = {
        [PQ_ITEM_STRING] = pq_text_type,
        [PQ_ITEM_INTEGER] = pq_plain_type(PQ_FIXED_LEN_BYTE_ARRAY, PQ_KIND_INT128, 16),
        [PQ_ITEM_DOUBLE] = pq_plain_type(PQ_DOUBLE, PQ_KIND_DOUBLE, 8),
        [PQ_ITEM_BOOLEAN] = pq_plain_type(PQ_BOOLEAN, PQ_KIND_BOOLEAN, 1),
        [PQ_ITEM_JSON] = pq_json_value_type,
    };
    unsigned def = b->plan->def + 2U, rep = b->plan->rep + 1U;
    pq_binder_add_list(b, b->plan->def, b->plan->rep);
    pq_field_assign(b->end, (pq_field){.shape = PQ_SHAPE_STRUCT,
                                       .nullable = true,
                                       .def = (uint8_t)def,
                                       .rep = (uint8_t)rep});
    pq_field *leaves = pq_field_add_children(b->end, PQ_ITEM_LEAVES, b->arena);
    for (size_t i = 0; i < PQ_ITEM_LEAVES; i++)
        end_as_leaf(&leaves[i], types[i], def + 1, rep);
}

void pq_binder_end_in_document(pq_binder *b, const pq_field *bound, pq_reach_use use)
{
    static const pq_json_ending endings[] = {[PQ_TO_SHOW] = PQ_JSON_WHOLE,
                                             [PQ_TO_TEST_NULL] = PQ_JSON_WHOLE,
                                             [PQ_TO_COMPARE] = PQ_JSON_ELEMENTS,
                                             [PQ_TO_TEST_TEXT] = PQ_JSON_ELEMENTS,
                                             [PQ_TO_TEST_HAS] = PQ_JSON_CONTENTS};
    pq_reach_plan *plan = b->plan;
    pq_field *document = pq_field_named_as(bound, pq_arena_alloc(b->arena, 1, sizeof *document));
    copy_shredded(b, bound, 0, document);
    pq_field_number_leaves(document, 0);
    plan->document = document;
    plan->path = (pq_json_path){b->way.members, b->way.member_count, endings[use]};
    if (use == PQ_TO_TEST_HAS && b->list)
        plan->path.ending = PQ_JSON_KEYS; /* as when an array is on the way */
    plan->numbers_are_strings = use == PQ_TO_TEST_TEXT;
    plan->finish = use == PQ_TO_SHOW ? PQ_FINISH_AS_JSON : PQ_FINISH_AS_ITEMS;
    if (use == PQ_TO_SHOW)
        end_as_leaf(b->end, pq_json_value_type, plan->def + 1U, plan->rep);
    else
        end_as_items(b);
}

/* Any leaf of the innermost list that the file has says how many nulls there are. */
void pq_binder_end_as_nulls(pq_binder *b)
{
    pq_reach_plan *plan = b->plan;
    plan->input_count = plan->lookup_count = b->lookups_before_list;
    if (!b->list) {
        pq_field_assign(b->end, (pq_field){.shape = PQ_SHAPE_ABSENT, .nullable = true, .def = 1});
        return;
    }
    b->inputs[plan->input_count++] = *pq_binder_origin(b, b->list);
    plan->finish = PQ_FINISH_AS_NULLS;
    end_as_leaf(b->end, pq_plain_type(PQ_INT32, PQ_KIND_NULL, 4), plan->def + 1U, plan->rep);
}
