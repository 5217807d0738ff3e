#include "parquet/encoding/page.h"

#include <libdeflate.h>

#include "parquet/encoding/codec.h"

static void destroy(void *object)
{
    pq_page *page = object;
    pq_release(page->stored);
    pq_release(page->decompressed);
    pq_release(page->large);
}

pq_status pq_page_check_crc(const pq_page_header *header, uint32_t actual, pq_error *err)
{
    if (actual != header->crc)
        return pq_fail(err, PQ_CORRUPT, "the page's CRC is %08x, but its header says %08x", actual,
                       header->crc);
    return PQ_OK;
}

/* A v2 page's levels are never compressed, though both of its sizes include them. */
static pq_status take_v2_levels(pq_page *page, const pq_field *leaf, pq_bytes *body, size_t *size,
                                pq_error *err)
{
    const pq_page_header *header = &page->header;
    uint64_t level_bytes = pq_page_level_bytes(header);
    pq_bytes rep, def;
    if (level_bytes > *size || !pq_take(body, header->rep_bytes, &rep) ||
        !pq_take(body, header->def_bytes, &def))
        return pq_fail(err, PQ_CORRUPT, "levels of %llu bytes do not fit the page",
                       (unsigned long long)level_bytes);
    page->rep = pq_levels_start_v2(rep, leaf->rep);
    page->def = pq_levels_start_v2(def, leaf->def);
    *size -= level_bytes;
    return PQ_OK;
}

static pq_status take_v1_levels(pq_page *page, const pq_page_format *format, pq_error *err)
{
    const pq_page_header *header = &page->header;
    const pq_field *leaf = format->leaf;
    PQ_TRY(pq_levels_start_v1(&page->rep, &page->values, header->rep_encoding, leaf->rep,
                              header->values, err));
    PQ_TRY(pq_levels_start_v1(&page->def, &page->values, header->def_encoding, leaf->def,
                              header->values, err));
    page->rep.from_low_bit = page->def.from_low_bit = format->levels_from_low_bit;
    return PQ_OK;
}

static pq_status decompress(pq_page *page, pq_codec codec, size_t size, pq_error *err)
{
    pq_blob *plain;
    PQ_TRY(pq_blob_new(size, &plain, err));
    page->decompressed = plain;
    PQ_TRY(pq_decompress(codec, page->values, plain->data, size, err));
    page->values = pq_blob_bytes(plain);
    return PQ_OK;
}

/* Counted, since writers have put other things in a v2 header's num_rows. */
static pq_status count_rows(pq_page *page, pq_error *err)
{
    page->rows = page->header.values;
    page->starts_row = true;
    if (!page->rep.greatest || !page->header.values)
        return PQ_OK;
    pq_levels levels = page->rep;
    uint64_t first, rest;
    PQ_TRY(pq_levels_skip(&levels, 1, 0, &first, err));
    PQ_TRY(pq_levels_skip(&levels, page->header.values - 1, 0, &rest, err));
    page->starts_row = first == 1;
    page->rows = first + rest;
    return PQ_OK;
}

pq_status pq_page_open(const pq_page_format *format, const pq_page_header *header,
                       const pq_blob *owner, pq_bytes body, pq_page **out, pq_error *err)
{
    if (header->has_crc)
        PQ_TRY(pq_page_check_crc(header, libdeflate_crc32(0, body.data, body.size), err));
    PQ_AUTO pq_page *page = pq_shared_new(sizeof *page, destroy);
    page->header = *header;
    page->values = body;

    size_t size = header->uncompressed_bytes;
    bool v2 = header->type == PQ_DATA_PAGE_V2;
    bool compressed =
        format->codec != PQ_UNCOMPRESSED && (header->is_compressed || format->always_compressed);
    if (v2)
        PQ_TRY(take_v2_levels(page, format->leaf, &page->values, &size, err));
    if (compressed)
        PQ_TRY(decompress(page, format->codec, size, err));
    if (header->type == PQ_DATA_PAGE)
        PQ_TRY(take_v1_levels(page, format, err));
    PQ_TRY(count_rows(page, err));

    if (v2 || !compressed)
        page->stored = pq_retain(owner);
    page->memory_bytes = sizeof *page + (compressed ? size : 0) + (page->stored ? body.size : 0);
    *out = PQ_STEAL(page);
    return PQ_OK;
}
