/* What <stdatomic.h> lacks. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* Raises `*mark` to `value` unless it is that high already, and gives what it was before. */
static inline uint64_t pq_atomic_raise(_Atomic uint64_t *mark, uint64_t value)
{
    uint64_t before = *mark;
    while (before < value && !atomic_compare_exchange_weak(mark, &before, value))
        continue;
    return before;
}
