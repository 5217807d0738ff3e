/* Shared objects by key, the least recently used dropped first. Safe for any thread. */
#pragma once

#include "base/cancel.h"
#include "base/memory.h"

typedef struct pq_cache pq_cache;

/* Makes the shared object for a key, and says how many bytes it holds. No lock is held. */
typedef pq_status pq_cache_load(void *context, void **object, size_t *bytes, pq_error *err);

/* The newest object stays even if it alone is over `capacity_bytes`. */
PQ_FRESH pq_cache *pq_cache_new(uint64_t capacity_bytes);
void pq_cache_free(pq_cache *cache);

/* Gives a reference. Two misses for one key share one load. A failure is not remembered: those
 * who waited for it load again, each with its own token. */
PQ_CHECKED pq_status pq_cache_get(pq_cache *cache, pq_bytes key, pq_cache_load *load, void *context,
                                  const pq_cancel *cancel, void **object, pq_error *err);

/* Retains `object`, unless the key has one already. */
void pq_cache_put(pq_cache *cache, pq_bytes key, void *object, size_t bytes);

void *pq_cache_peek(pq_cache *cache, pq_bytes key); /* a reference or NULL; never waits */
void pq_cache_drop(pq_cache *cache, pq_bytes key);  /* not for a key that was reserved */
uint64_t pq_cache_bytes(pq_cache *cache);           /* with all that is reserved or charged */
uint64_t pq_cache_capacity(const pq_cache *cache);

/* The load of `key` calls this once, before it allocates an object that may be large. It waits,
 * first come first served, while other such loads fill the capacity, and then drops old objects to
 * make room. So one load always goes ahead, and a small one never waits. After this call the load
 * must not wait for another.
 *
 * A reserved object stays in the cache, and is counted, for as long as anybody holds it. The most
 * recently used of them also stays, held or not, until the next reservation. Other objects always
 * keep a quarter of the capacity, however large the reserved ones are. */
PQ_CHECKED pq_status pq_cache_reserve(pq_cache *cache, pq_bytes key, uint64_t bytes,
                                      const pq_cancel *cancel, pq_error *err);

/* As pq_cache_get(), for a load that reserves. Other loads wait for this object as if it were still
 * loading, until the caller has released it and has called the second function. Until then the
 * caller must wait for no other load, nor for anybody who might. */
PQ_CHECKED pq_status pq_cache_get_briefly(pq_cache *cache, pq_bytes key, pq_cache_load *load,
                                          void *context, const pq_cancel *cancel, void **object,
                                          pq_error *err);
void pq_cache_end_brief_use(pq_cache *cache, pq_bytes key);

/* Counts memory that is held outside the cache, and drops objects to make room for it. False if the
 * charges would come to over half of the capacity. It never waits. */
bool pq_cache_try_charge(pq_cache *cache, uint64_t bytes);
void pq_cache_refund(pq_cache *cache, uint64_t bytes);
