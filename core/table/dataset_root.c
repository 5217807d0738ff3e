/* A dataset's one schema, made from those of its files and from its partition keys. */
#include <uthash.h>

#include "parquet/names.h"
#include "table/dataset.h"
#include "table/table_private.h"
#include "table/unite.h"
#include "table/widen.h"

/* A path from the root, in any case, to fields of the files. */
typedef struct {
    UT_hash_handle hh;
    uint64_t hash;
    const pq_field *last; /* to be found there */
    bool has_twins;       /* siblings whose names differ only in case */
} path;

typedef struct {
    pq_table *table;
    const pq_leaf_extent *const *extents;
    pq_field *copies; /* of the table's schemas, with the marks that only a dataset can give */
    path *paths;
    pq_arena scratch;
} builder;

static path *path_to(builder *b, const pq_field *field, uint64_t parent_hash)
{
    uint64_t hash = pq_name_hash_any_case(field->name, parent_hash);
    path *found;
    HASH_FIND(hh, b->paths, &hash, sizeof hash, found);
    if (!found) {
        found = pq_arena_alloc(&b->scratch, 1, sizeof *found);
        found->hash = hash;
        HASH_ADD(hh, b->paths, hash, sizeof hash, found);
    }
    return found;
}

static void find_twins(builder *b, const pq_field *parent, uint64_t hash)
{
    for (uint32_t i = 0; i < parent->child_count; i++) {
        const pq_field *child = &parent->children[i];
        path *own = path_to(b, child, hash);
        own->has_twins |= own->last && own->last->parent == parent &&
                          !pq_bytes_equal(own->last->name, child->name);
        own->last = child;
        find_twins(b, child, own->hash);
    }
}

/* What a Variant stores is its own affair, so no leaf of one is void. */
static void mark(builder *b, pq_field *copy, const pq_field *own, uint64_t hash,
                 const pq_leaf_extent *extents)
{
    copy->meaning = own->meaning;
    copy->is_void = own->shape == PQ_SHAPE_LEAF && extents[own->first_leaf].is_void;
    for (uint32_t i = 0; i < own->child_count && own->shape != PQ_SHAPE_VARIANT; i++) {
        const path *below = path_to(b, &own->children[i], hash);
        copy->children[i].keeps_case = below->has_twins;
        mark(b, &copy->children[i], &own->children[i], below->hash, extents);
    }
}

static void copy_schemas(builder *b)
{
    const pq_table *table = b->table;
    b->copies = pq_arena_alloc(&b->scratch, table->schema_count, sizeof *b->copies);
    for (size_t i = 0; i < table->schema_count; i++)
        find_twins(b, pq_table_schema(table, i), 0);
    for (size_t i = 0; i < table->schema_count; i++) {
        b->copies[i] = pq_union_start(pq_table_schema(table, i));
        mark(b, &b->copies[i], pq_table_schema(table, i), 0, b->extents[i]);
    }
    HASH_CLEAR(hh, b->paths);
}

/* Times that the united unit might not hold stay in their own. */
static void keep_far_times(pq_field *merged, const pq_field *own, const pq_leaf_extent *extents)
{
    if (!own || own->shape != merged->shape)
        return;
    if (own->shape == PQ_SHAPE_LEAF)
        merged->mixed |= merged->type.digits > extents[own->first_leaf].finest_digits;
    for (uint32_t i = 0; i < merged->child_count; i++)
        keep_far_times(&merged->children[i], pq_field_counterpart(merged, i, own), extents);
}

static bool supplies_a_file(const pq_table *table, const pq_partition_key *key,
                            const pq_field *merged, uint32_t column)
{
    for (size_t i = 0; i < table->part_count; i++) {
        const pq_field *own = pq_dataset_part_schema(table, i);
        if (own && key->values[i].data && !pq_field_counterpart(merged, column, own))
            return true;
    }
    return false;
}

/* A key that files hold too is one column, in which the directory fills in for those that don't.
 * A file that has the key in another case has both, so they are two. */
