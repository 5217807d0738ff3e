#include "writer/file_writer.h"

#include "writer/describe.h"

#define MAGIC "PAR1"

/* How far the footer has come through the chunks. */
typedef struct {
    const pq_written_chunk *entry;
    pq_bytes descriptions;
    int64_t column_index, offset_index;
} reading;

pq_file_writer pq_file_writer_make(const pq_schema *schema, pq_codec codec, pq_destination *to,
                                   pq_spill *spill, const pq_cancel *cancel)
{
    pq_file_writer file = {
        .schema = schema,
        .codec = codec,
        .sink = {.to = to, .cancel = cancel, .offset = strlen(MAGIC)},
        .column_indexes.spill = spill,
        .offset_indexes.spill = spill,
    };
    pq_buffer_add_text(&file.sink.pending, MAGIC);
    return file;
}

void pq_file_writer_free(pq_file_writer *file)
{
    pq_buffer_free(&file->sink.pending);
    pq_array_free(&file->sorting);
    pq_array_free(&file->groups);
    pq_array_free(&file->chunks);
    pq_buffer_free(&file->descriptions);
    pq_spool_free(&file->column_indexes);
    pq_spool_free(&file->offset_indexes);
}

static pq_status check_footer_size(size_t size, pq_error *err)
{
    if (size <= PQ_MAX_FOOTER_BYTES)
        return PQ_OK;
    return pq_fail(err, PQ_LIMIT,
                   "the footer would be over the limit of 256 MiB: raise -o row_group_size");
}

static pq_status record_chunk(pq_file_writer *file, const pq_chunk_writer *chunk,
                              const pq_chunk_place *place, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer column_index = {0};
    PQ_AUTO_BUFFER pq_buffer offset_index = {0};
    size_t start = file->descriptions.size;
    pq_put_chunk(&(pq_thrift_writer){.out = &file->descriptions}, PQ_THRIFT_ITEM, chunk,
                 file->codec, place);
    pq_page_list_column_index(&chunk->pages, &chunk->leaf->type, &column_index);
    pq_page_list_offset_index(&chunk->pages, place->data_pages.offset, &offset_index);
    pq_written_chunk entry = {file->descriptions.size - start, column_index.size,
                              offset_index.size};
    pq_array_push(&file->chunks, entry);
    PQ_TRY(pq_spool_add(&file->column_indexes, pq_buffer_bytes(&column_index), err));
    return pq_spool_add(&file->offset_indexes, pq_buffer_bytes(&offset_index), err);
}

pq_status pq_file_writer_add_group(pq_file_writer *file, pq_chunk_writer *chunks, uint64_t rows,
                                   pq_error *err)
{
    size_t count = file->schema->root.leaf_count;
    pq_sink *sink = &file->sink;
    PQ_AUTO_FREE pq_chunk_place *places = pq_alloc(count, sizeof *places);
    pq_written_group group = {.rows = rows, .pages.offset = (int64_t)sink->offset};
    for (size_t i = 0; i < count; i++) {
        PQ_TRY(
            pq_sink_add_spool(sink, &chunks[i].dictionary_page, &places[i].dictionary_page, err));
        PQ_TRY(pq_sink_add_spool(sink, &chunks[i].data_pages, &places[i].data_pages, err));
        group.uncompressed_bytes += chunks[i].uncompressed_bytes;
    }
    group.pages.size = (int64_t)sink->offset - group.pages.offset;
    for (size_t i = 0; i < count; i++) {
        PQ_TRY(pq_sink_add_spool(sink, &chunks[i].bloom_filter, &places[i].bloom_filter, err));
        PQ_TRY(record_chunk(file, &chunks[i], &places[i], err));
        pq_chunk_writer_reset(&chunks[i]);
    }
    pq_array_push(&file->groups, group);
    file->rows += rows;
    return check_footer_size(file->descriptions.size, err);
}

static void put_chunk_entry(pq_thrift_writer *t, reading *at)
{
    const pq_written_chunk *entry = at->entry++;
    pq_bytes description = {0};
    pq_take(&at->descriptions, entry->description, &description);
    pq_thrift_put_struct(t, PQ_THRIFT_ITEM);
    pq_thrift_put_i64(t, 2, 0);
    pq_thrift_put_encoded(t, 3, PQ_PUT_STRUCT, description);
    pq_thrift_put_i64(t, 4, at->offset_index);
    pq_thrift_put_i32(t, 5, (int32_t)entry->offset_index);
    if (entry->column_index) {
        pq_thrift_put_i64(t, 6, at->column_index);
        pq_thrift_put_i32(t, 7, (int32_t)entry->column_index);
    }
    pq_thrift_put_end(t);
    at->offset_index += (int64_t)entry->offset_index;
    at->column_index += (int64_t)entry->column_index;
}

