#include "support/craft.h"

#include <unistd.h>

#include "parquet/thrift_writer.h"
#include "support/unit.h"

static void put_page_details(pq_thrift_writer *t, const page_spec *page)
{
    if (page->type == PQ_DICTIONARY_PAGE) {
        pq_thrift_put_struct(t, 7);
        pq_thrift_put_i32(t, 1, (int32_t)page->values);
        pq_thrift_put_i32(t, 2, page->encoding);
    } else if (page->type == PQ_DATA_PAGE_V2) {
        pq_thrift_put_struct(t, 8);
        int32_t fields[] = {(int32_t)page->values,    0,
                            (int32_t)page->rows,      page->encoding,
                            (int32_t)page->def_bytes, (int32_t)page->rep_bytes};
        for (int i = 0; i < 6; i++)
            pq_thrift_put_i32(t, i + 1, fields[i]);
        if (page->says_uncompressed)
            pq_thrift_put_bool(t, 7, false);
    } else if (page->type == PQ_DATA_PAGE) {
        pq_thrift_put_struct(t, 5);
        pq_thrift_put_i32(t, 1, (int32_t)page->values);
        pq_thrift_put_i32(t, 2, page->encoding);
        pq_thrift_put_i32(t, 3, page->legacy_levels ? PQ_BIT_PACKED : PQ_RLE);
        pq_thrift_put_i32(t, 4, page->legacy_levels ? PQ_BIT_PACKED : PQ_RLE);
        if (page->statistics_bytes) {
            PQ_AUTO_FREE uint8_t *bound = pq_alloc(1, page->statistics_bytes);
            pq_thrift_put_struct(t, 5);
            pq_thrift_put_binary(t, 5, (pq_bytes){bound, page->statistics_bytes});
            pq_thrift_put_end(t);
        }
    } else {
        return;
    }
    pq_thrift_put_end(t);
}

static void begin(craft *file)
{
    if (!file->bytes.size)
        pq_buffer_add_text(&file->bytes, "PAR1");
}

void craft_page(craft *file, page_spec page)
{
    begin(file);
    written_page written = {.offset = (int64_t)file->bytes.size, .spec = page};
    pq_thrift_writer t = {.out = &file->bytes};
    pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
    pq_thrift_put_i32(&t, 1, page.type);
    pq_thrift_put_i32(
        &t, 2, (int32_t)(page.uncompressed_bytes ? page.uncompressed_bytes : page.body.size));
    pq_thrift_put_i32(&t, 3, (int32_t)page.body.size);
    if (page.has_crc)
        pq_thrift_put_i32(&t, 4, (int32_t)page.crc);
    put_page_details(&t, &page);
    pq_thrift_put_end(&t);
    written.header_bytes = (int32_t)((int64_t)file->bytes.size - written.offset);
    written.size = written.header_bytes + (int32_t)page.body.size;
    pq_buffer_add(&file->bytes, page.body.data, page.body.size);
    pq_array_push(&file->pages, written);
}

static void put_offset_index(craft *file, const chunk_spec *chunk)
{
    const written_page *pages = file->pages.items;
    size_t count = file->pages.count;
    size_t first = pages[0].spec.type == PQ_DICTIONARY_PAGE;
    pq_thrift_writer t = {.out = &file->bytes};
    pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
    pq_thrift_put_list(&t, 1, PQ_PUT_STRUCT, count - first);
    for (size_t i = first; i < count; i++) {
        pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
        pq_thrift_put_i64(&t, 1, pages[i].offset);
        pq_thrift_put_i32(&t, 2,
                          pages[i].size - chunk->index_omits_headers * pages[i].header_bytes);
        pq_thrift_put_i64(&t, 3, (int64_t)chunk->first_rows[i - first]);
        pq_thrift_put_end(&t);
    }
    pq_thrift_put_end(&t);
}

