/* Records gather in a page. Each full page stays in memory while there is room, and is otherwise
 * written to the scratch file at the offset that its tickets have. */
#include "lake/stash.h"

#include "base/array.h"

#define PAGE_BYTES (64 * PQ_KIB)
enum { SHARE_OF_CACHE = 8 };

typedef struct {
    uint64_t offset;
    size_t size;
    uint8_t *bytes; /* NULL once they are in the scratch file */
} page;

struct pq_stash {
    pq_scratch *scratch;
    uint64_t most_bytes;

    pthread_mutex_t lock;
    PQ_ARRAY(page) pages; /* in order of offset; the last is being filled */
    uint64_t last_used_bytes, held_bytes;
};

static void destroy(void *object)
{
    pq_stash *stash = object;
    PQ_EACH (one, &stash->pages)
        free(one->bytes);
    pq_array_free(&stash->pages);
    pq_release(stash->scratch);
}

pq_stash *pq_stash_new(const pq_runtime *runtime, pq_disk_cache *cache)
{
    pq_stash *stash = pq_shared_new(sizeof *stash, destroy);
    stash->scratch = pq_scratch_new(runtime, cache);
    stash->most_bytes = pq_cache_capacity(runtime->cache) / SHARE_OF_CACHE;
    pthread_mutex_init(&stash->lock, NULL);
    return stash;
}

size_t pq_stash_memory_bytes(pq_stash *stash)
{
    PQ_LOCK(&stash->lock);
    return sizeof *stash + stash->held_bytes + stash->pages.count * sizeof(page);
}

uint64_t pq_stash_most_memory_bytes(const pq_stash *stash)
{
    return stash->most_bytes;
}

/* Gives the number of a page that this has filled and that must go to disk, or SIZE_MAX. */
static size_t append(pq_stash *stash, pq_bytes record, pq_ticket *out, page *full)
{
    PQ_LOCK(&stash->lock);
    size_t count = stash->pages.count, leaving = SIZE_MAX;
    if (!count || record.size > stash->pages.items[count - 1].size - stash->last_used_bytes) {
        if (count && stash->held_bytes > stash->most_bytes) {
            *full = stash->pages.items[leaving = count - 1];
            stash->held_bytes -= full->size;
        }
        size_t size = PQ_MAX(record.size, PAGE_BYTES);
        pq_array_push(&stash->pages,
                      (page){pq_scratch_reserve(stash->scratch, size), size, pq_alloc(size, 1)});
        count++;
        stash->held_bytes += size;
        stash->last_used_bytes = 0;
    }
    const page *last = &stash->pages.items[count - 1];
    memcpy(last->bytes + stash->last_used_bytes, record.data, record.size);
    *out = (pq_ticket){last->offset + stash->last_used_bytes, (uint32_t)record.size};
    stash->last_used_bytes += record.size;
    return leaving;
}

pq_status pq_stash_put(pq_stash *stash, pq_bytes record, pq_ticket *out, pq_error *err)
{
    *out = (pq_ticket){0};
    page full;
    size_t leaving = record.size ? append(stash, record, out, &full) : SIZE_MAX;
    if (leaving == SIZE_MAX)
        return PQ_OK;
    PQ_TRY(pq_scratch_write(stash->scratch, full.offset, (pq_bytes){full.bytes, full.size}, err));
    PQ_LOCK(&stash->lock);
    free(PQ_STEAL(stash->pages.items[leaving].bytes));
    return PQ_OK;
}

static bool copy_from_memory(pq_stash *stash, pq_ticket ticket, uint8_t *into)
{
    PQ_LOCK(&stash->lock);
    size_t low = 0;
    for (size_t high = stash->pages.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (stash->pages.items[middle].offset <= ticket.offset)
            low = middle;
        else
            high = middle;
    }
    const page *in = &stash->pages.items[low];
    if (in->bytes)
        memcpy(into, in->bytes + (ticket.offset - in->offset), ticket.size);
    return in->bytes != NULL;
}

pq_status pq_stash_get(pq_stash *stash, pq_ticket ticket, pq_arena *arena, pq_bytes *out,
                       pq_error *err)
{
    uint8_t *copy = pq_arena_alloc(arena, ticket.size, 1);
    *out = (pq_bytes){copy, ticket.size};
    if (!ticket.size || copy_from_memory(stash, ticket, copy))
        return PQ_OK;
    return pq_scratch_get(stash->scratch, ticket.offset, ticket.size, copy, err);
}