static void put_sorting(pq_thrift_writer *t, int id, const pq_file_writer *file)
{
    if (file->sorting.count)
        pq_thrift_put_list(t, id, PQ_PUT_STRUCT, file->sorting.count);
    PQ_EACH (column, &file->sorting) {
        pq_thrift_put_struct(t, PQ_THRIFT_ITEM);
        pq_thrift_put_i32(t, 1, (int32_t)column->leaf);
        pq_thrift_put_bool(t, 2, column->descending);
        pq_thrift_put_bool(t, 3, false);
        pq_thrift_put_end(t);
    }
}

static void put_groups(pq_thrift_writer *t, int id, const pq_file_writer *file, reading at)
{
    const pq_written_group *groups = file->groups.items;
    size_t count = file->groups.count;
    size_t leaves = file->schema->root.leaf_count;
    pq_thrift_put_list(t, id, PQ_PUT_STRUCT, count);
    for (size_t i = 0; i < count; i++) {
        pq_thrift_put_struct(t, PQ_THRIFT_ITEM);
        pq_thrift_put_list(t, 1, PQ_PUT_STRUCT, leaves);
        for (size_t leaf = 0; leaf < leaves; leaf++)
            put_chunk_entry(t, &at);
        pq_thrift_put_i64(t, 2, (int64_t)groups[i].uncompressed_bytes);
        pq_thrift_put_i64(t, 3, (int64_t)groups[i].rows);
        put_sorting(t, 4, file);
        pq_thrift_put_i64(t, 5, groups[i].pages.offset);
        pq_thrift_put_i64(t, 6, groups[i].pages.size);
        pq_thrift_put_end(t);
    }
}

static void put_pairs(pq_thrift_writer *t, int id, pq_pairs pairs)
{
    if (pairs.count)
        pq_thrift_put_list(t, id, PQ_PUT_STRUCT, pairs.count);
    for (size_t i = 0; i < pairs.count; i++) {
        pq_thrift_put_struct(t, PQ_THRIFT_ITEM);
        pq_thrift_put_binary(t, 1, pairs.items[i].key);
        if (pairs.items[i].value.data)
            pq_thrift_put_binary(t, 2, pairs.items[i].value);
        pq_thrift_put_end(t);
    }
}

static void put_footer(const pq_file_writer *file, pq_pairs pairs, reading at, pq_buffer *out)
{
    size_t leaves = file->schema->root.leaf_count;
    pq_thrift_writer t = {.out = out};
    pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
    pq_thrift_put_i32(&t, 1, 1);
    pq_put_schema(&t, 2, &file->schema->root);
    pq_thrift_put_i64(&t, 3, (int64_t)file->rows);
    put_groups(&t, 4, file, at);
    put_pairs(&t, 5, pairs);
    pq_thrift_put_text(&t, 6, "parquetfs version " PQ_VERSION);
    pq_thrift_put_list(&t, 7, PQ_PUT_STRUCT, leaves);
    for (size_t i = 0; i < leaves; i++)
        pq_thrift_put_choice(&t, PQ_THRIFT_ITEM, PQ_ORDER_TYPE);
    pq_thrift_put_end(&t);
}

pq_status pq_file_writer_finish(pq_file_writer *file, pq_pairs pairs, pq_error *err)
{
    pq_extent column_indexes;
    pq_extent offset_indexes;
    PQ_TRY(pq_sink_add_spool(&file->sink, &file->column_indexes, &column_indexes, err));
    PQ_TRY(pq_sink_add_spool(&file->sink, &file->offset_indexes, &offset_indexes, err));

    PQ_AUTO_BUFFER pq_buffer footer = {0};
    reading start = {file->chunks.items, pq_buffer_bytes(&file->descriptions),
                     column_indexes.offset, offset_indexes.offset};
    put_footer(file, pairs, start, &footer);
    PQ_TRY(check_footer_size(footer.size, err));
    uint32_t size = (uint32_t)footer.size;
    pq_buffer_add(&footer, &size, sizeof size);
    pq_buffer_add_text(&footer, MAGIC);
    PQ_TRY(pq_sink_add(&file->sink, pq_buffer_bytes(&footer), err));
    return pq_sink_flush(&file->sink, err);
}