/* The dictionary's offset is never stated: data_page_offset points at it, as old writers had it. */
static void put_chunk_metadata(pq_thrift_writer *t, const craft *file, const chunk_spec *chunk)
{
    const written_page *pages = file->pages.items;
    size_t count = file->pages.count;
    int64_t values = chunk->values_error, size = chunk->size_error;
    pq_thrift_put_struct(t, 3);
    pq_thrift_put_i32(t, 1, file->type);
    pq_thrift_put_list(t, 2, PQ_PUT_I32, count);
    for (size_t i = 0; i < count; i++) {
        pq_thrift_put_i32(t, PQ_THRIFT_ITEM, pages[i].spec.encoding);
        values += pages[i].spec.type == PQ_DICTIONARY_PAGE ? 0 : pages[i].spec.values;
        size += pages[i].size;
    }
    pq_thrift_put_i32(t, 4, file->codec);
    pq_thrift_put_i64(t, 5, values);
    pq_thrift_put_i64(t, 6, size);
    pq_thrift_put_i64(t, 7, size);
    pq_thrift_put_i64(t, 9, count ? pages[0].offset : 0);
    if (chunk->zero_dictionary_offset)
        pq_thrift_put_i64(t, 11, 0);
    pq_thrift_put_end(t);
}

void craft_end_group(craft *file, chunk_spec chunk)
{
    pq_thrift_writer t = {.out = &file->groups};
    pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
    pq_thrift_put_list(&t, 1, PQ_PUT_STRUCT, 1);
    pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
    pq_thrift_put_i64(&t, 2, 0);
    put_chunk_metadata(&t, file, &chunk);
    if (chunk.first_rows) {
        size_t offset = file->bytes.size;
        put_offset_index(file, &chunk);
        pq_thrift_put_i64(&t, 4, (int64_t)offset);
        pq_thrift_put_i32(&t, 5, (int32_t)(file->bytes.size - offset));
    }
    pq_thrift_put_end(&t);
    pq_thrift_put_i64(&t, 2, 0);
    pq_thrift_put_i64(&t, 3, (int64_t)chunk.rows);
    pq_thrift_put_end(&t);
    file->group_count++;
    file->pages.count = 0;
}

static void put_footer(craft *file)
{
    begin(file);
    size_t start = file->bytes.size;
    pq_thrift_writer t = {.out = &file->bytes};
    pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
    pq_thrift_put_i32(&t, 1, 1);
    pq_thrift_put_list(&t, 2, PQ_PUT_STRUCT, 2);
    pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
    pq_thrift_put_text(&t, 4, "schema");
    pq_thrift_put_i32(&t, 5, 1);
    pq_thrift_put_end(&t);
    pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
    pq_thrift_put_i32(&t, 1, file->type);
    pq_thrift_put_i32(&t, 3, file->repetition);
    pq_thrift_put_text(&t, 4, "x");
    pq_thrift_put_end(&t);
    pq_thrift_put_i64(&t, 3, 0);
    pq_thrift_put_list(&t, 4, PQ_PUT_STRUCT, file->group_count);
    pq_buffer_add(&file->bytes, file->groups.data, file->groups.size);
    if (file->created_by)
        pq_thrift_put_text(&t, 6, file->created_by);
    pq_thrift_put_end(&t);
    uint32_t length = (uint32_t)(file->bytes.size - start);
    pq_buffer_add(&file->bytes, &length, sizeof length);
    pq_buffer_add_text(&file->bytes, "PAR1");
}

pq_table *craft_open(craft *file, pq_settings settings)
{
    put_footer(file);
    strcpy(file->path, "/tmp/craft-XXXXXX");
    int fd = mkstemp(file->path);
    assert_int_equal(write(fd, file->bytes.data, file->bytes.size), file->bytes.size);
    close(fd);

    pq_error err;
    pq_stat stat;
    file->runtime = pq_runtime_new(settings);
    assert_ok(
        pq_store_open(file->runtime, file->path, &(pq_store_options){0}, NULL, &file->store, &err));
    assert_ok(pq_store_stat(file->store, "", NULL, &stat, &err));
    assert_ok(pq_table_open_file(file->runtime, file->store, "", &stat, NULL, &file->table, &err));
    return file->table;
}

void craft_close(craft *file)
{
    pq_runtime_drain(file->runtime);
    assert_int_equal(pq_budget_look(file->runtime->budget).leases, 0);
    pq_release(file->table);
    pq_store_close(file->store);
    pq_runtime_free(file->runtime);
    unlink(file->path);
    pq_buffer_free(&file->bytes);
    pq_buffer_free(&file->groups);
    pq_array_free(&file->pages);
}
