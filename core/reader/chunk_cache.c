/* Where a chunk's pages are kept. Most go to the page cache. But a wide table or a dataset has
 * small chunks by the hundred thousand, and threads would spend longer waiting for that cache's
 * lock than decoding them. So a small chunk keeps its own: the latest item of each kind. */
#include "reader/chunk_private.h"

bool pq_chunk_keeps_own_pages(const pq_chunk *chunk)
{
    return chunk->keeps_own_pages;
}

void *pq_chunk_kept(pq_chunk *chunk, pq_chunk_item item, uint64_t *offset)
{
    PQ_LOCK(&chunk->lock);
    *offset = chunk->kept[item].offset;
    return pq_retain(chunk->kept[item].object);
}

void pq_chunk_keep(pq_chunk *chunk, uint64_t offset, pq_chunk_item item, const void *object)
{
    PQ_LOCK(&chunk->lock);
    pq_release(chunk->kept[item].object);
    chunk->kept[item].object = pq_retain(object);
    chunk->kept[item].offset = offset;
}

void pq_chunk_forget(pq_chunk *chunk)
{
    PQ_LOCK(&chunk->lock);
    for (size_t item = 0; item < PQ_COUNT(chunk->kept); item++)
        pq_release(PQ_STEAL(chunk->kept[item].object));
}

static pq_status pin_own(pq_chunk *chunk, uint64_t offset, pq_chunk_item item, pq_page_load *load,
                         void *context, pq_pin **out, pq_error *err)
{
    uint64_t kept_offset;
    PQ_AUTO void *object = pq_chunk_kept(chunk, item, &kept_offset);
    *out = NULL;
    if (!object || kept_offset != offset) {
        pq_release(PQ_STEAL(object));
        PQ_TRY(load(context, NULL, &object, err));
        pq_chunk_keep(chunk, offset, item, object);
    }
    if (object)
        *out = pq_pin_uncached(object);
    return PQ_OK;
}

pq_status pq_chunk_pin(pq_chunk *chunk, uint64_t offset, uint64_t item, pq_page_load *load,
                       void *context, const pq_cancel *cancel, pq_pin **out, pq_error *err)
{
    if (item < PQ_FIRST_PIECE && chunk->keeps_own_pages) {
        pq_status status = pin_own(chunk, offset, (pq_chunk_item)item, load, context, out, err);
        if (status == PQ_OK || chunk->keeps_own_pages)
            return status;
    }
    pq_heap_trim_if_over(&chunk->file->runtime->heap);

    /* A damaged footer can give two chunks the same offset, and each decodes it its own way. */
    pq_version version = chunk->file->version;
    uint64_t key[] = {version.high, version.low, chunk->group << 32 | chunk->leaf, offset, item};
    return pq_page_cache_pin(chunk->file->runtime->pages, (pq_bytes){(uint8_t *)key, sizeof key},
                             load, context, cancel, out, err);
}
