/* Decoded pages and dictionaries, shared by every scan. It lives in the part of the budget that
 * leases leave for pages. Safe for any thread.
 *
 * What is pinned stays. What is not is of two kinds. A page is parked if its reader stopped in the
 * middle of it, and is kept while there is room. A page is passed if its reader has gone beyond it.
 * The most recent of those, as much as is pinned, are kept for the worker just behind. Older ones
 * are kept only while there are other scans, and in half of the room: a scan is quickest when it
 * reuses the same memory. */
#pragma once

#include "base/budget.h"

typedef struct pq_page_cache pq_page_cache;
typedef struct pq_pin pq_pin;

/* Makes the shared object for a key, which may be NULL, and gives its size to pq_pin_resize(),
 * before it allocates if it can. No lock is held. */
typedef pq_status pq_page_load(void *context, pq_pin *pin, void **object, pq_error *err);

/* `costly_bytes` is how much of the passed entries that are costly counts as recent. */
PQ_FRESH pq_page_cache *pq_page_cache_new(pq_budget *budget, uint64_t costly_bytes);
void pq_page_cache_free(pq_page_cache *cache); /* when nothing is pinned */

/* Gives NULL if the object is. Two misses for one key share one load. A failure is not remembered:
 * those who waited for it load again, each with its own token. */
PQ_CHECKED pq_status pq_page_cache_pin(pq_page_cache *cache, pq_bytes key, pq_page_load *load,
                                       void *context, const pq_cancel *cancel, pq_pin **out,
                                       pq_error *err);

void pq_page_cache_trim(pq_page_cache *cache);  /* to the room that it has; every load does too */
void pq_page_cache_clear(pq_page_cache *cache); /* of all that is not pinned */
uint64_t pq_page_cache_bytes(pq_page_cache *cache);

/* A pin on an object that the cache knows nothing of, which it retains. For one holder. */
PQ_FRESH pq_pin *pq_pin_uncached(const void *object);

void *pq_pin_object(const pq_pin *pin); /* borrowed; NULL for NULL */
size_t pq_pin_count(const pq_pin *pin); /* how many have its object pinned */

/* For a loader. The second says that making the object again would take far longer than its size
 * suggests. Both accept NULL. */
void pq_pin_resize(pq_pin *pin, size_t bytes);
void pq_pin_mark_costly(pq_pin *pin);

/* Each ends a pin, and accepts NULL. */
void pq_pin_pass(pq_pin *pin);
void pq_pin_park(pq_pin *pin);
