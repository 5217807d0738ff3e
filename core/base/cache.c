#include "base/cache.h"

#include <uthash.h>
#include <utlist.h>

typedef struct entry {
    UT_hash_handle hh;
    struct entry *prev, *next; /* in `by_age`, once loaded */
    void *object;              /* NULL while it loads */
    size_t bytes;
    uint8_t key[];
} entry;

struct pq_cache {
    pthread_mutex_t lock;
    pq_cond loaded;
    entry *by_key, *by_age;
    uint64_t bytes, capacity_bytes;
};

pq_cache *pq_cache_new(uint64_t capacity_bytes)
{
    pq_cache *cache = pq_alloc(1, sizeof *cache);
    pthread_mutex_init(&cache->lock, NULL);
    pq_cond_init(&cache->loaded);
    cache->capacity_bytes = capacity_bytes;
    return cache;
}

static entry *find(pq_cache *cache, pq_bytes key)
{
    entry *found;
    HASH_FIND(hh, cache->by_key, key.data, key.size, found);
    return found;
}

static void *use(pq_cache *cache, entry *found)
{
    DL_DELETE(cache->by_age, found);
    DL_APPEND(cache->by_age, found);
    return pq_retain(found->object);
}

/* Objects are destroyed with no lock held, so a dropped entry first goes on a list. */
static void unlink_entry(pq_cache *cache, entry *gone, entry **dropped)
{
    assert(cache->by_key);
    HASH_DEL(cache->by_key, gone);
    if (gone->object)
        DL_DELETE(cache->by_age, gone);
    cache->bytes -= gone->bytes;
    LL_PREPEND(*dropped, gone);
}

static void free_entries(entry *dropped)
{
    for (entry *next; dropped; dropped = next) {
        next = dropped->next;
        pq_release(dropped->object);
        free(dropped);
    }
}

void pq_cache_free(pq_cache *cache)
{
    if (!cache)
        return;
    HASH_CLEAR(hh, cache->by_key);
    free_entries(cache->by_age);
    free(cache);
}

static entry *add_entry(pq_cache *cache, pq_bytes key)
{
    entry *added = pq_alloc(1, sizeof *added + key.size);
    memcpy(added->key, key.data, key.size);
    HASH_ADD_KEYPTR(hh, cache->by_key, added->key, key.size, added);
    return added;
}

/* Gives either the object, or a new entry that the caller must settle. */
static pq_status claim(pq_cache *cache, pq_bytes key, const pq_cancel *cancel, void **object,
                       entry **claimed, pq_error *err)
{
    PQ_LOCK(&cache->lock);
    entry *found;
    while ((found = find(cache, key)) && !found->object)
        PQ_TRY(pq_cancel_wait(cancel, &cache->loaded, &cache->lock, err));
    if (found) {
        *object = use(cache, found);
        return PQ_OK;
    }
    *claimed = add_entry(cache, key);
    return PQ_OK;
}

static entry *settle(pq_cache *cache, entry *claimed, void *object, size_t bytes)
{
    PQ_LOCK(&cache->lock);
    pq_cond_wake(&cache->loaded);
    entry *dropped = NULL;
    if (!object) {
        unlink_entry(cache, claimed, &dropped);
        return dropped;
    }
    claimed->object = pq_retain(object);
    claimed->bytes = bytes + sizeof *claimed + claimed->hh.keylen;
    cache->bytes += claimed->bytes;
    DL_APPEND(cache->by_age, claimed);
    while (cache->bytes > cache->capacity_bytes && cache->by_age != claimed)
        unlink_entry(cache, cache->by_age, &dropped);
    return dropped;
}

pq_status pq_cache_get(pq_cache *cache, pq_bytes key, pq_cache_load *load, void *context,
                       const pq_cancel *cancel, void **object, pq_error *err)
{
    entry *claimed = NULL;
    PQ_TRY(claim(cache, key, cancel, object, &claimed, err));
    if (!claimed)
        return PQ_OK;
    size_t bytes = 0;
    pq_status status = load(context, object, &bytes, err);
    free_entries(settle(cache, claimed, status == PQ_OK ? *object : NULL, bytes));
    return status;
}

void pq_cache_put(pq_cache *cache, pq_bytes key, void *object, size_t bytes)
{
    pthread_mutex_lock(&cache->lock);
    entry *claimed = find(cache, key) ? NULL : add_entry(cache, key);
    pthread_mutex_unlock(&cache->lock);
    if (claimed)
        free_entries(settle(cache, claimed, object, bytes));
}

void *pq_cache_peek(pq_cache *cache, pq_bytes key)
{
    PQ_LOCK(&cache->lock);
    entry *found = find(cache, key);
    return found && found->object ? use(cache, found) : NULL;
}

void pq_cache_drop(pq_cache *cache, pq_bytes key)
{
    entry *dropped = NULL;
    pthread_mutex_lock(&cache->lock);
    entry *found = find(cache, key);
    if (found && found->object)
        unlink_entry(cache, found, &dropped);
    pthread_mutex_unlock(&cache->lock);
    free_entries(dropped);
}

uint64_t pq_cache_bytes(pq_cache *cache)
{
    PQ_LOCK(&cache->lock);
    return cache->bytes;
}
