#include "base/page_cache.h"

#include <assert.h>
#include <uthash.h>
#include <utlist.h>

/* Even when leases take everything, this much is kept, out of the slack over -o memory. */
#define LEAST_UNPINNED_BYTES (4 * PQ_MIB)

/* What the allocator and the object's own header add to each entry. */
enum { ENTRY_OVERHEAD_BYTES = 128 };

/* Entries that are not pinned, the oldest first. */
typedef struct {
    pq_pin *entries;
    uint64_t bytes;
} lru_list;

/* An entry. All who pin one object hold the same. */
struct pq_pin {
    UT_hash_handle hh;
    pq_page_cache *cache; /* NULL if it is in none */
    void *object;         /* NULL while it loads */
    size_t bytes;
    bool is_costly;
    atomic_size_t count;
    lru_list *list; /* NULL while it is pinned */
    struct pq_pin *prev, *next;
    uint8_t key[];
};

struct pq_page_cache {
    pq_budget *budget;
    uint64_t costly_bytes;

    pthread_mutex_t lock;
    pq_cond loaded;
    pq_pin *by_key;
    lru_list passed, passed_costly, parked;
    uint64_t pinned_bytes;
};

pq_page_cache *pq_page_cache_new(pq_budget *budget, uint64_t costly_bytes)
{
    pq_page_cache *cache = pq_alloc(1, sizeof *cache);
    cache->budget = budget;
    cache->costly_bytes = costly_bytes;
    pthread_mutex_init(&cache->lock, NULL);
    pq_cond_init(&cache->loaded);
    return cache;
}

void pq_page_cache_free(pq_page_cache *cache)
{
    pq_page_cache_clear(cache);
    assert(!cache->by_key);
    free(cache);
}

static uint64_t set_pinned(pq_page_cache *cache, uint64_t bytes)
{
    cache->pinned_bytes = bytes;
    return pq_budget_page_room(cache->budget, bytes);
}

static void unlist(pq_pin *entry)
{
    assert(entry->list);
    DL_DELETE(entry->list->entries, entry);
    entry->list->bytes -= entry->bytes;
    entry->list = NULL;
}

/* Objects are destroyed with no lock held, so a dropped entry first goes on a list. */
static void drop_oldest(pq_page_cache *cache, lru_list *from, pq_pin **dropped)
{
    pq_pin *oldest = from->entries;
    assert(oldest && cache->by_key);
    unlist(oldest);
    HASH_DEL(cache->by_key, oldest);
    LL_PREPEND(*dropped, oldest);
}

static void free_entries(pq_pin *dropped)
{
    for (pq_pin *next; dropped; dropped = next) {
        next = dropped->next;
        pq_release(dropped->object);
        free(dropped);
    }
}

static uint64_t unpinned_bytes(const pq_page_cache *cache)
{
    return cache->passed.bytes + cache->passed_costly.bytes + cache->parked.bytes;
}

/* Gives what it dropped. Recent pages go last, since a worker is about to want them. */
static pq_pin *keep_unpinned(pq_page_cache *cache, uint64_t bytes)
{
    pq_pin *dropped = NULL;
    uint64_t with_older = pq_budget_user_count(cache->budget) > 1 ? bytes / 2 : 0;
    while (unpinned_bytes(cache) > with_older && cache->passed.bytes > cache->pinned_bytes)
        drop_oldest(cache, &cache->passed, &dropped);
    while (unpinned_bytes(cache) > with_older && cache->passed_costly.bytes > cache->costly_bytes)
        drop_oldest(cache, &cache->passed_costly, &dropped);

    lru_list *lists[] = {&cache->parked, &cache->passed, &cache->passed_costly};
    for (size_t i = 0; i < PQ_COUNT(lists); i++)
        while (unpinned_bytes(cache) > bytes && lists[i]->entries)
            drop_oldest(cache, lists[i], &dropped);
    return dropped;
}

static pq_pin *make_room(pq_page_cache *cache, uint64_t pinned_bytes)
{
    uint64_t room = set_pinned(cache, pinned_bytes);
    return keep_unpinned(cache, PQ_MAX(room - PQ_MIN(room, pinned_bytes), LEAST_UNPINNED_BYTES));
}

void pq_page_cache_trim(pq_page_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    pq_pin *dropped = make_room(cache, cache->pinned_bytes);
    pthread_mutex_unlock(&cache->lock);
    free_entries(dropped);
}

