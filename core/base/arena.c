#include "base/arena.h"

enum { ALIGNMENT = 16, FIRST_BLOCK_BYTES = 1024, LARGEST_BLOCK_BYTES = 64 * 1024 };

struct pq_arena_block {
    struct pq_arena_block *next;
    size_t used, capacity;
    _Alignas(ALIGNMENT) uint8_t data[];
};

void *pq_arena_alloc(pq_arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        abort(); /* the caller did not check a count from a file */
    bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;

    struct pq_arena_block *block = arena->blocks;
    if (!block || bytes > block->capacity - block->used) {
        size_t usual = PQ_MIN(arena->total_bytes + FIRST_BLOCK_BYTES, LARGEST_BLOCK_BYTES);
        size_t capacity = PQ_MAX(bytes, usual);
        block = pq_alloc(1, sizeof *block + capacity + PQ_SLACK);
        block->next = arena->blocks;
        block->capacity = capacity;
        arena->blocks = block;
        arena->total_bytes += capacity;
    }
    block->used += bytes;
    return block->data + block->used - bytes;
}

void *pq_arena_copy_array(pq_arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = pq_arena_alloc(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *pq_arena_copy(pq_arena *arena, pq_bytes bytes)
{
    char *copy = pq_arena_alloc(arena, bytes.size + 1, 1);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    return copy;
}

void pq_arena_free(pq_arena *arena)
{
    while (arena->blocks) {
        struct pq_arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    arena->total_bytes = 0;
}
