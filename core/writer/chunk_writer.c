/* Rows gather in a draft until it reaches the page size. The first draft of a chunk decides the
 * encoding. Without a dictionary, each draft is a page. With one, drafts shrink to indices, and as
 * many as fit share a page; the draft that would overflow the dictionary ends its use. */
#include "writer/chunk_writer.h"

#include <libdeflate.h>

#include "parquet/page_header.h"
#include "parquet/thrift_writer.h"
#include "writer/bloom_writer.h"
#include "writer/choose.h"
#include "writer/encode.h"

pq_chunk_writer pq_chunk_writer_make(const pq_field *leaf, size_t page_bytes, size_t draft_bytes,
                                     bool has_bloom, pq_spill *spill)
{
    pq_spool empty = {.spill = spill};
    return (pq_chunk_writer){
        .leaf = leaf,
        .page_bytes = page_bytes,
        .draft_bytes = draft_bytes,
        .has_bloom = has_bloom,
        .dictionary_page = empty,
        .data_pages = empty,
        .bloom_filter = empty,
        .hashes = empty,
    };
}

static void put_page_header(const pq_page_header *header, pq_buffer *out)
{
    pq_thrift_writer t = {.out = out};
    pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
    pq_thrift_put_i32(&t, 1, header->type);
    pq_thrift_put_i32(&t, 2, (int32_t)header->uncompressed_bytes);
    pq_thrift_put_i32(&t, 3, (int32_t)header->compressed_bytes);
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

/* The header has its type, encoding and count of values. */
static pq_status store_page(pq_chunk_writer *chunk, pq_page_header header, pq_bytes body,
                            pq_workspace *workspace, pq_error *err)
{
    pq_bytes stored;
    PQ_TRY(pq_compress(&workspace->compressor, body, &stored, err));
    header.uncompressed_bytes = (uint32_t)body.size;
    header.compressed_bytes = (uint32_t)stored.size;
    header.crc = libdeflate_crc32(0, stored.data, stored.size);

    PQ_AUTO_BUFFER pq_buffer encoded = {0};
    put_page_header(&header, &encoded);
    chunk->uncompressed_bytes += encoded.size + body.size;
    pq_spool *spool = header.type == PQ_DATA_PAGE ? &chunk->data_pages : &chunk->dictionary_page;
    PQ_TRY(pq_spool_add(spool, pq_buffer_bytes(&encoded), err));
    return pq_spool_add(spool, stored, err);
}

static pq_status add_data_page(pq_chunk_writer *chunk, const pq_draft *draft, pq_encoding encoding,
                               const pq_extremes *extremes, pq_workspace *workspace, pq_error *err)
{
    const pq_field *leaf = chunk->leaf;
    pq_buffer *body = &workspace->body;
    body->size = 0;
    if (leaf->rep)
        pq_encode_levels(pq_buffer_bytes(&draft->rep), leaf->rep, body);
    if (leaf->def)
        pq_encode_levels(pq_buffer_bytes(&draft->def), leaf->def, body);
    if (encoding == PQ_RLE_DICTIONARY)
        pq_encode_indices(pq_buffer_bytes(&draft->values), chunk->lexicon.count, body);
    else
        pq_encode_direct(encoding, &leaf->type, pq_buffer_bytes(&draft->values), body);

    if (draft->entries > INT32_MAX)
        return pq_fail(err, PQ_LIMIT, "a page cannot hold %zu values", draft->entries);
    uint64_t start = chunk->data_pages.size;
    pq_page_header header = {
        .type = PQ_DATA_PAGE, .encoding = encoding, .values = (uint32_t)draft->entries};
    PQ_TRY(store_page(chunk, header, pq_buffer_bytes(body), workspace, err));
    pq_page_list_add(&chunk->pages, &leaf->type, draft->rows, chunk->data_pages.size - start,
                     extremes);
    pq_extremes_merge(&chunk->extremes, &leaf->type, extremes);
    return PQ_OK;
}

static pq_status note_for_bloom(pq_chunk_writer *chunk, const pq_buffer *values, pq_error *err)
{
    if (!chunk->has_bloom)
        return PQ_OK;
    return pq_bloom_note(&chunk->hashes, &chunk->leaf->type, pq_buffer_bytes(values), err);
}

/* A huge row must not keep its memory, nor must a page where memory is short. */
static void empty_draft(const pq_chunk_writer *chunk, pq_draft *draft)
{
    if (pq_draft_bytes(draft) > PQ_MIN(chunk->draft_bytes, 2 * chunk->page_bytes))
        pq_draft_free(draft);
    pq_draft_clear(draft);
}

static pq_status end_coded_page(pq_chunk_writer *chunk, pq_workspace *workspace, pq_error *err)
{
    if (!chunk->coded.rows)
        return PQ_OK;
    PQ_TRY(pq_draft_restore(&chunk->coded, err));
    PQ_TRY(add_data_page(chunk, &chunk->coded, PQ_RLE_DICTIONARY, &chunk->coded_extremes, workspace,
                         err));
    chunk->coded_pages++;
    empty_draft(chunk, &chunk->coded);
    pq_extremes_free(&chunk->coded_extremes);
    return PQ_OK;
}

static pq_status end_dictionary(pq_chunk_writer *chunk, pq_workspace *workspace, pq_error *err)
{
    pq_lexicon *lexicon = &chunk->lexicon;
    PQ_TRY(end_coded_page(chunk, workspace, err));
    if (chunk->coded_pages) {
        pq_page_header header = {
            .type = PQ_DICTIONARY_PAGE, .encoding = PQ_PLAIN, .values = (uint32_t)lexicon->count};
        PQ_TRY(store_page(chunk, header, pq_buffer_bytes(&lexicon->values), workspace, err));
        PQ_TRY(note_for_bloom(chunk, &lexicon->values, err));
    }
    pq_lexicon_free(lexicon);
    pq_draft_free(&chunk->coded);
    chunk->state = PQ_CHUNK_DIRECT;
    return PQ_OK;
}

/* The workspace holds the indices of the open draft's values. */
static pq_status add_coded(pq_chunk_writer *chunk, const pq_extremes *extremes,
                           pq_workspace *workspace, pq_error *err)
{
    const pq_draft *open = &chunk->open;
    pq_draft *coded = &chunk->coded;
    size_t more = open->def.size + open->rep.size + workspace->indices.size;
    if (pq_draft_bytes(coded) + more > chunk->page_bytes)
        PQ_TRY(end_coded_page(chunk, workspace, err));
    pq_buffer_add(&coded->def, open->def.data, open->def.size);
    pq_buffer_add(&coded->rep, open->rep.data, open->rep.size);
    pq_buffer_add(&coded->values, workspace->indices.data, workspace->indices.size);
    coded->rows += open->rows;
    coded->entries += open->entries;
    coded->count += open->count;
    pq_extremes_merge(&chunk->coded_extremes, &chunk->leaf->type, extremes);
    return PQ_OK;
}

/* Moves the chunk to the state in which it will take the open draft. If that is CODED, the
 * workspace holds the indices. */
static pq_status choose_state(pq_chunk_writer *chunk, bool more_follow, pq_workspace *workspace,
                              pq_error *err)
{
    const pq_type *type = &chunk->leaf->type;
    uint32_t limit = (uint32_t)(chunk->page_bytes * PQ_DICTIONARY_PAGES);
    bool coded = type->physical != PQ_BOOLEAN &&
                 pq_lexicon_add(&chunk->lexicon, type, &chunk->open, limit, &workspace->indices);
    if (coded && chunk->state == PQ_CHUNK_CODED)
        return PQ_OK;

    pq_direct_choice direct;
    PQ_TRY(pq_choose_direct(type, &chunk->open, workspace, &direct, err));
    chunk->encoding = direct.encoding;
    if (coded)
        PQ_TRY(pq_choose_dictionary(&chunk->lexicon, limit, more_follow, direct.bytes, workspace,
                                    &coded, err));
    if (!coded)
        return end_dictionary(chunk, workspace, err);
    chunk->state = PQ_CHUNK_CODED;
    return PQ_OK;
}

static pq_status end_draft(pq_chunk_writer *chunk, bool more_follow, pq_workspace *workspace,
                           pq_error *err)
{
    pq_draft *open = &chunk->open;
    __attribute__((cleanup(pq_extremes_free))) pq_extremes extremes = {0};
    PQ_TRY(pq_draft_restore(open, err));
    pq_extremes_find(&chunk->leaf->type, open, &extremes);
    if (chunk->state != PQ_CHUNK_DIRECT)
        PQ_TRY(choose_state(chunk, more_follow, workspace, err));
    if (chunk->state == PQ_CHUNK_CODED) {
        PQ_TRY(add_coded(chunk, &extremes, workspace, err));
    } else {
        PQ_TRY(add_data_page(chunk, open, chunk->encoding, &extremes, workspace, err));
        PQ_TRY(note_for_bloom(chunk, &open->values, err));
    }
    empty_draft(chunk, open);
    return PQ_OK;
}

pq_status pq_chunk_writer_add(pq_chunk_writer *chunk, pq_supply *supply, size_t rows,
                              pq_workspace *workspace, pq_error *err)
{
    while (rows) {
        rows -= pq_draft_take(&chunk->open, chunk->leaf, supply, rows, chunk->page_bytes);
        if (pq_draft_bytes(&chunk->open) >= chunk->page_bytes)
            PQ_TRY(end_draft(chunk, true, workspace, err));
    }
    pq_spill *spill = chunk->data_pages.spill;
    PQ_TRY(pq_draft_shelve(&chunk->coded, chunk->draft_bytes, spill, err));
    return pq_draft_shelve(&chunk->open, chunk->draft_bytes, spill, err);
}

uint64_t pq_chunk_writer_bytes(const pq_chunk_writer *chunk)
{
    return chunk->dictionary_page.size + chunk->data_pages.size + chunk->lexicon.values.size +
           pq_draft_bytes(&chunk->coded) + pq_draft_bytes(&chunk->open);
}

pq_status pq_chunk_writer_finish(pq_chunk_writer *chunk, pq_workspace *workspace, pq_error *err)
{
    if (chunk->open.rows)
        PQ_TRY(end_draft(chunk, false, workspace, err));
    pq_draft_free(&chunk->open);
    if (chunk->state == PQ_CHUNK_CODED)
        PQ_TRY(end_dictionary(chunk, workspace, err));
    return chunk->has_bloom ? pq_bloom_write(&chunk->hashes, &chunk->bloom_filter, err) : PQ_OK;
}

void pq_chunk_writer_reset(pq_chunk_writer *chunk)
{
    pq_spool_free(&chunk->dictionary_page);
    pq_spool_free(&chunk->data_pages);
    pq_spool_free(&chunk->bloom_filter);
    pq_spool_free(&chunk->hashes);
    pq_page_list_free(&chunk->pages);
    pq_extremes_free(&chunk->extremes);
    pq_extremes_free(&chunk->coded_extremes);
    pq_draft_free(&chunk->open);
    pq_draft_free(&chunk->coded);
    pq_lexicon_free(&chunk->lexicon);
    *chunk = pq_chunk_writer_make(chunk->leaf, chunk->page_bytes, chunk->draft_bytes,
                                  chunk->has_bloom, chunk->hashes.spill);
}
