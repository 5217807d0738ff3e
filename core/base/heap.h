/* Keeping the process near the memory that it uses. Pages are loaded on one thread and freed on
 * another, and malloc has two heaps, so each heap may grow to hold a whole working set. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* Set the limit, and zero the rest. Safe for any thread. */
typedef struct {
    uint64_t limit_bytes;
    _Atomic uint64_t next_look_ms;
    _Atomic uint64_t in_use_bytes; /* what the last trim could not give back */
} pq_heap;

/* Gives free memory back to the system if the process is over the limit. Call it before a large
 * allocation: it is cheap. */
void pq_heap_trim_if_over(pq_heap *heap);
