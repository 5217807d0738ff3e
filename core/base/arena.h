/* Many allocations that are freed together. A zeroed arena is empty. For one thread at a time. */
#pragma once

#include "base/memory.h"

typedef struct {
    struct pq_arena_block *blocks;
    size_t total_bytes;
} pq_arena;

#define PQ_AUTO_ARENA __attribute__((cleanup(pq_arena_free)))

/* Zeroed, aligned for any type, and with PQ_SLACK readable bytes after it. */
PQ_FRESH void *pq_arena_alloc(pq_arena *arena, size_t count, size_t size);
PQ_FRESH void *pq_arena_copy_array(pq_arena *arena, const void *items, size_t count, size_t size);
PQ_FRESH char *pq_arena_copy(pq_arena *arena, pq_bytes bytes); /* with a NUL after it */
void pq_arena_free(pq_arena *arena);                           /* and leaves it empty */

/* The same copy, as bytes. Bytes with no data give bytes with none. */
static inline pq_bytes pq_arena_keep(pq_arena *arena, pq_bytes bytes)
{
    return bytes.data ? (pq_bytes){(const uint8_t *)pq_arena_copy(arena, bytes), bytes.size}
                      : bytes;
}
