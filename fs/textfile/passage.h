/* The text of one morsel, and the lane that makes it. */
#pragma once

#include "textfile/textfile_private.h"
#include "view/scan.h"

/* Shared, so that its text can be lent. It is frozen once it is done. */
typedef struct pq_passage {
    enum { PQ_PASSAGE_WAITING, PQ_PASSAGE_RUNNING, PQ_PASSAGE_DONE } state;
    pq_morsel morsel;    /* the rows that are still to be made */
    bool measure_only;   /* then `text` stays empty */
    uint64_t goal_bytes; /* it stops at twice this, with rows left in the morsel */

    uint64_t size; /* a guess, until it is done */
    uint64_t source_rows;
    pq_buffer text;
    pq_buffer checkpoints; /* with offsets from its start; the last is at its end */
    pq_error *error;       /* what follows its text */
    bool last;

    uint64_t offset; /* once all before it are done */
    struct pq_passage *prev, *next;
} pq_passage;

/* For one thread at a time. */
typedef struct pq_lane {
    pq_cursor *cursor;
    pq_renderer *renderer;
    bool reversed;
    struct pq_lane *next;
} pq_lane;

PQ_FRESH pq_passage *pq_passage_new(void);
void pq_passage_fail(pq_passage *passage, const pq_error *err);

/* Makes the passage, and gives its true size. */
uint64_t pq_lane_make(pq_lane *lane, const pq_textfile *file, pq_passage *passage,
                      const pq_cancel *cancel);
void pq_lane_free(pq_lane *lane);
