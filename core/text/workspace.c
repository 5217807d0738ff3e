#include "text/workspace.h"

/* Buffers are kept for the next rows, but not those that one huge row made grow. */
#define KEPT_BYTES (6 * PQ_MIB)

/* A wide table has thousands of small arrays, and a buffer for each would miss the cache. */
enum { SMALL_ARRAY_BYTES = 2048, SLAB_BYTES = 32768 };

struct pq_workspace_entry {
    pq_buffer buffer;
    pq_workspace_entry *next;
};

void pq_workspace_init(pq_workspace *work, const pq_text_options *options)
{
    *work = (pq_workspace){.options = *options, .search = pq_search_best()};
    work->unused = &work->entries;
    pq_workspace_reset(work, UINT32_MAX);
}

void pq_workspace_free(pq_workspace *work)
{
    while (work->entries) {
        pq_workspace_entry *entry = work->entries;
        work->entries = entry->next;
        pq_buffer_free(&entry->buffer);
        free(entry);
    }
}

void pq_workspace_reset(pq_workspace *work, uint64_t limit_bytes)
{
    pq_workspace_rewind(work, &work->entries);
    work->limit_bytes = work->left_bytes = PQ_MIN(limit_bytes, UINT32_MAX);
}

pq_buffer *pq_workspace_buffer(pq_workspace *work)
{
    if (!*work->unused)
        *work->unused = pq_alloc(1, sizeof(pq_workspace_entry));
    pq_workspace_entry *entry = *work->unused;
    work->unused = &entry->next;
    entry->buffer.size = 0;
    pq_buffer_room(&entry->buffer, 0); /* so that even empty text has an address and slack */
    return &entry->buffer;
}

void *pq_workspace_array(pq_workspace *work, size_t count, size_t size)
{
    size_t bytes = (count * size + PQ_SLACK + 15) / 16 * 16;
    if (bytes > SMALL_ARRAY_BYTES)
        return pq_buffer_room(pq_workspace_buffer(work), count * size);
    if (!work->slab || work->slab->size + bytes > SLAB_BYTES) {
        work->slab = pq_workspace_buffer(work);
        pq_buffer_room(work->slab, SLAB_BYTES);
    }
    return pq_buffer_extend(work->slab, bytes);
}

void pq_workspace_rewind(pq_workspace *work, pq_workspace_entry **mark)
{
    size_t kept_bytes = 0;
    for (pq_workspace_entry **link = mark; link != work->unused; link = &(*link)->next) {
        pq_buffer *buffer = &(*link)->buffer;
        if (kept_bytes + buffer->capacity > KEPT_BYTES)
            pq_buffer_free(buffer);
        kept_bytes += buffer->capacity;
    }
    work->unused = mark;
    work->slab = NULL;
}

pq_status pq_workspace_refuse(const pq_workspace *work, pq_error *err)
{
    bool whole = work->limit_bytes && work->limit_bytes % PQ_MIB == 0;
    return pq_fail(err, PQ_LIMIT, "the text of one row is over the limit of %zu %s (-o max_page)",
                   (size_t)(whole ? work->limit_bytes / PQ_MIB : work->limit_bytes),
                   whole ? "MiB" : "bytes");
}
