#include "writer/key_values.h"

#include "table/unite.h"
#include "writer/arrow_schema.h"

#define ARROW_SCHEMA "ARROW:schema"

/* What a pair needs in order to stay true, from the least to the most. */
typedef enum { ANY_VALUES, ALL_COLUMNS, WHOLE_FILE, SAME_BYTES } condition;

/* A key that is not here could say anything, so it needs the whole file. */
static const struct {
    const char *key;
    condition needs;
} known_keys[] = {
    /* How to read old dates and times. */
    {"org.apache.spark.version", ANY_VALUES},
    {"org.apache.spark.legacyDateTime", ANY_VALUES},
    {"org.apache.spark.legacyINT96", ANY_VALUES},
    {"org.apache.spark.timeZone", ANY_VALUES},
    {"writer.time.zone", ANY_VALUES},
    {"writer.date.proleptic", ANY_VALUES},
    {"writer.zone.conversion.legacy", ANY_VALUES},
    /* The schema, in another system's terms. */
    {ARROW_SCHEMA, ALL_COLUMNS},
    {"pandas", ALL_COLUMNS},
    {"geo", ALL_COLUMNS},
    {"huggingface", ALL_COLUMNS},
    {"iceberg.schema", ALL_COLUMNS},
    {"avro.schema", ALL_COLUMNS},
    {"parquet.avro.schema", ALL_COLUMNS},
    {"org.apache.spark.sql.parquet.row.metadata", ALL_COLUMNS},
    /* How the source's pages were cut. */
    {"content_defined_chunking", SAME_BYTES},
    {"sfNumPages", SAME_BYTES},
};

static bool contains(pq_bytes bytes, const char *text)
{
    return bytes.size && memmem(bytes.data, bytes.size, text, strlen(text));
}

/* A geometry's CRS may be "projjson:" and the key of its definition. */
static bool defines_crs(pq_bytes key, const pq_schema *schema)
{
    for (size_t i = 0; i < schema->root.leaf_count; i++) {
        pq_bytes crs = schema->leaves[i]->type.crs;
        pq_bytes scheme;
        if (pq_take(&crs, strlen("projjson:"), &scheme) && pq_bytes_is(scheme, "projjson:") &&
            pq_bytes_equal(crs, key))
            return true;
    }
    return false;
}

static condition condition_of(const pq_key_value *pair, const pq_schema *schema)
{
    /* pandas keeps a range index here, as its first and last row numbers. */
    if (pq_bytes_is(pair->key, "pandas") && (contains(pair->value, "\"kind\": \"range\"") ||
                                             contains(pair->value, "\"kind\":\"range\"")))
        return WHOLE_FILE;
    for (size_t i = 0; i < PQ_COUNT(known_keys); i++)
        if (pq_bytes_is(pair->key, known_keys[i].key))
            return known_keys[i].needs;
    return defines_crs(pair->key, schema) ? ANY_VALUES : WHOLE_FILE;
}

static bool has_all_columns(const pq_view_shape *shape, const pq_field *root)
{
    if (shape->column_count != root->child_count)
        return false;
    for (size_t i = 0; i < shape->column_count; i++) {
        const pq_field *field = shape->columns[i].field, *stored = &root->children[i];
        if (!pq_bytes_equal(shape->columns[i].label, stored->name) || field->parent->parent ||
            field->nullable != stored->nullable || !pq_fields_alike(field, stored))
            return false;
    }
    return true;
}

static const pq_key_value *find_pair(const pq_footer *footer, pq_bytes key)
{
    for (size_t i = 0; i < footer->key_value_count; i++)
        if (pq_bytes_equal(footer->key_values[i].key, key))
            return &footer->key_values[i];
    return NULL;
}

static bool has_pair(const pq_footer *footer, const pq_key_value *pair)
{
    const pq_key_value *own = find_pair(footer, pair->key);
    return own && pq_bytes_equal(own->value, pair->value);
}

