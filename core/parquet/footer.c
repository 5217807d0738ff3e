/* A Thrift struct does not state its length, so decoding has to pass over the whole footer once.
 * For each chunk it keeps only the offset of its entry, which pq_footer_chunk() decodes later. */
#include "base/array.h"
#include "parquet/footer_private.h"

typedef struct {
    pq_footer public;
    const pq_blob *blob;
    pq_column_order *orders;
    PQ_ARRAY(pq_row_group) groups;
    PQ_ARRAY(pq_key_value) key_values;
    PQ_ARRAY(uint32_t) entries;       /* for each chunk, where its entry starts in `encoded` */
    PQ_ARRAY(uint32_t) first_entries; /* row group n has `entries` from item n up to item n + 1 */
} footer;

static void destroy(void *object)
{
    footer *f = object;
    pq_release(f->blob);
    pq_release(f->public.file_schema);
    pq_release(f->public.keys);
    free(f->orders);
    pq_array_free(&f->groups);
    pq_array_free(&f->key_values);
    pq_array_free(&f->entries);
    pq_array_free(&f->first_entries);
}

static void note_entries(pq_thrift *t, footer *f)
{
    size_t count;
    for (pq_thrift_list(t, PQ_WIRE_STRUCT, &count); count && t->status == PQ_OK; count--)
        pq_array_push(&f->entries, (uint32_t)(pq_thrift_struct_bytes(t).data - t->start));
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
    pq_array_push(&f->groups, group);
    pq_array_push(&f->first_entries, (uint32_t)f->entries.count);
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
            pq_array_push(&f->key_values, pair);
    }
}

/* `t` is at the list, or at nothing if the footer has none. */
static pq_column_order *read_orders(pq_thrift t, size_t leaves)
{
    pq_column_order *orders = pq_alloc(leaves, sizeof *orders);
    size_t count;
    pq_thrift_list(&t, PQ_WIRE_STRUCT, &count);
    for (size_t i = 0; count && i < leaves; i++) {
        int member = count == leaves ? pq_thrift_union(&t, NULL) : 0;
        bool known = member >= PQ_ORDER_TYPE && member <= PQ_ORDER_INT96;
        orders[i] = known ? (pq_column_order)member : PQ_ORDER_UNKNOWN;
    }
    return orders;
}

static void destroy_schema(void *object)
{
    pq_arena_free(&((pq_file_schema *)object)->arena);
}

static pq_bytes read_since(const uint8_t *start, const pq_thrift *t)
{
    return (pq_bytes){start, t->status == PQ_OK ? (size_t)(t->at - start) : 0};
}

/* One damaged byte can end the struct early, and what came before may pass for a whole footer.
 * A wrong num_rows alone is a writer's mistake, and bytes left over alone do no harm. */
static pq_status check_rows(const pq_footer *self, bool has_groups, pq_error *err)
{
    bool has_left_over = self->trailing_bytes && !self->encryption_algorithm.data;
    if (!has_groups && (self->stated_rows != 0 || has_left_over))
        return pq_fail(err, PQ_CORRUPT, "the footer has no list of row groups");
    if (has_left_over && self->stated_rows >= 0 && (uint64_t)self->stated_rows != self->rows)
        return pq_fail(err, PQ_CORRUPT,
                       "the footer ends early: it states %lld rows, and its row groups have %llu",
                       (long long)self->stated_rows, (unsigned long long)self->rows);
    return PQ_OK;
}

