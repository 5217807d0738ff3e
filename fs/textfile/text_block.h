/* The text of one morsel. */
#pragma once

#include "store/scratch.h"
#include "textfile/textfile_private.h"
#include "view/driver.h"

typedef struct pq_text_block {
    pq_task task;           /* whose `made_bytes` is its size, once it is done */
    bool measure_only;      /* then it has no text */
    bool goes_to_disk;      /* it is made too far ahead to wait in memory */
    uint64_t goal_bytes;    /* it stops at twice this, with rows left in the morsel */
    uint64_t guessed_bytes; /* its size, until it is done */

    pq_buffer *text;     /* shared, so that it can be lent; NULL if it is on disk */
    pq_scratch *scratch; /* a reference, if so */
    uint64_t scratch_offset;
    pq_pool *pool;                       /* on which to give that space back */
    PQ_ARRAY(pq_checkpoint) checkpoints; /* with offsets from its start */

    uint64_t offset; /* in the body, once it is in the window */
    struct pq_text_block *prev, *next;
} pq_text_block;

PQ_FRESH pq_text_block *pq_text_block_new(pq_pool *pool);

/* As a consumer's `run`. */
PQ_CHECKED pq_status pq_text_block_make(pq_text_block *block, pq_cursor *cursor,
                                        pq_renderer *renderer, const pq_cancel *cancel,
                                        pq_error *err);

/* Notes that its text has been put in a scratch file, and lets the text go. */
void pq_text_block_move_to_disk(pq_text_block *block, pq_scratch *scratch, uint64_t offset);

static inline uint64_t pq_text_block_end(const pq_text_block *block)
{
    return block->offset + block->task.made_bytes;
}
