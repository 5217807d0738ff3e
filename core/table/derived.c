#include "table/derived.h"

#include "table/table_private.h"

pq_table *pq_table_of_columns(const pq_table *source, const pq_field *root,
                              const pq_field *const *origins, pq_arena *arena, pq_version version)
{
    pq_table *table = pq_table_new(source->runtime, source->store, 0);
    pq_arena_free(&table->arena);
    table->arena = *arena;
    *arena = (pq_arena){0};
    table->parts = NULL;
    table->version = version;
    table->source = pq_retain(source);
    table->origins = origins;
    pq_table_set_root(table, root);
    table->hidden[PQ_HIDDEN_FILE].nullable = true;

    pq_file_schema *schema = pq_shared_new(sizeof *schema, NULL);
    schema->schema.root = *root;
    table->schemas = (const pq_file_schema **)pq_arena_copy_array(
        &table->arena, (const void *)&schema, 1, sizeof(pq_file_schema *));
    table->schema_count = 1;
    return table;
}

const pq_table *pq_table_source(const pq_table *table)
{
    while (table->source)
        table = table->source;
    return table;
}

pq_table *pq_table_derive(const pq_table *model, pq_derived_rows rows)
{
    model = model->model ? model->model : model;
    const pq_footer *footer = rows.file->footer;
    pq_table *table = pq_table_new(model->runtime, model->store, 1);
    table->version = rows.version;
    table->root = model->root;
    table->model = pq_retain(model);
    table->source = pq_retain(pq_table_source(model));
    table->file = pq_retain(rows.file);
    table->stored = (const pq_field *const *)pq_arena_copy_array(
        &table->arena, (const void *)rows.columns, footer->schema.root.child_count,
        sizeof(pq_field *));
    table->parts_read = pq_arena_copy_array(
        &table->arena, rows.source->file ? rows.source->parts_read : rows.parts_read,
        table->source->part_count, sizeof(bool));

    pq_manifest_file *item = pq_arena_alloc(&table->arena, 1, sizeof *item);
    *item = (pq_manifest_file){.name = rows.file->name, .stat.size = rows.file->size};
    *table->parts =
        (pq_part){.item = item, .seen = true, .rows = footer->rows, .groups = footer->group_count};
    pq_parts_number(table);
    return table;
}

/* The field that lies in `other` as `field` does in `top`. */
static const pq_field *same_place(const pq_field *field, const pq_field *top, const pq_field *other)
{
    if (field == top)
        return other;
    return &same_place(field->parent, top, other)->children[field - field->parent->children];
}

const pq_field *pq_derived_stored_field(const pq_table *table, const pq_field *field)
{
    const pq_field *root = &table->file->footer->schema.root;
    for (const pq_field *top = field; top; top = top->parent) {
        for (size_t low = 0, high = root->child_count; low < high;) {
            size_t middle = (low + high) / 2;
            if (table->stored[middle] == top)
                return same_place(field, top, &root->children[middle]);
            if ((uintptr_t)top < (uintptr_t)table->stored[middle])
                high = middle;
            else
                low = middle + 1;
        }
    }
    return NULL;
}

const pq_field *pq_table_origin(const pq_table **table, const pq_field *field)
{
    for (;; *table = (*table)->source) {
        *table = (*table)->model ? (*table)->model : *table;
        if (!(*table)->origins)
            return field;
        const pq_field *top = field, *root = (*table)->root;
        while (top && top->parent != root)
            top = top->parent;
        if (top && top == pq_table_hidden_column(*table, top->name))
            top = NULL;
        const pq_field *origin = top ? (*table)->origins[top - root->children] : NULL;
        field = origin ? same_place(field, top, origin) : NULL;
    }
}

bool pq_table_draws_on(const pq_table *table, size_t part)
{
    return table->parts_read[part];
}