void pq_page_cache_clear(pq_page_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    pq_pin *dropped = keep_unpinned(cache, 0);
    pthread_mutex_unlock(&cache->lock);
    free_entries(dropped);
}

uint64_t pq_page_cache_bytes(pq_page_cache *cache)
{
    PQ_LOCK(&cache->lock);
    return cache->pinned_bytes + unpinned_bytes(cache);
}

/* Pins the entry for a key. If that is new, it has no object, and the caller must settle it. */
static pq_status claim(pq_page_cache *cache, pq_bytes key, const pq_cancel *cancel, pq_pin **out,
                       pq_error *err)
{
    PQ_LOCK(&cache->lock);
    pq_pin *entry;
    for (;;) {
        HASH_FIND(hh, cache->by_key, key.data, key.size, entry);
        if (!entry || entry->object)
            break;
        PQ_TRY(pq_cancel_wait(cancel, &cache->loaded, &cache->lock, err));
    }
    if (!entry) {
        entry = pq_alloc(1, sizeof *entry + key.size);
        entry->cache = cache;
        memcpy(entry->key, key.data, key.size);
        HASH_ADD_KEYPTR(hh, cache->by_key, entry->key, key.size, entry);
    } else if (entry->list) {
        unlist(entry);
        set_pinned(cache, cache->pinned_bytes + entry->bytes);
    }
    entry->count++;
    *out = entry;
    return PQ_OK;
}

static pq_pin *settle(pq_page_cache *cache, pq_pin *entry, void *object)
{
    PQ_LOCK(&cache->lock);
    pq_cond_wake(&cache->loaded);
    entry->object = object;
    if (object)
        return entry;
    assert(cache->by_key);
    HASH_DEL(cache->by_key, entry);
    set_pinned(cache, cache->pinned_bytes - entry->bytes);
    free(entry);
    return NULL;
}

pq_status pq_page_cache_pin(pq_page_cache *cache, pq_bytes key, pq_page_load *load, void *context,
                            const pq_cancel *cancel, pq_pin **out, pq_error *err)
{
    *out = NULL;
    PQ_TRY(claim(cache, key, cancel, out, err));
    if ((*out)->object)
        return PQ_OK;
    void *object = NULL;
    pq_status status = load(context, *out, &object, err);
    assert(!object || (status == PQ_OK && (*out)->bytes));
    *out = settle(cache, *out, object);
    return status;
}

pq_pin *pq_pin_uncached(const void *object)
{
    pq_pin *pin = pq_realloc(NULL, 1, sizeof *pin);
    *pin = (pq_pin){.object = pq_retain(object), .count = 1};
    return pin;
}

void *pq_pin_object(const pq_pin *pin)
{
    return pin ? pin->object : NULL;
}

size_t pq_pin_count(const pq_pin *pin)
{
    return pin->count;
}

void pq_pin_mark_costly(pq_pin *pin)
{
    if (pin)
        pin->is_costly = true;
}

void pq_pin_resize(pq_pin *pin, size_t bytes)
{
    pq_page_cache *cache = pin ? pin->cache : NULL;
    if (!cache)
        return;
    bytes += sizeof *pin + ENTRY_OVERHEAD_BYTES;
    pthread_mutex_lock(&cache->lock);
    pq_pin *dropped = make_room(cache, cache->pinned_bytes - pin->bytes + bytes);
    pin->bytes = bytes;
    pthread_mutex_unlock(&cache->lock);
    free_entries(dropped);
}

/* This drops nothing: the next load makes the room that it needs. */
static void unpin(pq_pin *pin, bool parks)
{
    pq_page_cache *cache = pin ? pin->cache : NULL;
    if (!cache) {
        free_entries(pin);
        return;
    }
    PQ_LOCK(&cache->lock);
    assert(pin->count > 0 && !pin->list);
    if (--pin->count)
        return;
    set_pinned(cache, cache->pinned_bytes - pin->bytes);
    pin->list = parks ? &cache->parked : pin->is_costly ? &cache->passed_costly : &cache->passed;
    DL_APPEND(pin->list->entries, pin);
    pin->list->bytes += pin->bytes;
}

void pq_pin_pass(pq_pin *pin)
{
    unpin(pin, false);
}

void pq_pin_park(pq_pin *pin)
{
    unpin(pin, true);
}