static pq_status read_footer(footer *f, pq_cache *schemas, pq_error *err)
{
    pq_file_schema *own = pq_shared_new(sizeof *own, destroy_schema);
    f->public.file_schema = own;
    pq_thrift t = pq_thrift_start(f->public.encoded), orders = pq_thrift_start((pq_bytes){0});
    pq_schema_source source = {0};
    bool has_groups = false;
    for (pq_thrift_field field = {0}; pq_thrift_next(&t, &field);) {
        const uint8_t *start = t.at;
        switch (field.key) {
        case PQ_KEY(2, LIST):
            PQ_TRY(pq_elements_read(&t, &own->arena, &source.root, err));
            source.elements = read_since(start, &t);
            break;
        case PQ_KEY(3, I64): f->public.stated_rows = pq_thrift_int(&t); break;
        case PQ_KEY(4, LIST): PQ_TRY(read_groups(&t, f, &has_groups, err)); break;
        case PQ_KEY(5, LIST):
            read_key_values(&t, f);
            source.pairs = read_since(source.pairs.data ? source.pairs.data : start, &t);
            break;
        case PQ_KEY(6, BINARY): f->public.created_by = pq_thrift_binary(&t); break;
        case PQ_KEY(7, LIST):
            orders = t;
            pq_thrift_skip(&t, &field);
            break;
        case PQ_KEY(8, STRUCT): f->public.encryption_algorithm = pq_thrift_struct_bytes(&t); break;
        case PQ_KEY(9, BINARY): f->public.signing_key_metadata = pq_thrift_binary(&t); break;
        default: pq_thrift_skip(&t, &field);
        }
    }
    PQ_TRY(pq_thrift_check_whole(&t, "the footer", err));
    f->public.trailing_bytes = (size_t)(t.end - t.at);
    if (!source.root)
        return pq_fail(err, PQ_CORRUPT, "the footer has no schema");
    PQ_TRY(check_rows(&f->public, has_groups, err));
    f->public.key_values = (pq_pairs){f->key_values.items, f->key_values.count};
    f->public.creator = pq_creator_parse(f->public.created_by);
    PQ_TRY(pq_footer_set_schema(&f->public, &source, schemas, err));

    /* Callers loop over every chunk, so a short footer must not be able to claim billions. */
    uint32_t leaves = f->public.schema.root.leaf_count;
    if ((uint64_t)f->public.group_count * leaves > PQ_MAX(f->public.encoded.size, PQ_MIB))
        return pq_fail(err, PQ_CORRUPT, "the footer is too short for %zu row groups of %u columns",
                       f->public.group_count, leaves);
    f->public.orders = f->orders = read_orders(orders, leaves);
    return PQ_OK;
}

pq_status pq_footer_decode(const pq_blob *encoded, pq_cache *schemas, pq_footer **out,
                           pq_error *err)
{
    if (encoded->size > PQ_MAX_FOOTER_BYTES)
        return pq_fail(err, PQ_LIMIT, "a footer of %zu bytes is over the limit of %d MiB",
                       encoded->size, (int)(PQ_MAX_FOOTER_BYTES / PQ_MIB));
    PQ_AUTO footer *f = pq_shared_new(sizeof *f, destroy);
    f->blob = pq_retain(encoded);
    f->public.encoded = pq_blob_bytes(encoded);
    f->public.stored_bytes = encoded->size;
    f->public.stated_rows = -1;
    pq_array_push(&f->first_entries, 0U);
    PQ_TRY(read_footer(f, schemas, err));

    f->public.groups = f->groups.items;
    f->public.memory_bytes =
        sizeof *f + encoded->size + pq_file_schema_bytes(f->public.file_schema) +
        f->public.schema.root.leaf_count * sizeof *f->orders +
        f->groups.capacity * sizeof(pq_row_group) + f->key_values.capacity * sizeof(pq_key_value) +
        (f->entries.capacity + f->first_entries.capacity) * sizeof(uint32_t);
    *out = &PQ_STEAL(f)->public;
    return PQ_OK;
}

static uint32_t count_entries(const footer *f, size_t group)
{
    return f->first_entries.items[group + 1] - f->first_entries.items[group];
}

/* Chunks belong to leaves by position, so with one missing none can be placed. */
static pq_bytes find_entry(const footer *f, size_t group, uint32_t leaf)
{
    if (count_entries(f, group) != f->public.schema.root.leaf_count)
        return (pq_bytes){0};
    uint32_t start = f->entries.items[f->first_entries.items[group] + leaf];
    return (pq_bytes){f->public.encoded.data + start, f->public.encoded.size - start};
}

pq_status pq_footer_chunk(const pq_footer *public, size_t group, uint32_t leaf, pq_chunk_info *out,
                          pq_error *err)
{
    const footer *f = (const footer *)public;
    pq_bytes entry = find_entry(f, group, leaf);
    if (!entry.data && public->groups[group].rows)
        return pq_fail(err, PQ_CORRUPT, "the row group has %u chunks for the schema's %u columns",
                       count_entries(f, group), public->schema.root.leaf_count);
    return pq_chunk_info_decode(public, group, leaf, entry, out, err);
}

pq_chunk_crypto pq_footer_chunk_crypto(const pq_footer *public, size_t group, uint32_t leaf)
{
    return pq_chunk_crypto_decode(find_entry((const footer *)public, group, leaf));
}

void pq_footer_set_keys(pq_footer *public, const pq_file_keys *keys, size_t stored_bytes)
{
    public->keys = pq_retain(keys);
    public->stored_bytes = stored_bytes;
    public->memory_bytes +=
        sizeof *keys + keys->arena.total_bytes + keys->metadata.capacity * sizeof(pq_bytes);
}
