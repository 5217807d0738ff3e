/* The numbers are the fields' ids in parquet.thrift. */
#include "writer/describe.h"

#include "query/order.h"
#include "writer/out_schema.h"

/* The repeated group between a list or a map and its children. */
static const char *wrapper_name(const pq_field *field)
{
    return field->shape == PQ_SHAPE_LIST ? "list" : "key_value";
}

static size_t count_elements(const pq_field *field)
{
    size_t count = 1 + (size_t)pq_field_repeats(field);
    for (uint32_t i = 0; i < field->child_count; i++)
        count += count_elements(&field->children[i]);
    return count;
}

static void put_annotations(pq_thrift_writer *t, const pq_element *element)
{
    if (element->converted != PQ_CONVERTED_NONE)
        pq_thrift_put_i32(t, 6, element->converted);
    if (element->scale != -1)
        pq_thrift_put_i32(t, 7, element->scale);
    if (element->precision != -1)
        pq_thrift_put_i32(t, 8, element->precision);
    if (element->has_field_id)
        pq_thrift_put_i32(t, 9, element->field_id);
    if (element->logical.size)
        pq_thrift_put_encoded(t, 10, PQ_PUT_STRUCT, element->logical);
}

static void put_field(pq_thrift_writer *t, const pq_field *field)
{
    bool is_leaf = field->shape == PQ_SHAPE_LEAF;
    pq_thrift_put_struct(t, PQ_THRIFT_ITEM);
    if (is_leaf)
        pq_thrift_put_i32(t, 1, field->type.physical);
    if (is_leaf && field->type.physical == PQ_FIXED_LEN_BYTE_ARRAY)
        pq_thrift_put_i32(t, 2, (int32_t)field->type.width);
    pq_thrift_put_i32(t, 3, field->nullable ? PQ_OPTIONAL : PQ_REQUIRED);
    pq_thrift_put_binary(t, 4, field->name);
    if (!is_leaf)
        pq_thrift_put_i32(t, 5, pq_field_repeats(field) ? 1 : (int32_t)field->child_count);
    put_annotations(t, field->element);
    pq_thrift_put_end(t);

    if (pq_field_repeats(field)) {
        pq_thrift_put_struct(t, PQ_THRIFT_ITEM);
        pq_thrift_put_i32(t, 3, PQ_REPEATED);
        pq_thrift_put_text(t, 4, wrapper_name(field));
        pq_thrift_put_i32(t, 5, (int32_t)field->child_count);
        pq_thrift_put_end(t);
    }
    for (uint32_t i = 0; i < field->child_count; i++)
        put_field(t, &field->children[i]);
}

void pq_put_schema(pq_thrift_writer *t, int id, const pq_field *root)
{
    pq_thrift_put_list(t, id, PQ_PUT_STRUCT, count_elements(root));
    pq_thrift_put_struct(t, PQ_THRIFT_ITEM);
    pq_thrift_put_text(t, 4, "schema");
    pq_thrift_put_i32(t, 5, (int32_t)root->child_count);
    pq_thrift_put_end(t);
    for (uint32_t i = 0; i < root->child_count; i++)
        put_field(t, &root->children[i]);
}

/* `below` is how many names follow this field's. The list starts once its length is known. */
static void put_path(pq_thrift_writer *t, int id, const pq_field *field, size_t below)
{
    if (!field->parent) {
        pq_thrift_put_list(t, id, PQ_PUT_BINARY, below);
        return;
    }
    put_path(t, id, field->parent, below + 1 + (size_t)pq_field_repeats(field));
    pq_thrift_put_binary(t, PQ_THRIFT_ITEM, field->name);
    if (pq_field_repeats(field))
        pq_thrift_put_text(t, PQ_THRIFT_ITEM, wrapper_name(field));
}

static void put_encodings(pq_thrift_writer *t, int id, const pq_chunk_writer *chunk)
{
    unsigned used = 1U << PQ_RLE;
    if (chunk->coded_pages)
        used |= 1U << PQ_PLAIN | 1U << PQ_RLE_DICTIONARY;
    if (chunk->coded_pages < chunk->pages.count)
        used |= 1U << chunk->encoding;
    pq_thrift_put_list(t, id, PQ_PUT_I32, (size_t)__builtin_popcount(used));
    for (; used; used &= used - 1)
        pq_thrift_put_i32(t, PQ_THRIFT_ITEM, __builtin_ctz(used));
}

static void put_page_count(pq_thrift_writer *t, pq_page_type type, pq_encoding encoding,
                           size_t count)
{
    if (!count)
        return;
    pq_thrift_put_struct(t, PQ_THRIFT_ITEM);
    pq_thrift_put_i32(t, 1, type);
    pq_thrift_put_i32(t, 2, encoding);
    pq_thrift_put_i32(t, 3, (int32_t)count);
    pq_thrift_put_end(t);
}

