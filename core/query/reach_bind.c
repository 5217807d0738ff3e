/* Following a way through the binding of its base.
 *
 * The result keeps the file's definition levels, so going through lists and structs costs nothing:
 * it only leaves leaves out. A lookup takes one repetition level away from all beneath it. */
#include "query/reach_private.h"
#include "table/unite.h"

typedef struct {
    const pq_table *table;
    const pq_field *field; /* that is being bound */
    pq_way way;
    const pq_field *base_field;
    pq_binding base;
    pq_arena *arena;
    pq_error *err;

    pq_field *end; /* of the result: where the next list, or what the way ends at, is to go */
    pq_reach_plan *plan;
    pq_origin *inputs;  /* the plan's, with room for every leaf of the base */
    pq_lookup *lookups; /* likewise */

    const pq_field *list; /* the base's innermost on the way so far, or NULL */
    size_t lookups_before_list;

    const pq_origin *superset;
    pq_origin *strays;
    size_t stray_count;
} binder;

static const pq_origin *origin_of(const binder *b, const pq_field *field)
{
    return &b->base.origins[field->first_leaf - b->base.field->first_leaf];
}

static bool is_missing(const pq_field *field)
{
    return !field || !field->leaf_count || pq_field_is_null_type(field);
}

static pq_status refuse_shape(const binder *b, const pq_field *step, const pq_field *bound)
{
    PQ_AUTO_BUFFER pq_buffer words = {0};
    pq_field_tree_path(step, &words);
    pq_buffer_add_text(&words, " is of type ");
    pq_field_describe(bound, &words);
    pq_buffer_add_text(&words, " here, so ");
    pq_field_tree_path(b->field, &words);
    return pq_fail(b->err, PQ_INVALID, "%s does not reach into it", pq_buffer_text(&words));
}

static void add_list(binder *b, uint8_t def, uint8_t rep)
{
    pq_field_assign(
        b->end,
        (pq_field){.shape = PQ_SHAPE_LIST, .nullable = def > b->plan->def, .def = def, .rep = rep});
    b->end = pq_field_add_children(b->end, 1, b->arena);
}

static void enter_list(binder *b, const pq_field *list)
{
    pq_reach_plan *plan = b->plan;
    add_list(b, list->def, plan->rep);
    plan->def = (uint8_t)(list->def + 1);
    plan->rep++;
    b->list = list;
    b->lookups_before_list = plan->lookup_count;
}

/* False if the map cannot have the key, which in a dataset may be of another file's type. */
static bool add_lookup(binder *b, const pq_field *map, pq_bytes text)
{
    const pq_field *key = map->children;
    if (is_missing(key) || key->shape != PQ_SHAPE_LEAF)
        return false;
    const pq_origin *origin = origin_of(b, key);
    pq_lookup lookup = {.def = map->def, .rep = b->plan->rep};
    pq_error other_type;
    if (pq_map_key_parse(b->table, &key->type, origin->stored, text, b->arena, &lookup.key,
                         &other_type) != PQ_OK)
        return false;
    b->lookups[b->plan->lookup_count++] = lookup;
    b->inputs[b->plan->input_count++] = *origin;
    return true;
}

/* Gives the base's field for one of the table's on the way, or NULL if the file lacks it. */
static pq_status follow(binder *b, const pq_field *step, const pq_field **out)
{
    *out = b->base.field;
    if (step == b->base_field)
        return PQ_OK;
    const pq_field *parent = step->parent, *bound;
    PQ_TRY(follow(b, parent, &bound));
    *out = NULL;
    if (is_missing(bound))
        return PQ_OK;
    if (bound->shape != parent->shape)
        return refuse_shape(b, parent, bound);
    const pq_way_key *key = pq_way_key_in(&b->way, parent);
    if (key && !add_lookup(b, bound, key->text))
        return PQ_OK;
    if (!key && pq_field_repeats(parent))
        enter_list(b, bound);
    *out = pq_field_counterpart(parent, (uint32_t)(step - parent->children), bound);
    return PQ_OK;
}

/* Copies a field but for its children, of which it is to have `children`. */
static pq_field *copy_node(binder *b, const pq_field *from, uint32_t children, pq_field *out)
{
    pq_field_assign(out, *from);
    out->rep = (uint8_t)(from->rep - b->plan->lookup_count);
    if (from->shape == PQ_SHAPE_LEAF)
        b->inputs[b->plan->input_count++] = *origin_of(b, from);
    return pq_field_add_children(out, children, b->arena);
}

static pq_field *named_as(const pq_field *from, pq_field *field)
{
    field->name = from->name;
    field->tree_name = from->tree_name;
    return field;
}

static void copy_whole(binder *b, const pq_field *from, pq_field *out)
{
    pq_field *children = copy_node(b, from, from->child_count, out);
    for (uint32_t i = 0; i < from->child_count; i++)
        copy_whole(b, &from->children[i], named_as(&from->children[i], &children[i]));
}

static void copy_shredded(binder *b, const pq_field *group, size_t step, pq_field *out);

