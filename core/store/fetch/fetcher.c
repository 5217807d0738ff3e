/* The calls that readers make. A read finds or adds the blocks that cover its ranges, and counts
 * itself as a reader of each, which queues the idle ones. It copies from each as it arrives. */
#include "store/fetch/queue.h"

#include <assert.h>

#define LARGEST_BLOCK_BYTES PQ_MIB
#define LEAST_BLOCK_BYTES PQ_TAIL_BYTES

enum { AHEAD_THREADS = 32 };

/* The part of one range that lies in one block. */
typedef struct {
    pq_fetch_block *block;
    pq_range range;
} overlap;
typedef PQ_ARRAY(overlap) overlaps;

pq_fetcher *pq_fetcher_new(uint64_t memory_bytes, pq_disk_cache *disk, pq_fetch *fetch,
                           void *context)
{
    pq_fetcher *fetcher = pq_alloc(1, sizeof *fetcher);
    fetcher->fetch = fetch;
    fetcher->context = context;
    fetcher->disk = disk;
    fetcher->pool = pq_pool_new(PQ_FETCH_THREADS);
    fetcher->memory_bytes = memory_bytes;
    fetcher->ahead_threads = AHEAD_THREADS;
    pthread_mutex_init(&fetcher->lock, NULL);
    pq_cond_init(&fetcher->loaded);
    return fetcher;
}

void pq_fetcher_free(pq_fetcher *fetcher)
{
    if (!fetcher)
        return;
    pq_pool_free(fetcher->pool); /* which finishes the writes to the disk cache */
    while (fetcher->read)
        pq_fetch_block_evict(fetcher->read);
    free(fetcher);
}

void pq_fetcher_share(pq_fetcher *fetcher, uint64_t memory_bytes, size_t sharers)
{
    PQ_LOCK(&fetcher->lock);
    fetcher->memory_bytes = memory_bytes;
    fetcher->ahead_threads = (unsigned)PQ_MAX(AHEAD_THREADS / sharers, 1);
    pq_fetcher_advance(fetcher);
}

/* With no `pieces`, it gives NULL for a file that is not yet known. */
static pq_fetched_file *enter(pq_fetcher *fetcher, const char *path, const pq_stat *stat,
                              pq_pieces *pieces)
{
    PQ_LOCK(&fetcher->lock);
    pq_fetched_file *file;
    HASH_FIND(hh, fetcher->files, &stat->version, sizeof stat->version, file);
    if (!file && !pieces)
        return NULL;
    if (!file) {
        file = pq_alloc(1, sizeof *file);
        *file = (pq_fetched_file){.fetcher = fetcher, .path = pq_strdup(path), .stat = *stat};
        pq_fetch_map_restore(&file->map, pieces->items, pieces->count, stat->size);
        HASH_ADD(hh, fetcher->files, stat.version, sizeof stat->version, file);
    }
    file->references++;
    file->opens++;
    return file;
}

pq_fetched_file *pq_fetcher_open(pq_fetcher *fetcher, const char *path, const pq_stat *stat)
{
    pq_fetched_file *known = enter(fetcher, path, stat, NULL);
    if (known)
        return known;
    PQ_AUTO_ARRAY pq_pieces pieces = {0};
    pq_bytes key = {(const uint8_t *)&stat->version, sizeof stat->version};
    pq_disk_cache_pieces(fetcher->disk, key, &pieces);
    return enter(fetcher, path, stat, &pieces);
}

void pq_fetcher_close(pq_fetched_file *file)
{
    pq_fetcher *fetcher = file->fetcher;
    PQ_LOCK(&fetcher->lock);
    if (--file->opens == 0) {
        for (size_t i = 0; i < file->map.count; i++) {
            pq_fetch_block *block = file->map.items[i];
            if (!block->expected)
                continue;
            block->expected = 0;
            pq_fetch_block_requeue(block);
        }
        pq_fetch_map_prune(&file->map);
    }
    pq_fetched_file_drop(file);
    pq_fetcher_advance(fetcher);
}

static uint64_t block_bytes(const pq_fetcher *fetcher)
{
    return PQ_MAX(PQ_MIN(fetcher->memory_bytes / 32, LARGEST_BLOCK_BYTES), LEAST_BLOCK_BYTES);
}

/* Divides the ranges among blocks, in the order given. The result lasts while the file is open. */
static void divide(pq_fetched_file *file, const pq_range *ranges, size_t count, uint64_t gap_bytes,
                   overlaps *parts)
{
    pq_fetch_map *map = &file->map;
    pq_fetch_map_cover(map, ranges, count, gap_bytes, block_bytes(file->fetcher), file->stat.size);
    for (size_t r = 0; r < count; r++) {
        for (size_t i = pq_fetch_map_find(map, ranges[r].offset); i < map->count; i++) {
            overlap part = {map->items[i], pq_fetch_block_clip(map->items[i], ranges[r])};
            if (!part.range.size)
                break;
            if (!part.block->file)
                part.block->file = file;
            pq_array_push(parts, part);
        }
    }
}

