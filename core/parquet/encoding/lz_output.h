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
} pq_lz_output;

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

/* False for a copy from before the output's start, or from no distance at all. */
static inline bool pq_lz_output_reaches(const pq_lz_output *output)
{
    return !output->copy_bytes || output->distance - 1 < (size_t)(output->out - output->start);
}

/* Writes what it can of the current element, and says whether another can be begun. */
static inline bool pq_lz_output_drain(pq_lz_output *output, pq_bytes *in)
{
    size_t room = (size_t)(output->end - output->out), size = 0;
    if (output->copy_bytes && pq_lz_output_reaches(output)) {
        size = PQ_MIN(output->copy_bytes, room);
        pq_copy_back(output->out, output->distance, size);
        output->copy_bytes -= size;
    } else if (output->literal_bytes && in->size) {
        size = PQ_MIN(output->literal_bytes, PQ_MIN(room, in->size));
        memcpy(output->out, in->data, size);
        *in = (pq_bytes){in->data + size, in->size - size};
        output->literal_bytes -= size;
    }
    output->out += size;
    return !output->literal_bytes && !output->copy_bytes && in->size;
}

/* Each decodes from the front of `in` until that or the room runs out, or a copy does not reach. It
 * says whether the block could end there. `in` has PQ_SLACK after it, and snappy's starts after the
 * block's stated size. */
bool pq_snappy_fill(pq_lz_output *output, pq_bytes *in);
bool pq_lz4_fill(pq_lz_output *output, pq_bytes *in);
