/* What was learned of the source, kept in the runtime's cache for as long as it is believed. */
#pragma once

#include "tree/node.h"

/* Shared. */
typedef struct {
    void *object;
    uint64_t expires_ms;
} pq_expiring;

PQ_FRESH pq_expiring *pq_expiring_new(const pq_tree *tree, void *object); /* takes it for the ttl */

typedef struct {
    const pq_tree *tree;
    const char *kind; /* such as "listing:" */
    const char *name;
} pq_expiring_key;

/* As pq_cache_get(), with a `load` that makes a pq_expiring. */
PQ_CHECKED pq_status pq_expiring_get(pq_expiring_key key, pq_cache_load *load, void *context,
                                     const pq_cancel *cancel, pq_expiring **out, pq_error *err);
pq_expiring *pq_expiring_peek(pq_expiring_key key); /* a reference, or NULL */
void *pq_expiring_peek_object(pq_expiring_key key); /* the same of its object, however old */
void pq_expiring_put(pq_expiring_key key, void *object, size_t bytes); /* with no expiry */
void pq_expiring_drop(pq_expiring_key key);
