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
void pq_cache_drop(pq_cache *cache, pq_bytes key);
uint64_t pq_cache_bytes(pq_cache *cache);
