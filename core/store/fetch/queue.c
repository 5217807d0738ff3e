/* A block that somebody waits for starts as soon as there is a thread, whatever the memory, and
 * some threads are kept for those. A block that was asked for ahead starts when it fits.
 *
 * Room is made by evicting blocks that have been read, and then those that have lain unread for
 * UNREAD_MS: their reader has skipped them or paused. An evicted block stays in its file's map, so
 * that reading it after all costs one load, and not one for each page. */
#include "store/fetch/queue.h"

#include <assert.h>
#include <utlist.h>

enum { UNREAD_MS = 2000, BLOCK_OVERHEAD_BYTES = 512 };

static pq_fetch_block **list_for(const pq_fetch_block *block)
{
    pq_fetcher *fetcher = block->file->fetcher;
    if (block->state == PQ_FETCH_READY && !block->readers && !block->saving)
        return block->expected ? &fetcher->unread : &fetcher->read;
    if (block->state != PQ_FETCH_IDLE || block->failure)
        return NULL;
    if (block->readers)
        return &fetcher->urgent;
    return block->expected ? &fetcher->ahead : NULL;
}

void pq_fetch_block_requeue(pq_fetch_block *block)
{
    if (block->state == PQ_FETCH_LOADING && !block->readers && !block->expected)
        pq_cancel_request(&block->cancel);
    pq_fetch_block **list = list_for(block);
    if (list == block->list)
        return;
    if (block->list)
        DL_DELETE(*block->list, block);
    if (list)
        DL_APPEND(*list, block);
    block->list = list;
    block->touched_ms = pq_clock_ms();
}

void pq_fetched_file_drop(pq_fetched_file *file)
{
    assert(file->references > 0);
    if (--file->references)
        return;
    assert(file->fetcher->files);
    HASH_DEL(file->fetcher->files, file);
    pq_fetch_map_free(&file->map);
    free(file->path);
    free(file);
}

static uint64_t cost_of(const pq_fetch_block *block)
{
    return block->size + BLOCK_OVERHEAD_BYTES;
}

static void occupy(pq_fetch_block *block, pq_fetch_block_state state)
{
    block->state = state;
    block->file->references++;
    block->file->fetcher->held_bytes += cost_of(block);
    pq_fetch_block_requeue(block);
}

static void vacate(pq_fetch_block *block)
{
    pq_fetched_file *file = block->file;
    assert(file->fetcher->held_bytes >= cost_of(block));
    block->state = PQ_FETCH_IDLE;
    file->fetcher->held_bytes -= cost_of(block);
    pq_fetch_block_requeue(block);
    if (!file->opens && !block->stored.size)
        pq_fetch_map_prune(&file->map);
    pq_fetched_file_drop(file);
}

void pq_fetch_block_fill(pq_fetch_block *idle, pq_blob *bytes)
{
    assert(idle->state == PQ_FETCH_IDLE && bytes->size == idle->size);
    idle->bytes = bytes;
    free(PQ_STEAL(idle->failure));
    occupy(idle, PQ_FETCH_READY);
    pq_cond_wake(&idle->file->fetcher->loaded);
}

void pq_fetch_block_evict(pq_fetch_block *ready)
{
    assert(ready->state == PQ_FETCH_READY && !ready->readers && !ready->saving);
    pq_release(PQ_STEAL(ready->bytes));
    ready->expected = 0;
    vacate(ready);
}

static bool make_room(pq_fetcher *fetcher, uint64_t bytes, uint64_t unread_ms)
{
    while (fetcher->held_bytes && fetcher->held_bytes + bytes > fetcher->memory_bytes) {
        if (fetcher->read)
            pq_fetch_block_evict(fetcher->read);
        else if (fetcher->unread && pq_clock_ms() - fetcher->unread->touched_ms >= unread_ms)
            pq_fetch_block_evict(fetcher->unread);
        else
            return false;
    }
    return true;
}