/* Copies what a typed_value may hold of the members from `step` on. False if that is nothing. */
static bool copy_typed(binder *b, const pq_field *typed, size_t step, pq_field *out)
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
            b->superset = origin_of(b, typed);
        copy_whole(b, typed, out);
        return true;
    }
    uint32_t index = pq_field_index(typed, b->way.members[step]);
    if (index == typed->child_count)
        return false;
    const pq_field *member = &typed->children[index];
    copy_shredded(b, member, step + 1, named_as(member, copy_node(b, typed, 1, out)));
    return true;
}

/* Copies a Variant, or a `value` and `typed_value` within one, without the other members. */
static void copy_shredded(binder *b, const pq_field *group, size_t step, pq_field *out)
{
    bool has_value = pq_field_index(group, pq_bytes_of("value")) < group->child_count;
    pq_field *next = copy_node(b, group, group->child_count, out);
    for (uint32_t i = 0; i < group->child_count; i++) {
        const pq_field *child = &group->children[i];
        bool is_typed = pq_bytes_is(child->name, "typed_value");
        if (pq_bytes_is(child->name, "value") && child->shape == PQ_SHAPE_LEAF)
            b->strays[b->stray_count++] = *origin_of(b, child);
        named_as(child, next);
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

static void end_as_items(binder *b)
{
    const pq_type types[PQ_ITEM_LEAVES] = {
        [PQ_ITEM_STRING] = pq_text_type,
        [PQ_ITEM_INTEGER] = pq_plain_type(PQ_FIXED_LEN_BYTE_ARRAY, PQ_KIND_INT128, 16),
        [PQ_ITEM_DOUBLE] = pq_plain_type(PQ_DOUBLE, PQ_KIND_DOUBLE, 8),
        [PQ_ITEM_BOOLEAN] = pq_plain_type(PQ_BOOLEAN, PQ_KIND_BOOLEAN, 1),
        [PQ_ITEM_JSON] = pq_json_value_type,
    };
    unsigned def = b->plan->def + 2U, rep = b->plan->rep + 1U;
    add_list(b, b->plan->def, b->plan->rep);
    pq_field_assign(b->end, (pq_field){.shape = PQ_SHAPE_STRUCT,
                                       .nullable = true,
                                       .def = (uint8_t)def,
                                       .rep = (uint8_t)rep});
    pq_field *leaves = pq_field_add_children(b->end, PQ_ITEM_LEAVES, b->arena);
    for (size_t i = 0; i < PQ_ITEM_LEAVES; i++)
        end_as_leaf(&leaves[i], types[i], def + 1, rep);
}

static void end_in_document(binder *b, const pq_field *bound, pq_reach_use use)
{
    static const pq_json_ending endings[] = {[PQ_TO_SHOW] = PQ_JSON_WHOLE,
                                             [PQ_TO_TEST_NULL] = PQ_JSON_WHOLE,
                                             [PQ_TO_COMPARE] = PQ_JSON_ELEMENTS,
                                             [PQ_TO_TEST_TEXT] = PQ_JSON_ELEMENTS,
                                             [PQ_TO_TEST_HAS] = PQ_JSON_CONTENTS};
    pq_reach_plan *plan = b->plan;
    pq_field *document = named_as(bound, pq_arena_alloc(b->arena, 1, sizeof *document));
    copy_shredded(b, bound, 0, document);
    pq_field_number_leaves(document, 0);
    plan->document = document;
    plan->path = (pq_json_path){b->way.members, b->way.member_count, endings[use]};
    plan->numbers_are_strings = use == PQ_TO_TEST_TEXT;
    plan->finish = use == PQ_TO_SHOW ? PQ_FINISH_AS_JSON : PQ_FINISH_AS_ITEMS;
    if (use == PQ_TO_SHOW)
        end_as_leaf(b->end, pq_json_value_type, plan->def + 1U, plan->rep);
    else
        end_as_items(b);
}

/* Any leaf of the innermost list that the file has says how many nulls there are. */
static void end_as_nulls(binder *b)
{
    pq_reach_plan *plan = b->plan;
    plan->input_count = plan->lookup_count = b->lookups_before_list;
    if (!b->list) {
        pq_field_assign(b->end, (pq_field){.shape = PQ_SHAPE_ABSENT, .nullable = true, .def = 1});
        return;
    }
    b->inputs[plan->input_count++] = *origin_of(b, b->list);
    plan->finish = PQ_FINISH_AS_NULLS;
    end_as_leaf(b->end, pq_plain_type(PQ_INT32, PQ_KIND_NULL, 4), plan->def + 1U, plan->rep);
}

/* Whether a test takes its values as JSON's. A table has members as columns after group/. */
static bool is_dynamic(const pq_field *field)
{
    return field->shape == PQ_SHAPE_VARIANT || field->type.is_member;
}

static pq_status end_way(binder *b, const pq_field *bound, pq_reach_use use)
{
    bool is_variant = bound && bound->shape == PQ_SHAPE_VARIANT;
    bool is_text = bound && bound->shape == PQ_SHAPE_LEAF && pq_type_is_text(&bound->type);
    bool is_entered = b->way.member_count || (bound && is_dynamic(bound) && use != PQ_TO_SHOW) ||
                      (is_text && use == PQ_TO_TEST_HAS);
    if (!bound || !bound->leaf_count ||
        (is_entered && (is_missing(bound) || origin_of(b, bound)->from != PQ_FROM_CHUNK))) {
        end_as_nulls(b);
    } else if (!is_entered) {
        copy_whole(b, bound, b->end);
        b->superset = bound->shape == PQ_SHAPE_LEAF ? origin_of(b, bound) : NULL;
    } else if (is_variant || is_text) {
        end_in_document(b, bound, use);
    } else {
        return refuse_shape(b, b->way.end, bound);
    }
    return PQ_OK;
}

/* `copied` has the origins of the leaves, or is NULL if they are made by the plan. */
static void set_origins(const pq_field *field, const pq_origin *copied, pq_origin *origins)
{
    if (field->shape == PQ_SHAPE_LEAF) {
        pq_origin *origin = &origins[field->first_leaf];
        *origin = copied ? copied[field->first_leaf] : (pq_origin){.stored = &field->type};
        origin->field = field;
    }
    for (uint32_t i = 0; i < field->child_count; i++)
        set_origins(&field->children[i], copied, origins);
}

static pq_reached conclude(const binder *b, pq_field *top)
{
    const pq_reach_plan *plan = b->plan;
    bool is_copy = plan->finish == PQ_FINISH_AS_IS;
    pq_field_number_leaves(top, 0);
    pq_origin *origins = pq_arena_alloc(b->arena, top->leaf_count, sizeof *origins);
    set_origins(top, is_copy ? plan->inputs + plan->lookup_count : NULL, origins);
    if (is_copy && !plan->lookup_count)
        return (pq_reached){.binding = {top, origins}, .end = b->end};
    return (pq_reached){.binding = {top, origins},
                        .end = b->end,
                        .has_items = plan->finish == PQ_FINISH_AS_ITEMS,
                        .plan = plan,
                        .inputs = plan->inputs,
                        .input_count = plan->input_count,
                        .superset = b->superset,
                        .strays = b->strays,
                        .stray_count = b->stray_count};
}

/* The Variants or members in a list are tested as the elements of an array are. */
static void enter_dynamic_lists(pq_way *way, pq_reach_use *use)
{
    const pq_field *element = pq_field_within_lists(way->end);
    if (*use >= PQ_TO_COMPARE && element != way->end && is_dynamic(element)) {
        way->end = element;
        *use = *use == PQ_TO_TEST_HAS ? PQ_TO_COMPARE : *use;
    }
}

/* What is a struct in other files may be a Variant in this one. The table would bind a field of it
 * as missing, though the Variant may have such a member. */
static pq_status check_structs(const binder *b, size_t part, const pq_file *file)
{
    for (const pq_field *above = b->base_field->parent; above; above = above->parent) {
        pq_binding bound;
        if (!above->mixed || !above->parent)
            continue;
        PQ_TRY(pq_table_bind(b->table, part, file, above, b->arena, &bound, b->err));
        if (bound.field->shape == PQ_SHAPE_VARIANT) {
            refuse_shape(b, above, bound.field);
            return pq_file_fail(file, b->err);
        }
    }
    return PQ_OK;
}

pq_status pq_reach_bind(const pq_table *table, size_t part, const pq_file *file,
                        const pq_field *field, pq_reach_use use, pq_arena *arena, pq_reached *out,
                        pq_error *err)
{
    binder b = {table, field, pq_way_of(field), pq_field_base(field), .arena = arena, .err = err};
    PQ_TRY(pq_table_bind(table, part, file, b.base_field, arena, &b.base, err));
    PQ_TRY(check_structs(&b, part, file));
    enter_dynamic_lists(&b.way, &use);
    if (field == b.way.end && field == b.base_field &&
        (use == PQ_TO_SHOW || (use != PQ_TO_TEST_HAS && !is_dynamic(b.base.field)))) {
        *out = (pq_reached){.binding = b.base, .end = b.base.field};
        return PQ_OK;
    }

    size_t leaves = b.base.field->leaf_count;
    b.inputs = pq_arena_alloc(arena, leaves, sizeof *b.inputs);
    b.lookups = pq_arena_alloc(arena, leaves, sizeof *b.lookups);
    b.strays = pq_arena_alloc(arena, leaves, sizeof *b.strays);
    b.plan = pq_arena_alloc(arena, 1, sizeof *b.plan);
    *b.plan = (pq_reach_plan){.inputs = b.inputs,
                              .lookups = b.lookups,
                              .name = field->tree_name,
                              .limit_bytes = pq_table_runtime(table)->settings.max_page_bytes};
    pq_field *top = b.end = named_as(field, pq_arena_alloc(arena, 1, sizeof *top));
    top->parent = field->parent;
    const pq_field *bound;
    if (follow(&b, b.way.end, &bound) != PQ_OK || end_way(&b, bound, use) != PQ_OK)
        return pq_file_fail(file, err);
    *out = conclude(&b, top);
    return PQ_OK;
}
