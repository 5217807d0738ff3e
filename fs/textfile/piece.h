/* The text of one slice, and the lane that makes it. */
#pragma once

#include "textfile/textfile_private.h"
#include "view/scan.h"

/* Shared, so that its text can be lent. It is frozen once it is done. */
typedef struct pq_piece {
    enum { PQ_PIECE_WAITING, PQ_PIECE_RUNNING, PQ_PIECE_DONE } state;
    pq_slice slice;      /* the rows that are still to be made */
    bool measure_only;   /* then `text` stays empty */
    uint64_t goal_bytes; /* it stops at twice this, with rows left in the slice */

    uint64_t size; /* a guess, until it is done */
    uint64_t source_rows;
    pq_buffer text;
    pq_buffer checkpoints; /* with offsets from its start; the last is at its end */
    pq_error *error;       /* what follows its text */
    bool last;

    uint64_t offset; /* once all before it are done */
    struct pq_piece *prev, *next;
} pq_piece;

/* For one thread at a time. */
typedef struct pq_lane {
    pq_cursor *cursor;
    pq_renderer *renderer;
    bool reversed;
    struct pq_lane *next;
} pq_lane;

PQ_FRESH pq_piece *pq_piece_new(void);
void pq_piece_fail(pq_piece *piece, const pq_error *err);

/* Makes the piece, and gives its true size. */
uint64_t pq_lane_make(pq_lane *lane, const pq_textfile *file, pq_piece *piece,
                      const pq_cancel *cancel);
void pq_lane_free(pq_lane *lane);