/* Only its loader changes where a block is stored, so these two need no lock. */
static pq_blob *load_from_disk(const pq_fetch_block *block)
{
    const pq_fetched_file *file = block->file;
    if (!block->stored.size)
        return NULL;
    PQ_AUTO pq_blob *piece =
        pq_disk_cache_get_piece(file->fetcher->disk, pq_fetched_file_key(file), block->stored);
    if (!piece || piece->size == block->size)
        return PQ_STEAL(piece);
    return pq_blob_copy(
        (pq_bytes){piece->data + (block->offset - block->stored.offset), block->size});
}

static pq_status load(const pq_fetch_block *block, pq_blob **out, bool *worth_saving, pq_error *err)
{
    const pq_fetched_file *file = block->file;
    const pq_fetcher *fetcher = file->fetcher;
    *out = load_from_disk(block);
    if (*out)
        return PQ_OK;
    PQ_AUTO pq_blob *bytes = NULL;
    PQ_TRY(pq_blob_new(block->size, &bytes, err));
    bool saving = fetcher->disk != NULL;
    PQ_TRY(fetcher->fetch(fetcher->context, file->path, &file->stat,
                          (pq_range){block->offset, block->size, bytes->data}, &block->cancel,
                          &saving, err));
    *worth_saving = saving;
    *out = PQ_STEAL(bytes);
    return PQ_OK;
}

static void note_failure(pq_fetch_block *block, const pq_error *err)
{
    /* The failure of a cancelled load is not kept. If a reader has come since, the block is queued
     * again. */
    if (!pq_cancel_requested(&block->cancel)) {
        block->failure = pq_alloc(1, sizeof *err);
        *block->failure = *err;
        block->expected = 0;
    }
    vacate(block);
}

/* Readers get the bytes before the disk does. */
static void save(pq_fetcher *fetcher, pq_fetch_block *block)
{
    block->saving = true;
    pthread_mutex_unlock(&fetcher->lock);
    pq_disk_cache_put_piece(fetcher->disk, pq_fetched_file_key(block->file), block->offset,
                            pq_blob_bytes(block->bytes));
    pthread_mutex_lock(&fetcher->lock);
    block->saving = false;
    block->stored = (pq_piece){block->offset, block->size};
}

static void run(void *context)
{
    pq_fetch_block *block = context;
    pq_fetcher *fetcher = block->file->fetcher;
    pq_blob *bytes = NULL;
    bool worth_saving = false;
    pq_error err;
    pq_status status = load(block, &bytes, &worth_saving, &err);

    PQ_LOCK(&fetcher->lock);
    pq_cond_wake(&fetcher->loaded);
    if (status == PQ_OK) {
        block->bytes = bytes;
        block->state = PQ_FETCH_READY;
        if (worth_saving)
            save(fetcher, block);
        pq_fetch_block_requeue(block);
    } else {
        note_failure(block, &err);
    }
    fetcher->running--;
    pq_fetcher_advance(fetcher);
}

static void start(pq_fetcher *fetcher, pq_fetch_block *block)
{
    assert(block->state == PQ_FETCH_IDLE);
    atomic_store(&block->cancel.requested, false);
    occupy(block, PQ_FETCH_LOADING);
    fetcher->running++;
    pq_pool_submit(fetcher->pool, run, block);
}

void pq_fetcher_advance(pq_fetcher *fetcher)
{
    while (fetcher->urgent && fetcher->running < PQ_FETCH_THREADS)
        start(fetcher, fetcher->urgent);
    while (fetcher->ahead && fetcher->running < fetcher->ahead_threads &&
           make_room(fetcher, cost_of(fetcher->ahead), UNREAD_MS))
        start(fetcher, fetcher->ahead);

    /* Blocks that are waited for may take memory a quarter over its limit. Past that, unread blocks
     * are evicted however new they are, the newest first. */
    if (!make_room(fetcher, 0, UNREAD_MS))
        while (fetcher->unread && fetcher->held_bytes > fetcher->memory_bytes / 4 * 5)
            pq_fetch_block_evict(fetcher->unread->prev);
}
