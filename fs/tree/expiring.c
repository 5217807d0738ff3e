#include "tree/expiring.h"

static void destroy(void *object)
{
    pq_release(((pq_expiring *)object)->object);
}

pq_expiring *pq_expiring_new(const pq_tree *tree, void *object)
{
    pq_expiring *made = pq_shared_new(sizeof *made, destroy);
    *made = (pq_expiring){object, pq_clock_ms() + tree->ttl_ms};
    return made;
}

static pq_buffer bytes_of(pq_expiring_key key)
{
    pq_buffer bytes = {0};
    pq_tree_key(key.tree, key.kind, &bytes);
    pq_buffer_add_text(&bytes, key.name);
    return bytes;
}

pq_expiring *pq_expiring_peek(pq_expiring_key key)
{
    PQ_AUTO_BUFFER pq_buffer bytes = bytes_of(key);
    PQ_AUTO pq_expiring *found = pq_cache_peek(key.tree->runtime->cache, pq_buffer_bytes(&bytes));
    if (!found || pq_clock_ms() < found->expires_ms)
        return PQ_STEAL(found);
    pq_expiring_drop(key);
    return NULL;
}

void *pq_expiring_peek_object(pq_expiring_key key)
{
    PQ_AUTO_BUFFER pq_buffer bytes = bytes_of(key);
    PQ_AUTO pq_expiring *found = pq_cache_peek(key.tree->runtime->cache, pq_buffer_bytes(&bytes));
    return found ? pq_retain(found->object) : NULL;
}

pq_status pq_expiring_get(pq_expiring_key key, pq_cache_load *load, void *context,
                          const pq_cancel *cancel, pq_expiring **out, pq_error *err)
{
    *out = pq_expiring_peek(key);
    if (*out)
        return PQ_OK;
    PQ_AUTO_BUFFER pq_buffer bytes = bytes_of(key);
    return pq_cache_get(key.tree->runtime->cache, pq_buffer_bytes(&bytes), load, context, cancel,
                        (void **)out, err);
}

void pq_expiring_put(pq_expiring_key key, void *object, size_t bytes)
{
    PQ_AUTO pq_expiring *kept = pq_expiring_new(key.tree, pq_retain(object));
    kept->expires_ms = UINT64_MAX;
    PQ_AUTO_BUFFER pq_buffer name = bytes_of(key);
    pq_cache_put(key.tree->runtime->cache, pq_buffer_bytes(&name), kept, sizeof *kept + bytes);
}

void pq_expiring_drop(pq_expiring_key key)
{
    PQ_AUTO_BUFFER pq_buffer bytes = bytes_of(key);
    pq_cache_drop(key.tree->runtime->cache, pq_buffer_bytes(&bytes));
}
