/* Rows gather in the open page until it reaches the page size. A chunk's first page decides its
 * encoding. With a dictionary, a full page shrinks to indices, and as many of those as fit are
 * stored as one page. The dictionary is given up at the first page that would overflow it.
 *
 * A categorical always has a dictionary: Polars reads no other pages of one, and pandas takes the
 * categories from it. */
#include "writer/chunk_writer.h"

#include <assert.h>
#include <libdeflate.h>

#include "writer/bloom_writer.h"
#include "writer/choose.h"
#include "writer/describe.h"
#include "writer/encode.h"

enum { MOST_CATEGORY_DICTIONARY_BYTES = 1 << 30, MOST_CARRIED_BYTES = 1 << 18 };

pq_chunk_writer pq_chunk_writer_make(const pq_field *leaf, size_t page_bytes, size_t resident_bytes,
                                     bool has_bloom, pq_spill *spill)
{
    pq_spool empty = {.spill = spill};
    return (pq_chunk_writer){
        .leaf = leaf,
        .page_bytes = page_bytes,
        .resident_bytes = resident_bytes,
        .has_bloom = has_bloom,
        .dictionary_page = empty,
        .data_pages = empty,
        .bloom_filter = empty,
        .hashes = empty,
    };
}

/* The header has its type, encoding and count of values. */
static pq_status store_page(pq_chunk_writer *chunk, pq_page_header header, pq_bytes body,
                            pq_encoder *encoder, pq_error *err)
{
    pq_bytes stored;
    PQ_TRY(pq_compress(&encoder->compressor, body, &stored, err));
    header.uncompressed_bytes = (uint32_t)body.size;
    header.compressed_bytes = (uint32_t)stored.size;
    header.has_crc = true;
    header.crc = libdeflate_crc32(0, stored.data, stored.size);

    PQ_AUTO_BUFFER pq_buffer encoded = {0};
    pq_put_page_header(&header, &encoded);
    chunk->uncompressed_bytes += encoded.size + body.size;
    pq_spool *spool = header.type == PQ_DATA_PAGE ? &chunk->data_pages : &chunk->dictionary_page;
    PQ_TRY(pq_spool_add(spool, pq_buffer_bytes(&encoded), err));
    return pq_spool_add(spool, stored, err);
}

static pq_status add_data_page(pq_chunk_writer *chunk, const pq_page_builder *builder,
                               pq_encoding encoding, const pq_stats_builder *stats,
                               pq_encoder *encoder, pq_error *err)
{
    const pq_field *leaf = chunk->leaf;
    pq_buffer *body = &encoder->body;
    body->size = 0;
    if (leaf->rep)
        pq_encode_levels(pq_buffer_bytes(&builder->rep), leaf->rep, body);
    if (leaf->def)
        pq_encode_levels(pq_buffer_bytes(&builder->def), leaf->def, body);
    if (encoding == PQ_RLE_DICTIONARY)
        pq_encode_indices((const uint32_t *)builder->values.data, builder->count,
                          chunk->dictionary.count, body);
    else
        pq_encode_direct(encoding, &leaf->type, pq_buffer_bytes(&builder->values), body);

    if (builder->entries > INT32_MAX)
        return pq_fail(err, PQ_LIMIT, "a page cannot hold %zu values", builder->entries);
    uint64_t start = chunk->data_pages.size;
    pq_page_header header = {
        .type = PQ_DATA_PAGE, .encoding = encoding, .values = (uint32_t)builder->entries};
    PQ_TRY(store_page(chunk, header, pq_buffer_bytes(body), encoder, err));
    pq_page_list_add(&chunk->pages, &leaf->type, builder->rows, chunk->data_pages.size - start,
                     stats);
    pq_stats_builder_merge(&chunk->stats, &leaf->type, stats);
    return PQ_OK;
}

static pq_status note_for_bloom(pq_chunk_writer *chunk, const pq_buffer *values, pq_error *err)
{
    if (!chunk->has_bloom)
        return PQ_OK;
    return pq_bloom_note(&chunk->hashes, &chunk->leaf->type, pq_buffer_bytes(values), err);
}

/* A huge row must not keep its memory, nor must a page where memory is short. */
static void empty_builder(const pq_chunk_writer *chunk, pq_page_builder *builder)
{
    if (pq_page_builder_bytes(builder) > PQ_MIN(chunk->resident_bytes, 2 * chunk->page_bytes))
        pq_page_builder_free(builder);
    pq_page_builder_clear(builder);
}

/* Adding the same values in the same order gives each the same index. */
static pq_status restore_dictionary(pq_chunk_writer *chunk, pq_encoder *encoder, pq_error *err)
{
    pq_page_builder *values = &chunk->shed_dictionary;
    if (!values->count)
        return PQ_OK;
    PQ_TRY(pq_page_builder_restore(values, err));
    pq_dict_builder_add(&chunk->dictionary, &chunk->leaf->type, values, UINT32_MAX,
                        &encoder->indices);
    assert(chunk->dictionary.count == values->count);
    pq_page_builder_free(values);
    return PQ_OK;
}

