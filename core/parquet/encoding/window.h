/* The output of a snappy or LZ4 block that is decoded piece by piece. Both formats are a run of
 * elements, each some literal bytes or a copy from further back, and the input or the room may end
 * in the middle of one. */
#pragma once

#include "base/bytes.h"

enum { PQ_MOVE_BYTES = 16 };

typedef struct {
    uint8_t *start, *out, *end; /* with PQ_SLACK after the end */

    /* What is left of the current element. */
    uint64_t literal_bytes, copy_bytes, distance;

    /* The format's own, between elements. */
    unsigned phase, token;
    uint64_t length;
} pq_window;

static inline void pq_move_block(uint8_t *to, const uint8_t *from)
{
    uint8_t block[PQ_MOVE_BYTES];
    memcpy(block, from, sizeof block);
    memcpy(to, block, sizeof block);
}

/* A copy that overlaps itself repeats a pattern, and each move doubles what can be moved at once.
 * It may write up to a block too far. */
static inline void pq_copy_back(uint8_t *to, size_t distance, size_t length)
{
    const uint8_t *from = to - distance, *end = to + length;
    for (; to < end && to - from < PQ_MOVE_BYTES; to += to - from)
        pq_move_block(to, from);
    for (; to < end; to += PQ_MOVE_BYTES, from += PQ_MOVE_BYTES)
        pq_move_block(to, from);
}

/* False for a copy from before the window's start, or from no distance at all. */
static inline bool pq_window_reaches(const pq_window *window)
{
    return !window->copy_bytes || window->distance - 1 < (size_t)(window->out - window->start);
}

/* Writes what it can of the current element, and says whether another can be begun. */
static inline bool pq_window_drain(pq_window *window, pq_bytes *in)
{
    size_t room = (size_t)(window->end - window->out), size = 0;
    if (window->copy_bytes && pq_window_reaches(window)) {
        size = PQ_MIN(window->copy_bytes, room);
        pq_copy_back(window->out, window->distance, size);
        window->copy_bytes -= size;
    } else if (window->literal_bytes && in->size) {
        size = PQ_MIN(window->literal_bytes, PQ_MIN(room, in->size));
        memcpy(window->out, in->data, size);
        *in = (pq_bytes){in->data + size, in->size - size};
        window->literal_bytes -= size;
    }
    window->out += size;
    return !window->literal_bytes && !window->copy_bytes && in->size;
}

/* Each decodes from the front of `in` until that or the room runs out, or a copy does not reach. It
 * says whether the block could end there. `in` has PQ_SLACK after it, and snappy's starts after the
 * block's stated size. */
bool pq_snappy_fill(pq_window *window, pq_bytes *in);
bool pq_lz4_fill(pq_window *window, pq_bytes *in);
