/* The text of one value, wherever it lies: in a page, in scratch, or in a dictionary's cache. */
#pragma once

#include "text/digits.h"

typedef struct {
    const uint8_t *data; /* with PQ_SLACK after it; NULL if only sizes were asked for */
    uint32_t size;
    uint32_t quoted; /* 1 if a " goes on each side, so that a string can stay in its page */
} pq_cell;

PQ_INLINE pq_bytes pq_cell_bytes(const pq_cell *cell)
{
    return (pq_bytes){cell->data, cell->size};
}

PQ_INLINE size_t pq_cell_size(const pq_cell *cell)
{
    return (size_t)cell->size + 2 * (size_t)cell->quoted;
}

/* Copies a fixed amount, which may run past the end, since that is far quicker than an exact copy.
 * Both sides need slack. */
PQ_INLINE uint8_t *pq_put_bytes(uint8_t *at, pq_bytes bytes, size_t usual_size)
{
    if (__builtin_expect(bytes.size <= usual_size, 1))
        memcpy(at, bytes.data, usual_size);
    else
        memcpy(at, bytes.data, bytes.size);
    return at + bytes.size;
}

PQ_INLINE uint8_t *pq_put_cell(uint8_t *at, pq_cell cell)
{
    *at = '"';
    at = pq_put_bytes(at + cell.quoted, pq_cell_bytes(&cell), PQ_SLACK);
    *at = '"';
    return at + cell.quoted;
}