static pq_status end_coded_page(pq_chunk_writer *chunk, pq_encoder *encoder, pq_error *err)
{
    if (!chunk->coded.rows)
        return PQ_OK;
    PQ_TRY(pq_page_builder_restore(&chunk->coded, err));
    PQ_TRY(
        add_data_page(chunk, &chunk->coded, PQ_RLE_DICTIONARY, &chunk->coded_stats, encoder, err));
    chunk->coded_pages++;
    empty_builder(chunk, &chunk->coded);
    pq_stats_builder_free(&chunk->coded_stats);
    return PQ_OK;
}

/* fastparquet reads every row group by the dictionary of the last, so the next goes on from this.
 */
static void note_categories(pq_category_dictionary *categories, const pq_dict_builder *dictionary)
{
    pq_page_builder *listed = &categories->listed;
    if (dictionary->count <= listed->count)
        return;
    categories->has_grown = true;
    if (dictionary->values.size > MOST_CARRIED_BYTES) {
        categories->others += dictionary->count - listed->count;
        return;
    }
    listed->count = dictionary->count;
    listed->values.size = 0;
    pq_buffer_add(&listed->values, dictionary->values.data, dictionary->values.size);
}

static pq_status end_dictionary(pq_chunk_writer *chunk, pq_encoder *encoder, pq_error *err)
{
    pq_dict_builder *dictionary = &chunk->dictionary;
    PQ_TRY(end_coded_page(chunk, encoder, err));
    if (chunk->coded_pages) {
        pq_page_header header = {.type = PQ_DICTIONARY_PAGE,
                                 .encoding = PQ_PLAIN,
                                 .values = (uint32_t)dictionary->count};
        PQ_TRY(store_page(chunk, header, pq_buffer_bytes(&dictionary->values), encoder, err));
        PQ_TRY(note_for_bloom(chunk, &dictionary->values, err));
        if (chunk->categories)
            note_categories(chunk->categories, dictionary);
    }
    pq_dict_builder_free(dictionary);
    pq_page_builder_free(&chunk->coded);
    chunk->state = PQ_CHUNK_DIRECT;
    return PQ_OK;
}

/* The encoder holds the indices of the open page's values. */
static pq_status add_coded(pq_chunk_writer *chunk, const pq_stats_builder *stats,
                           pq_encoder *encoder, pq_error *err)
{
    const pq_page_builder *open = &chunk->open;
    pq_page_builder *coded = &chunk->coded;
    size_t index_bytes = encoder->indices.count * sizeof(uint32_t);
    size_t more = open->def.size + open->rep.size + index_bytes;
    if (pq_page_builder_bytes(coded) + more > chunk->page_bytes)
        PQ_TRY(end_coded_page(chunk, encoder, err));
    pq_buffer_add(&coded->def, open->def.data, open->def.size);
    pq_buffer_add(&coded->rep, open->rep.data, open->rep.size);
    pq_buffer_add(&coded->values, encoder->indices.items, index_bytes);
    coded->rows += open->rows;
    coded->entries += open->entries;
    coded->count += open->count;
    pq_stats_builder_merge(&chunk->coded_stats, &chunk->leaf->type, stats);
    return PQ_OK;
}

/* Moves the chunk to the state in which it will take the open page. If that is CODED, the
 * encoder holds the indices. */
static pq_status choose_state(pq_chunk_writer *chunk, bool more_follow, pq_encoder *encoder,
                              pq_error *err)
{
    const pq_type *type = &chunk->leaf->type;
    uint32_t limit = (uint32_t)(chunk->page_bytes * PQ_DICTIONARY_PAGES);
    if (chunk->categories) {
        limit = MOST_CATEGORY_DICTIONARY_BYTES;
        if (chunk->state == PQ_CHUNK_NEW)
            pq_dict_builder_add(&chunk->dictionary, type, &chunk->categories->listed, limit,
                                &encoder->indices);
        chunk->state = PQ_CHUNK_CODED;
    }
    bool coded =
        type->physical != PQ_BOOLEAN &&
        pq_dict_builder_add(&chunk->dictionary, type, &chunk->open, limit, &encoder->indices);
    if (coded && chunk->state == PQ_CHUNK_CODED)
        return PQ_OK;

    pq_direct_choice direct;
    PQ_TRY(pq_choose_direct(type, &chunk->open, encoder, &direct, err));
    chunk->encoding = direct.encoding;
    if (coded)
        PQ_TRY(pq_choose_dictionary(&chunk->dictionary, limit, more_follow, direct.bytes, encoder,
                                    &coded, err));
    if (!coded)
        return end_dictionary(chunk, encoder, err);
    chunk->state = PQ_CHUNK_CODED;
    return PQ_OK;
}