static void add_key(pq_table *table, pq_field *merged, const pq_partition_key *key)
{
    pq_field constant = {.name = key->name,
                         .type = key->type,
                         .nullable = key->has_null,
                         .keeps_case = true,
                         .case_varies = key->case_varies};
    uint32_t column = pq_field_index(merged, key->name);
    table->column_keys[column].key = key;
    if (column == merged->child_count) {
        pq_union_append(merged, &constant);
        return;
    }
    bool supplies = supplies_a_file(table, key, merged, column);
    bool had_values = !merged->children[column].is_void;
    if (supplies)
        pq_union_add(&merged->children[column], &constant);
    table->column_keys[column].typed_by_files =
        !supplies || (had_values && !merged->children[column].mixed);
}

static void find_merged_type(const builder *b, pq_field *leaf)
{
    PQ_AUTO_ARRAY PQ_ARRAY(pq_type) types = {0};
    for (size_t i = 0; i < b->table->schema_count; i++) {
        const pq_field *own = pq_field_find(leaf, &b->copies[i]);
        if (own && own->shape != PQ_SHAPE_LEAF)
            return;
        if (own && !own->is_void && !pq_field_is_null_type(own))
            pq_array_push(&types, own->type);
    }
    pq_type *merged = pq_arena_alloc(&b->table->arena, 1, sizeof *merged);
    if (types.count > 1 && pq_types_merge(types.items, types.count, merged))
        leaf->merged_type = merged;
}

static void find_merged_types(const builder *b, pq_field *field)
{
    if (field->mixed && field->shape == PQ_SHAPE_LEAF &&
        !pq_table_key_values(b->table, field).items)
        find_merged_type(b, field);
    for (uint32_t i = 0; i < field->child_count; i++)
        find_merged_types(b, &field->children[i]);
}

static pq_field *unite_all(const builder *b)
{
    pq_table *table = b->table;
    pq_field merged = pq_union_start(&b->copies[0]);
    for (size_t i = 1; i < table->schema_count; i++)
        pq_union_add(&merged, &b->copies[i]);
    for (size_t i = 0; i < table->schema_count; i++)
        keep_far_times(&merged, &b->copies[i], b->extents[i]);

    /* A file that has not been read may lack any column. */
    bool some_unread = table->options.schema_first && table->part_count > 1;
    for (uint32_t i = 0; some_unread && i < merged.child_count; i++)
        merged.children[i].nullable = true;

    const pq_partitions *partitions = &table->manifest->partitions;
    table->column_keys = pq_arena_alloc(&table->arena, merged.child_count + partitions->count,
                                        sizeof(pq_column_key));
    for (size_t i = 0; i < partitions->count; i++)
        add_key(table, &merged, &partitions->keys[i]);
    return pq_union_finish(&merged, &table->arena);
}

/* Nothing stores the categories of such a key, so its order is known to be unknown. */
static void mark_ordered_keys(const pq_table *table, pq_field *root)
{
    static const pq_meaning ordered = {.categorical.ordered = true};
    for (uint32_t column = 0; column < root->child_count; column++) {
        pq_field *key = &root->children[column];
        for (size_t i = 0;
             table->column_keys[column].key && !key->meaning && i < table->schema_count; i++) {
            pq_labels names = table->schemas[i]->meaning.ordered_keys;
            if (pq_labels_find(names, key->name) < names.count)
                key->meaning = &ordered;
        }
    }
}

void pq_dataset_root_build(pq_table *table, const pq_leaf_extent *const *extents)
{
    builder b = {.table = table, .extents = extents};
    copy_schemas(&b);
    pq_field *root = unite_all(&b);
    pq_table_set_root(table, root);
    find_merged_types(&b, root);
    for (size_t i = 0; i < table->schema_count; i++) {
        pq_field_add_meaning(root, &b.copies[i], NULL, &table->arena);
        pq_union_free(&b.copies[i]);
    }
    for (size_t i = 0; i < table->schema_count; i++)
        pq_field_default_meaning(root, pq_table_schema(table, i), &table->arena);
    mark_ordered_keys(table, root);
    pq_arena_free(&b.scratch);
}
