/* A span that somebody waits for starts as soon as there is a thread, whatever the memory, and some
 * threads are kept for those. A span that was asked for ahead starts when it fits. Room is made
 * from spans that have been read, and then from those that were fetched ahead and have lain unread
 * for a while: their reader has skipped them or paused. An evicted span stays in its file's map, so
 * that reading it after all costs one load, and not one for each page. */
#include "store/fetch/queue.h"

#include <assert.h>
#include <utlist.h>

enum { AHEAD_THREADS = 32, NEGLECTED_MS = 2000, SPAN_OVERHEAD_BYTES = 512 };

static pq_span **list_for(const pq_span *span)
{
    pq_fetcher *fetcher = span->file->fetcher;
    if (span->state == PQ_SPAN_READY && !span->readers && !span->saving)
        return span->expected ? &fetcher->fresh : &fetcher->spent;
    if (span->state != PQ_SPAN_IDLE || span->failure)
        return NULL;
    if (span->readers)
        return &fetcher->urgent;
    return span->expected ? &fetcher->ahead : NULL;
}

void pq_span_settle(pq_span *span)
{
    if (span->state == PQ_SPAN_LOADING && !span->readers && !span->expected)
        pq_cancel_request(&span->cancel);
    pq_span **list = list_for(span);
    if (list == span->list)
        return;
    if (span->list)
        DL_DELETE(*span->list, span);
    if (list)
        DL_APPEND(*list, span);
    span->list = list;
    span->touched_ms = pq_clock_ms();
}

void pq_fetched_file_drop(pq_fetched_file *file)
{
    if (--file->holds)
        return;
    assert(file->fetcher->files);
    HASH_DEL(file->fetcher->files, file);
    pq_span_map_free(&file->map);
    free(file->path);
    free(file);
}

static uint64_t cost_of(const pq_span *span)
{
    return span->size + SPAN_OVERHEAD_BYTES;
}

static void occupy(pq_span *span, pq_span_state state)
{
    span->state = state;
    span->file->holds++;
    span->file->fetcher->held_bytes += cost_of(span);
    pq_span_settle(span);
}

static void vacate(pq_span *span)
{
    pq_fetched_file *file = span->file;
    span->state = PQ_SPAN_IDLE;
    file->fetcher->held_bytes -= cost_of(span);
    pq_span_settle(span);
    if (!file->opens && !span->stored.size)
        pq_span_map_prune(&file->map);
    pq_fetched_file_drop(file);
}

void pq_span_fill(pq_span *idle, pq_blob *bytes)
{
    idle->bytes = bytes;
    free(PQ_STEAL(idle->failure));
    occupy(idle, PQ_SPAN_READY);
    pq_cond_wake(&idle->file->fetcher->loaded);
}

void pq_span_evict(pq_span *ready)
{
    pq_release(PQ_STEAL(ready->bytes));
    ready->expected = 0;
    vacate(ready);
}

static bool make_room(pq_fetcher *fetcher, uint64_t bytes, uint64_t neglected_ms)
{
    while (fetcher->held_bytes && fetcher->held_bytes + bytes > fetcher->memory_bytes) {
        if (fetcher->spent)
            pq_span_evict(fetcher->spent);
        else if (fetcher->fresh && pq_clock_ms() - fetcher->fresh->touched_ms >= neglected_ms)
            pq_span_evict(fetcher->fresh);
        else
            return false;
    }
    return true;
}

/* Only its loader changes where a span is stored, so these two need no lock. */
static pq_blob *load_from_disk(const pq_span *span)
{
    const pq_fetched_file *file = span->file;
    if (!span->stored.size)
        return NULL;
    PQ_AUTO pq_blob *piece =
        pq_disk_cache_get_piece(file->fetcher->disk, pq_fetched_file_key(file), span->stored);
    if (!piece || piece->size == span->size)
        return PQ_STEAL(piece);
    return pq_blob_copy((pq_bytes){piece->data + (span->offset - span->stored.offset), span->size});
}

static pq_status load(const pq_span *span, pq_blob **out, bool *worth_saving, pq_error *err)
{
    const pq_fetched_file *file = span->file;
    const pq_fetcher *fetcher = file->fetcher;
    *out = load_from_disk(span);
    if (*out)
        return PQ_OK;
    PQ_AUTO pq_blob *bytes = NULL;
    PQ_TRY(pq_blob_new(span->size, &bytes, err));
    bool saving = fetcher->disk != NULL;
    PQ_TRY(fetcher->fetch(fetcher->context, file->path, &file->stat,
                          (pq_range){span->offset, span->size, bytes->data}, &span->cancel, &saving,
                          err));
    *worth_saving = saving;
    *out = PQ_STEAL(bytes);
    return PQ_OK;
}

static void note_failure(pq_span *span, const pq_error *err)
{
    /* One that was abandoned, and is now wanted again, simply goes back in line. Its failure, of
     * whatever kind, is older than the read that wants it. */
    if (!pq_cancel_requested(&span->cancel)) {
        span->failure = pq_alloc(1, sizeof *err);
        *span->failure = *err;
        span->expected = 0;
    }
    vacate(span);
}

/* Readers get the bytes before the disk does. */
static void save(pq_fetcher *fetcher, pq_span *span)
{
    span->saving = true;
    pthread_mutex_unlock(&fetcher->lock);
    pq_disk_cache_put_piece(fetcher->disk, pq_fetched_file_key(span->file), span->offset,
                            pq_blob_bytes(span->bytes));
    pthread_mutex_lock(&fetcher->lock);
    span->saving = false;
    span->stored = (pq_piece){span->offset, span->size};
}

static void run(void *context)
{
    pq_span *span = context;
    pq_fetcher *fetcher = span->file->fetcher;
    pq_blob *bytes = NULL;
    bool worth_saving = false;
    pq_error err;
    pq_status status = load(span, &bytes, &worth_saving, &err);

    PQ_LOCK(&fetcher->lock);
    pq_cond_wake(&fetcher->loaded);
    if (status == PQ_OK) {
        span->bytes = bytes;
        span->state = PQ_SPAN_READY;
        if (worth_saving)
            save(fetcher, span);
        pq_span_settle(span);
    } else {
        note_failure(span, &err);
    }
    fetcher->running--;
    pq_fetcher_advance(fetcher);
}

static void start(pq_fetcher *fetcher, pq_span *span)
{
    atomic_store(&span->cancel.requested, false);
    occupy(span, PQ_SPAN_LOADING);
    fetcher->running++;
    pq_pool_submit(fetcher->pool, run, span);
}

void pq_fetcher_advance(pq_fetcher *fetcher)
{
    while (fetcher->urgent && fetcher->running < PQ_FETCH_THREADS)
        start(fetcher, fetcher->urgent);
    while (fetcher->ahead && fetcher->running < AHEAD_THREADS &&
           make_room(fetcher, cost_of(fetcher->ahead), NEGLECTED_MS))
        start(fetcher, fetcher->ahead);

    /* Reads may overdraw by a quarter before they push out what others are about to read. */
    if (!make_room(fetcher, 0, NEGLECTED_MS))
        while (fetcher->fresh && fetcher->held_bytes > fetcher->memory_bytes / 4 * 5)
            pq_span_evict(fetcher->fresh->prev);
}