void pq_fetcher_prefetch(pq_fetched_file *file, const pq_range *ranges, size_t count,
                         uint64_t gap_bytes)
{
    PQ_AUTO_ARRAY overlaps parts = {0};
    PQ_LOCK(&file->fetcher->lock);
    divide(file, ranges, count, gap_bytes, &parts);
    PQ_EACH (part, &parts) {
        pq_fetch_block *block = part->block;
        block->expected = PQ_MIN(block->expected + part->range.size, block->size);
        if (!block->readers)
            free(PQ_STEAL(block->failure));
        pq_fetch_block_requeue(block);
    }
    pq_fetcher_advance(file->fetcher);
}

void pq_fetcher_forgo(pq_fetched_file *file, pq_range range)
{
    PQ_LOCK(&file->fetcher->lock);
    for (size_t i = pq_fetch_map_find(&file->map, range.offset); i < file->map.count; i++) {
        pq_fetch_block *block = file->map.items[i];
        uint64_t size = pq_fetch_block_clip(block, range).size;
        if (!size)
            break;
        if (!block->expected)
            continue;
        block->expected -= PQ_MIN(block->expected, size);
        pq_fetch_block_requeue(block);
    }
    pq_fetcher_advance(file->fetcher);
}

static pq_status copy_when_ready(pq_fetcher *fetcher, const overlap *part, const pq_cancel *cancel,
                                 pq_error *err)
{
    pq_fetch_block *block = part->block;
    while (block->state != PQ_FETCH_READY) {
        if (block->failure) {
            *err = *block->failure;
            return pq_error_status(err);
        }
        PQ_TRY(pq_cancel_wait(cancel, &fetcher->loaded, &fetcher->lock, err));
    }
    block->expected -= PQ_MIN(block->expected, part->range.size);
    pthread_mutex_unlock(&fetcher->lock);
    memcpy(part->range.into, block->bytes->data + (part->range.offset - block->offset),
           part->range.size);
    pthread_mutex_lock(&fetcher->lock);
    return PQ_OK;
}

static void join(pq_fetch_block *block)
{
    block->readers++;
    free(PQ_STEAL(block->failure));
    pq_fetch_block_requeue(block);
}

static void leave(pq_fetch_block *block)
{
    assert(block->readers > 0);
    block->readers--;
    pq_fetch_block_requeue(block);
}

pq_status pq_fetcher_read(pq_fetched_file *file, const pq_range *ranges, size_t count,
                          const pq_cancel *cancel, pq_error *err)
{
    pq_fetcher *fetcher = file->fetcher;
    PQ_AUTO_ARRAY overlaps parts = {0};
    PQ_LOCK(&fetcher->lock);
    divide(file, ranges, count, 0, &parts);
    size_t joined = 0, done = 0;

    /* A very large read holds only a window of blocks at a time. */
    pq_status status = PQ_OK;
    for (uint64_t window = 0; done < parts.count && status == PQ_OK; done++) {
        for (; joined < parts.count && window <= fetcher->memory_bytes / 4; joined++) {
            join(parts.items[joined].block);
            window += parts.items[joined].range.size;
        }
        pq_fetcher_advance(fetcher);
        status = copy_when_ready(fetcher, &parts.items[done], cancel, err);
        leave(parts.items[done].block);
        window -= parts.items[done].range.size;
    }
    for (; done < joined; done++)
        leave(parts.items[done].block);
    pq_fetcher_advance(fetcher);
    return status;
}

/* Says whether any of the bytes are new to the disk cache. */
static bool fill(pq_fetched_file *file, uint64_t offset, pq_bytes bytes)
{
    PQ_AUTO_ARRAY overlaps parts = {0};
    PQ_LOCK(&file->fetcher->lock);
    divide(file, &(pq_range){.offset = offset, .size = bytes.size}, 1, 0, &parts);
    bool any_new = false;
    PQ_EACH (part, &parts) {
        pq_fetch_block *block = part->block;
        if (block->state != PQ_FETCH_IDLE || part->range.size != block->size)
            continue;
        pq_fetch_block_fill(
            block, pq_blob_copy((pq_bytes){bytes.data + (block->offset - offset), block->size}));
        if (!block->stored.size && file->fetcher->disk) {
            block->stored = (pq_piece){offset, bytes.size};
            any_new = true;
        }
    }
    pq_fetcher_advance(file->fetcher);
    return any_new;
}

void pq_fetcher_keep(pq_fetched_file *file, uint64_t offset, pq_bytes bytes)
{
    if (fill(file, offset, bytes))
        pq_disk_cache_put_piece(file->fetcher->disk, pq_fetched_file_key(file), offset, bytes);
}