static void note_arrow_schema(pq_key_values *pairs, const pq_view_shape *shape,
                              const pq_footer *footer, bool is_first)
{
    const pq_key_value *pair = find_pair(footer, pq_bytes_of(ARROW_SCHEMA));
    PQ_AUTO_BUFFER pq_buffer later = {0};
    pq_buffer *own = is_first ? &pairs->arrow_schema : &later;
    if (!pair || !pq_arrow_schema_project(pair->value, &footer->schema.root, shape, own) ||
        !pq_bytes_equal(pq_buffer_bytes(own), pq_buffer_bytes(&pairs->arrow_schema)))
        pq_buffer_free(&pairs->arrow_schema);
}

static pq_bytes copy_of(pq_bytes bytes, pq_arena *arena)
{
    return bytes.data ? (pq_bytes){(const uint8_t *)pq_arena_copy(arena, bytes), bytes.size}
                      : bytes;
}

/* They are needed until the output ends, and the rest of the footer is not. */
static void copy_pairs(pq_key_values *pairs, const pq_footer *footer)
{
    pairs->count = footer->key_value_count;
    pairs->first_rows = footer->rows;
    pairs->first = pq_arena_alloc(&pairs->arena, pairs->count, sizeof *pairs->first);
    pairs->shared = pq_arena_alloc(&pairs->arena, pairs->count, sizeof *pairs->shared);
    for (size_t i = 0; i < pairs->count; i++)
        pairs->first[i] = (pq_key_value){copy_of(footer->key_values[i].key, &pairs->arena),
                                         copy_of(footer->key_values[i].value, &pairs->arena)};
}

pq_status pq_key_values_note(pq_key_values *pairs, const pq_view_shape *shape, size_t part,
                             const pq_cancel *cancel, pq_error *err)
{
    if (pairs->files && (part == pairs->last_part || !pairs->count))
        return PQ_OK;
    PQ_AUTO pq_file *file = NULL;
    PQ_TRY(pq_table_part_open(shape->table, part, cancel, &file, err));
    if (!file)
        return PQ_OK;
    pairs->last_part = part;
    pairs->columns_differ |= !has_all_columns(shape, &file->footer->schema.root);
    bool is_first = pairs->files++ == 0;
    if (is_first)
        copy_pairs(pairs, file->footer);
    for (size_t i = 0; i < pairs->count; i++)
        pairs->shared[i] =
            is_first || (pairs->shared[i] && has_pair(file->footer, &pairs->first[i]));
    note_arrow_schema(pairs, shape, file->footer, is_first);
    return PQ_OK;
}

void pq_key_values_put(const pq_key_values *pairs, const pq_schema *schema, uint64_t rows,
                       pq_thrift_writer *t, int id)
{
    if (!pairs->count)
        return;
    condition met = pairs->columns_differ ? ANY_VALUES : ALL_COLUMNS;
    if (met == ALL_COLUMNS && pairs->files == 1 && rows == pairs->first_rows)
        met = WHOLE_FILE;

    PQ_AUTO_BUFFER pq_buffer items = {0};
    pq_thrift_writer item = {.out = &items};
    size_t count = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        const pq_key_value *pair = &pairs->first[i];
        pq_bytes value = pair->value;
        if (!pairs->shared[i] || condition_of(pair, schema) > met) {
            value = pq_buffer_bytes(&pairs->arrow_schema);
            if (!value.size || !pq_bytes_is(pair->key, ARROW_SCHEMA))
                continue;
        }
        pq_thrift_put_struct(&item, PQ_THRIFT_ITEM);
        pq_thrift_put_binary(&item, 1, pair->key);
        if (value.data)
            pq_thrift_put_binary(&item, 2, value);
        pq_thrift_put_end(&item);
        count++;
    }
    if (count)
        pq_thrift_put_encoded_list(t, id, PQ_PUT_STRUCT, count, pq_buffer_bytes(&items));
}

void pq_key_values_free(pq_key_values *pairs)
{
    pq_arena_free(&pairs->arena);
    pq_buffer_free(&pairs->arrow_schema);
}
