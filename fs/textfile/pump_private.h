/* The inside of a pump: pump.c faces the readers, and pump_tasks.c faces the driver.
 *
 *   start        window       frontier    the driver's tasks
 *     | dropped | block block | block block block | not yet cut
 *
 * Blocks are made in any order, and join the window when all before them are done. */
#pragma once

#include "textfile/pump.h"
#include "textfile/text_block.h"

struct pq_pump {
    pq_driver driver; /* its lock covers all that changes here */
    pq_textfile *file;
    bool measuring;
    uint64_t block_bytes; /* the goal of a block, at full speed */

    pq_text_block *window;
    uint64_t start, frontier;
    pq_buffer whole;  /* a copy of the body from offset 0, while it is small */
    bool keeps_whole; /* and until then, even a measuring pump writes text */
    pq_scratch *scratch;
    atomic_bool scratch_failed;

    /* The readers. */
    struct pq_waiter *waiters;
    uint64_t needed;   /* the furthest that one has waited for */
    uint64_t read_end; /* where the last read ended */
    uint64_t lent_bytes;
    uint64_t used_ms; /* 0 until it has been read */
    bool retiring;    /* it is to stop when no reader waits */

    /* The tasks. */
    pq_renderer **renderers; /* one for each worker, made when it first runs */
    uint64_t most_rows;      /* in the next morsel */
    uint64_t goal_bytes;     /* of the morsel being cut */
    double row_bytes;        /* of text for each row of the source, lately */
};

/* pump_tasks.c */
extern const pq_consumer pq_pump_consumer;

/* pump.c: drops from the window what no reader is likely to want again. The lock is held. */
void pq_pump_trim(pq_pump *pump);
