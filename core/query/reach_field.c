/* The tree of fields that a way gives. */
#include "query/reach_private.h"

static const pq_way *keep_way(pq_way way, pq_arena *arena)
{
    pq_way_key *keys = pq_arena_copy_array(arena, way.keys, way.key_count, sizeof *keys);
    for (size_t i = 0; i < way.key_count; i++)
        keys[i].text = pq_arena_keep(arena, keys[i].text);
    pq_bytes *members = pq_arena_copy_array(arena, way.members, way.member_count, sizeof *members);
    for (size_t i = 0; i < way.member_count; i++)
        members[i] = pq_arena_keep(arena, members[i]);
    way.keys = keys;
    way.members = members;
    return pq_arena_copy_array(arena, &way, 1, sizeof way);
}

pq_field *pq_field_add_children(pq_field *parent, uint32_t count, pq_arena *arena)
{
    parent->child_count = count;
    parent->children = pq_arena_alloc(arena, count, sizeof *parent->children);
    for (uint32_t i = 0; i < count; i++)
        parent->children[i] =
            (pq_field){.name = pq_bytes_of("element"), .tree_name = "element", .parent = parent};
    return parent->children;
}

void pq_field_assign(pq_field *field, pq_field from)
{
    from.name = field->name;
    from.tree_name = field->tree_name;
    from.parent = field->parent;
    *field = from;
}

void pq_field_number_leaves(pq_field *field, uint32_t first)
{
    field->first_leaf = first;
    field->leaf_count = field->shape == PQ_SHAPE_LEAF;
    for (uint32_t i = 0; i < field->child_count; i++) {
        pq_field_number_leaves(&field->children[i], first + field->leaf_count);
        field->leaf_count += field->children[i].leaf_count;
    }
}

/* Gives a copy of a table's field children of its own, each with the way to it. */
static void copy_children(pq_field *field, pq_arena *arena)
{
    const pq_field *own = field->children;
    field->children = pq_arena_copy_array(arena, own, field->child_count, sizeof *own);
    for (uint32_t i = 0; i < field->child_count; i++) {
        pq_way way = *field->way;
        way.end = &own[i];
        field->children[i].way = pq_arena_copy_array(arena, &way, 1, sizeof way);
        field->children[i].parent = field;
        copy_children(&field->children[i], arena);
    }
}

static void set_levels(pq_field *field)
{
    const pq_field *parent = field->parent;
    field->def = (uint8_t)(parent->def + pq_field_repeats(parent) + field->nullable);
    field->rep = (uint8_t)(parent->rep + pq_field_repeats(parent));
    for (uint32_t i = 0; i < field->child_count; i++)
        set_levels(&field->children[i]);
}

/* Takes the way down to `step`, adding a list for each on it, and gives the field that stands for
 * `step`. That is null, or missing from some files, wherever a step since the last list is. */
static pq_field *add_lists(const pq_way *way, const pq_field *step, pq_field *top, pq_arena *arena)
{
    const pq_field *parent = step->parent;
    if (!parent)
        return top;
    pq_field *field = add_lists(way, parent, top, arena);
    if (pq_way_key_in(way, parent)) {
        field->nullable = field->has_gaps = true;
    } else if (pq_field_repeats(parent)) {
        field->shape = PQ_SHAPE_LIST;
        field->way = way;
        field = pq_field_add_children(field, 1, arena);
    }
    field->nullable |= step->nullable;
    field->has_gaps |= step->has_gaps;
    return field;
}

static pq_bytes name_of(const pq_way *way, bool escaped, pq_arena *arena)
{
    PQ_AUTO_BUFFER pq_buffer name = {0};
    pq_way_name(way, escaped, &name);
    return (pq_bytes){(const uint8_t *)pq_arena_copy(arena, pq_buffer_bytes(&name)), name.size};
}

static const pq_field *build(const pq_way *way, pq_arena *arena)
{
    pq_field *root = pq_arena_alloc(arena, 1, sizeof *root);
    *root = (pq_field){.name = pq_bytes_of(""), .tree_name = "", .shape = PQ_SHAPE_STRUCT};
    pq_field *top = pq_field_add_children(root, 1, arena);
    top->name = name_of(way, false, arena);
    top->tree_name = (const char *)name_of(way, true, arena).data;

    pq_field *end = add_lists(way, way->end, top, arena);
    pq_field value = *way->end;
    if (way->member_count)
        value = (pq_field){.shape = PQ_SHAPE_LEAF, .type = pq_json_value_type, .nullable = true};
    value.nullable |= end->nullable;
    value.has_gaps |= end->has_gaps;
    value.way = way;
    pq_field_assign(end, value);
    copy_children(end, arena);
    set_levels(top);
    pq_field_number_leaves(root, 0);
    return top;
}

const pq_field *pq_way_field(pq_way way, pq_arena *arena)
{
    bool is_own = !way.member_count && pq_field_base(way.end) == way.end;
    return is_own ? way.end : build(keep_way(way, arena), arena);
}

const pq_field *pq_field_keep(const pq_field *field, pq_arena *arena)
{
    return field->way ? pq_way_field(*field->way, arena) : field;
}

const pq_field *pq_field_base(const pq_field *field)
{
    const pq_field *base = pq_way_of(field).end;
    for (const pq_field *above = base->parent; above; above = above->parent)
        if (above->shape != PQ_SHAPE_STRUCT)
            base = above;
    return base;
}

const pq_field *pq_field_end(const pq_field *field)
{
    while (field->way && field->child_count && field->children->way == field->way)
        field = field->children;
    return field;
}

bool pq_field_holds(const pq_field *outer, const pq_field *inner)
{
    pq_way shorter = pq_way_of(outer), longer = pq_way_of(inner);
    const pq_field *step = longer.end;
    while (step && step != shorter.end)
        step = step->parent;
    if (!step)
        return false;
    for (; step; step = step->parent) {
        const pq_way_key *ours = pq_way_key_in(&shorter, step->parent);
        const pq_way_key *theirs = pq_way_key_in(&longer, step->parent);
        if (ours && !(theirs && pq_bytes_equal(ours->text, theirs->text)))
            return false;
    }
    size_t same = 0;
    while (same < shorter.member_count && same < longer.member_count &&
           pq_bytes_equal(shorter.members[same], longer.members[same]))
        same++;
    return same == shorter.member_count;
}
