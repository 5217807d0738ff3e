/* Planning a Variant, whose parts are found by name. */
#include "text/plan_private.h"

static const pq_field *stored_child(const pq_field *group, const char *name)
{
    for (size_t i = 0; i < group->child_count; i++)
        if (group->children[i].leaf_count && pq_bytes_is(group->children[i].name, name))
            return &group->children[i];
    return NULL;
}

static pq_status plan_bytes(pq_planner *self, const pq_field *field, pq_render_node *parent,
                            const pq_render_node **out)
{
    if (field->shape != PQ_SHAPE_LEAF || field->type.physical != PQ_BYTE_ARRAY)
        return pq_fail(self->err, PQ_CORRUPT, "a Variant's %.*s is not binary",
                       PQ_BYTES_ARG(field->name));
    pq_render_node *child = &parent->children[parent->child_count++];
    pq_planner_leaf(self, field, PQ_TO_BYTES, child);
    *out = child;
    return PQ_OK;
}

static bool is_variant_type(const pq_type *type)
{
    static const bool kinds[PQ_KIND_NULL + 1] = {
        [PQ_KIND_BOOLEAN] = true, [PQ_KIND_INT] = true,       [PQ_KIND_FLOAT] = true,
        [PQ_KIND_DOUBLE] = true,  [PQ_KIND_DECIMAL] = true,   [PQ_KIND_DATE] = true,
        [PQ_KIND_TIME] = true,    [PQ_KIND_TIMESTAMP] = true, [PQ_KIND_STRING] = true,
        [PQ_KIND_BINARY] = true,  [PQ_KIND_UUID] = true,      [PQ_KIND_NULL] = true,
    };
    return kinds[type->kind];
}

static pq_status plan_typed(pq_planner *self, const pq_field *field, const pq_render_node *metadata,
                            pq_render_node *out)
{
    if (field->shape == PQ_SHAPE_LIST)
        return pq_planner_shredded(self, field->children, metadata,
                                   pq_planner_list(self, field, out));
    if (field->shape == PQ_SHAPE_LEAF && is_variant_type(&field->type)) {
        pq_planner_leaf(self, field, PQ_TO_JSON, out);
        return PQ_OK;
    }
    PQ_AUTO_BUFFER pq_buffer type = {0};
    pq_field_describe(field, &type);
    return pq_fail(self->err, PQ_CORRUPT, "a Variant cannot be shredded as %s",
                   pq_buffer_text(&type));
}

static int compare_names(const void *a, const void *b)
{
    return pq_bytes_compare(((const pq_field *)a)->name, ((const pq_field *)b)->name);
}

static pq_status plan_object(pq_planner *self, const pq_field *object, pq_shredding *parts,
                             pq_render_node *parent)
{
    PQ_AUTO_FREE pq_field *sorted = pq_alloc(object->child_count, sizeof *sorted);
    memcpy(sorted, object->children, object->child_count * sizeof *sorted);
    qsort(sorted, object->child_count, sizeof *sorted, compare_names);
    parts->fields = &parent->children[parent->child_count];
    parts->object_def = object->def;
    PQ_AUTO_BUFFER pq_buffer key = {0};
    for (const pq_field *field = sorted; field < sorted + object->child_count; field++) {
        if (field->leaf_count == 0)
            continue;
        pq_render_node *child = &parent->children[parent->child_count++];
        PQ_TRY(pq_planner_shredded(self, field, parts->metadata, child));
        pq_json_key(field->name, true, &key);
        child->prefix = pq_planner_keep(self, &key);
        child->name = field->name;
        parts->field_count++;
    }
    return PQ_OK;
}

pq_status pq_planner_shredded(pq_planner *self, const pq_field *group,
                              const pq_render_node *metadata, pq_render_node *out)
{
    const pq_field *own = metadata ? NULL : stored_child(group, "metadata");
    const pq_field *value = stored_child(group, "value");
    const pq_field *typed = stored_child(group, "typed_value");
    if (!metadata && !own)
        return pq_fail(self->err, PQ_CORRUPT, "a Variant has no metadata");
    if (!value && !typed)
        return pq_fail(self->err, PQ_CORRUPT, "a Variant's %.*s has neither value nor typed_value",
                       PQ_BYTES_ARG(group->name));
    pq_shredding *parts = pq_arena_alloc(&self->plan->arena, 1, sizeof *parts);
    *out = pq_planner_node(self, PQ_RENDER_SHREDDED, group, 3 + (typed ? typed->child_count : 0));
    out->shredding = parts;
    parts->metadata = metadata;
    if (own)
        PQ_TRY(plan_bytes(self, own, out, &parts->metadata));
    if (value)
        PQ_TRY(plan_bytes(self, value, out, &parts->value));
    if (!typed)
        return PQ_OK;
    if (typed->shape == PQ_SHAPE_STRUCT)
        return plan_object(self, typed, parts, out);
    pq_render_node *child = &out->children[out->child_count++];
    parts->typed = child;
    return plan_typed(self, typed, parts->metadata, child);
}
