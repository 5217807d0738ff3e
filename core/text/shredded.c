/* Putting a shredded Variant back together, as VariantShredding.md says, but straight into JSON. */
#include "text/plan.h"
#include "text/variant.h"

/* NULL if the node is not stored, or is null or missing in that slot. */
static const pq_cell *cell_at(const pq_render_node *node, size_t slot)
{
    const pq_cell *cell = node ? &node->slots.cells[slot] : NULL;
    return cell && cell->data != pq_null_cell.data ? cell : NULL;
}

static void add_cell(pq_buffer *out, const pq_cell *cell)
{
    pq_put_cell(pq_buffer_extend(out, pq_cell_size(cell)), *cell);
}

/* Adds the shredded fields from `*next` on whose names come before `name`, or all if it is NULL.
 * Like every field, each has a comma after it. */
static void add_fields(const pq_shredding *parts, size_t slot, const pq_bytes *name, size_t *next,
                       pq_buffer *out)
{
    for (; *next < parts->field_count; ++*next) {
        const pq_render_node *field = &parts->fields[*next];
        if (name && pq_bytes_compare(field->name, *name) >= 0)
            return;
        const pq_cell *cell = cell_at(field, slot);
        if (!cell)
            continue;
        pq_buffer_add(out, field->prefix.data, field->prefix.size);
        add_cell(out, cell);
        pq_buffer_add_byte(out, ',');
    }
}

static int compare_to_field(const void *name, const void *field)
{
    return pq_bytes_compare(*(const pq_bytes *)name, ((const pq_render_node *)field)->name);
}

/* Merges the shredded fields with the rest, which are in `value`, in the order of their names. */
static pq_status add_object(pq_variant_writer *writer, const pq_shredding *parts, size_t slot,
                            const pq_cell *value)
{
    pq_variant_group rest = {0};
    if (value && !pq_variant_is_object(pq_cell_bytes(value)))
        return pq_fail(writer->err, PQ_CORRUPT,
                       "a Variant has shredded fields, but its value is not an object");
    if (value)
        PQ_TRY(pq_variant_open(writer, pq_cell_bytes(value), &rest));
    pq_buffer *out = writer->out;
    pq_buffer_add_byte(out, '{');
    size_t start = out->size, next = 0;
    for (size_t i = 0; i < rest.count; i++) {
        pq_bytes name;
        PQ_TRY(pq_variant_field_name(writer, &rest, i, &name));
        /* No field may be in both. If one is, the spec has the shredded one win. */
        if (bsearch(&name, parts->fields, parts->field_count, sizeof(pq_render_node),
                    compare_to_field))
            continue;
        add_fields(parts, slot, &name, &next, out);
        PQ_TRY(pq_variant_write_member(writer, &rest, i, 0));
        pq_buffer_add_byte(out, ',');
    }
    add_fields(parts, slot, NULL, &next, out);
    out->size -= out->size > start;
    pq_buffer_add_byte(out, '}');
    return PQ_OK;
}

/* Adds nothing if the value is missing. */
static pq_status add_slot(pq_variant_writer *writer, const pq_shredding *parts, size_t slot,
                          size_t variant)
{
    const pq_cell *value = cell_at(parts->value, slot), *typed = cell_at(parts->typed, slot);
    if (value && typed)
        return pq_fail(writer->err, PQ_CORRUPT, "a Variant has both a value and a typed_value");
    if (value) {
        bool stored = variant < parts->metadata->slots.count;
        const pq_cell *metadata = stored ? cell_at(parts->metadata, variant) : NULL;
        if (!metadata)
            return pq_fail(writer->err, PQ_CORRUPT, "a Variant has a value but no metadata");
        PQ_TRY(pq_variant_use_metadata(writer, pq_cell_bytes(metadata)));
    }
    if (parts->field_count && parts->fields->slots.def[slot] >= parts->object_def)
        return add_object(writer, parts, slot, value);
    if (typed)
        add_cell(writer->out, typed);
    return value ? pq_variant_write(writer, pq_cell_bytes(value), 0) : PQ_OK;
}

pq_status pq_shredded_assemble(pq_workspace *work, pq_render_node *node, pq_buffer *text,
                               pq_error *err)
{
    const pq_shredding *parts = node->shredding;
    pq_variant_writer writer = {.work = work, .out = text, .err = err};
    pq_slots slots = node->slots;
    bool outermost = parts->metadata == node->children;
    size_t variant = 0; /* the slot of the Variant that this slot is within */
    for (size_t i = 0; i < slots.count; i++) {
        variant += i > 0 && (!slots.rep || slots.rep[i] <= parts->metadata->rep);
        size_t start = text->size;
        if (slots.def[i] >= node->def) {
            PQ_TRY(add_slot(&writer, parts, i, variant));
            if (outermost && text->size == start)
                add_cell(text, &pq_null_cell);
            PQ_TRY(pq_workspace_allow(work, text->size, err));
        }
        slots.cells[i].size = (uint32_t)(text->size - start);
    }
    return PQ_OK;
}
