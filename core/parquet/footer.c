/* Thrift has no lengths to jump by, so every byte of a footer is passed over once. What is kept of
 * a chunk's entry is where it starts: four bytes. */
#include "parquet/footer_private.h"

typedef struct {
    pq_footer public;
    const pq_blob *blob;
    pq_arena arena;
    pq_buffer groups, key_values;
    pq_buffer entries;       /* a uint32_t for each chunk: where its entry starts in `encoded` */
    pq_buffer first_entries; /* a uint32_t for each row group, and one more: its first of those */
} footer;

static void destroy(void *object)
{
    footer *f = object;
    pq_release(f->blob);
    pq_arena_free(&f->arena);
    pq_buffer_free(&f->groups);
    pq_buffer_free(&f->key_values);
    pq_buffer_free(&f->entries);
    pq_buffer_free(&f->first_entries);
}

static void add_u32(pq_buffer *array, size_t value)
{
    *(uint32_t *)pq_buffer_extend(array, sizeof(uint32_t)) = (uint32_t)value;
}

static void note_entries(pq_thrift *t, footer *f)
{
    size_t count;
    for (pq_thrift_list(t, PQ_WIRE_STRUCT, &count); count && t->status == PQ_OK; count--)
        add_u32(&f->entries, (size_t)(pq_thrift_struct_bytes(t).data - t->start));
}

static pq_status read_group(pq_thrift *t, footer *f, pq_error *err)
{
    int64_t rows = -1;
    for (pq_thrift_field field = {0}; pq_thrift_next(t, &field);)
        switch (field.key) {
        case PQ_KEY(1, LIST): note_entries(t, f); break;
        case PQ_KEY(3, I64): rows = pq_thrift_int(t); break;
        default: pq_thrift_skip(t, &field);
        }
    PQ_TRY(pq_thrift_check_whole(t, "the footer", err));
    if (rows < 0)
        return pq_fail(err, PQ_CORRUPT, "row group %zu has a missing or negative count of rows",
                       f->public.group_count);
    if ((uint64_t)rows > INT64_MAX - f->public.rows)
        return pq_fail(err, PQ_CORRUPT, "the row groups claim more than 2^63 rows in all");

    pq_row_group group = {f->public.rows, (uint64_t)rows};
    pq_buffer_add(&f->groups, &group, sizeof group);
    add_u32(&f->first_entries, f->entries.size / sizeof(uint32_t));
    f->public.rows += group.rows;
    f->public.group_count++;
    return PQ_OK;
}

static pq_status read_groups(pq_thrift *t, footer *f, bool *found, pq_error *err)
{
    size_t count;
    for (*found = pq_thrift_list(t, PQ_WIRE_STRUCT, &count); count; count--)
        PQ_TRY(read_group(t, f, err));
    return PQ_OK;
}

static void read_key_values(pq_thrift *t, footer *f)
{
    size_t count;
    for (pq_thrift_list(t, PQ_WIRE_STRUCT, &count); count; count--) {
        pq_key_value pair = {0};
        for (pq_thrift_field field = {0}; pq_thrift_next(t, &field);)
            switch (field.key) {
            case PQ_KEY(1, BINARY): pair.key = pq_thrift_binary(t); break;
            case PQ_KEY(2, BINARY): pair.value = pq_thrift_binary(t); break;
            default: pq_thrift_skip(t, &field);
            }
        if (pair.key.data)
            pq_buffer_add(&f->key_values, &pair, sizeof pair);
    }
}

/* `t` is at the list, or at nothing if the footer has none. */
static const pq_column_order *read_orders(pq_thrift t, size_t leaves, pq_arena *arena)
{
    pq_column_order *orders = pq_arena_alloc(arena, leaves, sizeof *orders);
    size_t count;
    pq_thrift_list(&t, PQ_WIRE_STRUCT, &count);
    for (size_t i = 0; count && i < leaves; i++) {
        int member = count == leaves ? pq_thrift_union(&t, NULL) : 0;
        bool known = member >= PQ_ORDER_TYPE && member <= PQ_ORDER_INT96;
        orders[i] = known ? (pq_column_order)member : PQ_ORDER_UNKNOWN;
    }
    return orders;
}