static void put_page_counts(pq_thrift_writer *t, int id, const pq_chunk_writer *chunk)
{
    size_t dictionaries = chunk->coded_pages > 0;
    size_t direct_pages = chunk->pages.count - chunk->coded_pages;
    pq_thrift_put_list(t, id, PQ_PUT_STRUCT, 2 * dictionaries + (direct_pages > 0));
    put_page_count(t, PQ_DICTIONARY_PAGE, PQ_PLAIN, dictionaries);
    put_page_count(t, PQ_DATA_PAGE, PQ_RLE_DICTIONARY, chunk->coded_pages);
    put_page_count(t, PQ_DATA_PAGE, chunk->encoding, direct_pages);
}

static void put_statistics(pq_thrift_writer *t, int id, const pq_type *type,
                           const pq_stats_builder *stats)
{
    pq_thrift_put_struct(t, id);
    pq_thrift_put_i64(t, 3, (int64_t)stats->nulls);
    /* Bounds leave NaN out. Readers that do not know nan_count would skip the chunk when they look
     * for NaN, or for x != 1, so such a chunk states its bounds only in its column index. */
    if (pq_stats_builder_have_bounds(stats) && !stats->nans) {
        pq_thrift_put_binary(t, 5, pq_buffer_bytes(&stats->max.value));
        pq_thrift_put_binary(t, 6, pq_buffer_bytes(&stats->min.value));
        pq_thrift_put_bool(t, 7, stats->max.exact);
        pq_thrift_put_bool(t, 8, stats->min.exact);
    }
    if (pq_type_is_float(type))
        pq_thrift_put_i64(t, 9, (int64_t)stats->nans);
    pq_thrift_put_end(t);
}

void pq_put_chunk(pq_thrift_writer *t, int id, const pq_chunk_writer *chunk, pq_codec codec,
                  const pq_chunk_place *place)
{
    pq_thrift_put_struct(t, id);
    pq_thrift_put_i32(t, 1, chunk->leaf->type.physical);
    put_encodings(t, 2, chunk);
    put_path(t, 3, chunk->leaf, 0);
    pq_thrift_put_i32(t, 4, codec);
    pq_thrift_put_i64(t, 5, (int64_t)(chunk->stats.values + chunk->stats.nulls));
    pq_thrift_put_i64(t, 6, (int64_t)chunk->uncompressed_bytes);
    pq_thrift_put_i64(t, 7, place->dictionary_page.size + place->data_pages.size);
    pq_thrift_put_i64(t, 9, place->data_pages.offset);
    if (place->dictionary_page.size)
        pq_thrift_put_i64(t, 11, place->dictionary_page.offset);
    put_statistics(t, 12, &chunk->leaf->type, &chunk->stats);
    put_page_counts(t, 13, chunk);
    if (place->bloom_filter.size) {
        pq_thrift_put_i64(t, 14, place->bloom_filter.offset);
        pq_thrift_put_i32(t, 15, (int32_t)place->bloom_filter.size);
    }
    pq_thrift_put_end(t);
}

void pq_put_plain_chunk(pq_thrift_writer *t, int id, const pq_field *leaf,
                        const pq_plain_chunk *chunk)
{
    pq_thrift_put_struct(t, id);
    pq_thrift_put_i32(t, 1, leaf->type.physical);
    pq_thrift_put_list(t, 2, PQ_PUT_I32, 1);
    pq_thrift_put_i32(t, PQ_THRIFT_ITEM, PQ_PLAIN);
    pq_thrift_put_i32(t, 4, chunk->codec);
    pq_thrift_put_i64(t, 5, (int64_t)chunk->entries);
    pq_thrift_put_i64(t, 6, (int64_t)chunk->uncompressed_bytes);
    pq_thrift_put_i64(t, 7, chunk->page.size);
    pq_thrift_put_i64(t, 9, chunk->page.offset);
    pq_thrift_put_end(t);
}

void pq_put_page_header(const pq_page_header *header, pq_buffer *out)
{
    pq_thrift_writer t = {.out = out};
    pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
    pq_thrift_put_i32(&t, 1, header->type);
    pq_thrift_put_i32(&t, 2, (int32_t)header->uncompressed_bytes);
    pq_thrift_put_i32(&t, 3, (int32_t)header->compressed_bytes);
    if (header->has_crc)
        pq_thrift_put_i32(&t, 4, (int32_t)header->crc);
    pq_thrift_put_struct(&t, header->type == PQ_DATA_PAGE ? 5 : 7);
    pq_thrift_put_i32(&t, 1, (int32_t)header->values);
    pq_thrift_put_i32(&t, 2, header->encoding);
    if (header->type == PQ_DATA_PAGE) {
        pq_thrift_put_i32(&t, 3, PQ_RLE);
        pq_thrift_put_i32(&t, 4, PQ_RLE);
    }
    pq_thrift_put_end(&t);
    pq_thrift_put_end(&t);
}