static pq_status end_open_page(pq_chunk_writer *chunk, bool more_follow, pq_encoder *encoder,
                               pq_error *err)
{
    pq_page_builder *open = &chunk->open;
    __attribute__((cleanup(pq_stats_builder_free))) pq_stats_builder stats = {0};
    PQ_TRY(pq_page_builder_restore(open, err));
    PQ_TRY(restore_dictionary(chunk, encoder, err));
    pq_stats_builder_find(&chunk->leaf->type, open, &stats);
    if (chunk->state != PQ_CHUNK_DIRECT)
        PQ_TRY(choose_state(chunk, more_follow, encoder, err));
    if (chunk->state == PQ_CHUNK_CODED) {
        PQ_TRY(add_coded(chunk, &stats, encoder, err));
    } else {
        PQ_TRY(add_data_page(chunk, open, chunk->encoding, &stats, encoder, err));
        PQ_TRY(note_for_bloom(chunk, &open->values, err));
    }
    empty_builder(chunk, open);
    return PQ_OK;
}

pq_status pq_chunk_writer_add(pq_chunk_writer *chunk, pq_supply *supply, size_t rows,
                              pq_encoder *encoder, pq_error *err)
{
    while (rows) {
        rows -= pq_page_builder_take(&chunk->open, chunk->leaf, supply, rows, chunk->page_bytes);
        if (pq_page_builder_bytes(&chunk->open) >= chunk->page_bytes)
            PQ_TRY(end_open_page(chunk, true, encoder, err));
    }
    pq_spill *spill = chunk->data_pages.spill;
    PQ_TRY(pq_page_builder_shelve(&chunk->coded, chunk->resident_bytes, spill, err));
    return pq_page_builder_shelve(&chunk->open, chunk->resident_bytes, spill, err);
}

uint64_t pq_chunk_writer_bytes(const pq_chunk_writer *chunk)
{
    bool is_listed = chunk->categories && chunk->state == PQ_CHUNK_CODED;
    return chunk->dictionary_page.size + chunk->data_pages.size + chunk->dictionary.values.size +
           pq_page_builder_bytes(&chunk->shed_dictionary) + pq_page_builder_bytes(&chunk->coded) +
           pq_page_builder_bytes(&chunk->open) -
           (is_listed ? chunk->categories->listed.values.size : 0);
}

pq_status pq_chunk_writer_shed(pq_chunk_writer *chunk, pq_error *err)
{
    if (chunk->dictionary.count) {
        chunk->shed_dictionary =
            (pq_page_builder){.count = chunk->dictionary.count, .values = chunk->dictionary.values};
        chunk->dictionary.values = (pq_buffer){0};
        pq_dict_builder_free(&chunk->dictionary);
    }
    pq_page_builder *builders[] = {&chunk->open, &chunk->coded, &chunk->shed_dictionary};
    for (size_t i = 0; i < PQ_COUNT(builders); i++) {
        if (!builders[i]->entries && !builders[i]->count)
            pq_page_builder_free(builders[i]);
        PQ_TRY(pq_page_builder_shelve(builders[i], 0, chunk->data_pages.spill, err));
        PQ_TRY(pq_spool_shed(&builders[i]->shelf, err));
    }
    PQ_TRY(pq_spool_shed(&chunk->dictionary_page, err));
    PQ_TRY(pq_spool_shed(&chunk->data_pages, err));
    return pq_spool_shed(&chunk->hashes, err);
}

pq_status pq_chunk_writer_finish(pq_chunk_writer *chunk, pq_encoder *encoder, pq_error *err)
{
    if (chunk->open.rows)
        PQ_TRY(end_open_page(chunk, false, encoder, err));
    pq_page_builder_free(&chunk->open);
    PQ_TRY(restore_dictionary(chunk, encoder, err));
    if (chunk->state == PQ_CHUNK_CODED)
        PQ_TRY(end_dictionary(chunk, encoder, err));
    return chunk->has_bloom ? pq_bloom_write(&chunk->hashes, &chunk->bloom_filter, err) : PQ_OK;
}

void pq_chunk_writer_reset(pq_chunk_writer *chunk)
{
    pq_spool_free(&chunk->dictionary_page);
    pq_spool_free(&chunk->data_pages);
    pq_spool_free(&chunk->bloom_filter);
    pq_spool_free(&chunk->hashes);
    pq_page_list_free(&chunk->pages);
    pq_stats_builder_free(&chunk->stats);
    pq_stats_builder_free(&chunk->coded_stats);
    pq_page_builder_free(&chunk->open);
    pq_page_builder_free(&chunk->coded);
    pq_dict_builder_free(&chunk->dictionary);
    pq_page_builder_free(&chunk->shed_dictionary);
    pq_category_dictionary *categories = chunk->categories;
    *chunk = pq_chunk_writer_make(chunk->leaf, chunk->page_bytes, chunk->resident_bytes,
                                  chunk->has_bloom, chunk->hashes.spill);
    chunk->categories = categories;
}