static pq_status read_footer(footer *f, pq_error *err)
{
    pq_thrift t = pq_thrift_start(f->public.encoded), orders = pq_thrift_start((pq_bytes){0});
    const pq_element *root = NULL;
    bool has_groups = false;
    for (pq_thrift_field field = {0}; pq_thrift_next(&t, &field);)
        switch (field.key) {
        case PQ_KEY(2, LIST): PQ_TRY(pq_elements_read(&t, &f->arena, &root, err)); break;
        case PQ_KEY(3, I64): f->public.stated_rows = pq_thrift_int(&t); break;
        case PQ_KEY(4, LIST): PQ_TRY(read_groups(&t, f, &has_groups, err)); break;
        case PQ_KEY(5, LIST): read_key_values(&t, f); break;
        case PQ_KEY(6, BINARY): f->public.created_by = pq_thrift_binary(&t); break;
        case PQ_KEY(7, LIST):
            orders = t;
            pq_thrift_skip(&t, &field);
            break;
        default: pq_thrift_skip(&t, &field);
        }
    PQ_TRY(pq_thrift_check_whole(&t, "the footer", err));
    if (!root)
        return pq_fail(err, PQ_CORRUPT, "the footer has no schema");
    if (!has_groups && f->public.stated_rows != 0)
        return pq_fail(err, PQ_CORRUPT, "the footer has no list of row groups");
    PQ_TRY(pq_schema_build(root, &f->arena, &f->public.schema, err));

    /* So that a loop over every chunk is never much longer than the footer. */
    uint32_t leaves = f->public.schema.root.leaf_count;
    if ((uint64_t)f->public.group_count * leaves > PQ_MAX(f->public.encoded.size, PQ_MIB))
        return pq_fail(err, PQ_CORRUPT, "the footer is too short for %zu row groups of %u columns",
                       f->public.group_count, leaves);
    f->public.orders = read_orders(orders, leaves, &f->arena);
    return PQ_OK;
}

pq_status pq_footer_decode(const pq_blob *encoded, pq_footer **out, pq_error *err)
{
    if (encoded->size > PQ_MAX_FOOTER_BYTES)
        return pq_fail(err, PQ_LIMIT, "a footer of %zu bytes is over the limit of %d MiB",
                       encoded->size, (int)(PQ_MAX_FOOTER_BYTES / PQ_MIB));
    PQ_AUTO footer *f = pq_shared_new(sizeof *f, destroy);
    f->blob = pq_retain(encoded);
    f->public.encoded = pq_blob_bytes(encoded);
    f->public.stated_rows = -1;
    add_u32(&f->first_entries, 0);
    PQ_TRY(read_footer(f, err));

    f->public.groups = (const pq_row_group *)f->groups.data;
    f->public.key_values = (const pq_key_value *)f->key_values.data;
    f->public.key_value_count = f->key_values.size / sizeof(pq_key_value);
    f->public.creator = pq_creator_parse(f->public.created_by);
    f->public.memory_bytes = sizeof *f + encoded->size + f->arena.total_bytes + f->groups.capacity +
                             f->key_values.capacity + f->entries.capacity +
                             f->first_entries.capacity;
    *out = &PQ_STEAL(f)->public;
    return PQ_OK;
}

pq_status pq_footer_chunk(const pq_footer *public, size_t group, uint32_t leaf, pq_chunk_info *out,
                          pq_error *err)
{
    const footer *f = (const footer *)public;
    const uint32_t *first = (const uint32_t *)f->first_entries.data + group;
    uint32_t count = first[1] - first[0], leaves = public->schema.root.leaf_count;
    bool has_rows = public->groups[group].rows > 0;

    /* Chunks belong to leaves by position, so with one missing none can be placed. */
    if (count != leaves && has_rows)
        return pq_fail(err, PQ_CORRUPT, "the row group has %u chunks for the schema's %u columns",
                       count, leaves);
    pq_bytes entry = {0};
    if (count == leaves) {
        uint32_t start = ((const uint32_t *)f->entries.data)[first[0] + leaf];
        entry = (pq_bytes){public->encoded.data + start, public->encoded.size - start};
    }
    return pq_chunk_info_decode(entry, public->schema.leaves[leaf], has_rows, out, err);
}
