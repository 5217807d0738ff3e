/* The inside of a pump: pump.c faces the readers and the budget, and crew.c runs the lanes.
 *
 *   start          window        frontier     making
 *     | dropped | passage passage | passage passage passage | not yet sliced
 *
 * Passages are made in any order, and join the window when all before them are done. */
#pragma once

#include "textfile/passage.h"
#include "textfile/pump.h"

struct pq_pump {
    pq_textfile *file;
    bool measuring;
    uint64_t passage_bytes; /* the goal of a passage, at full speed */
    pq_cancel cancel;

    pthread_mutex_t lock; /* of all that follows */
    pq_cond advanced;
    pq_passage *window, *making;
    uint64_t start, frontier;
    bool ended;
    pq_error *error;  /* what lies at the frontier */
    pq_buffer whole;  /* a copy of the body from offset 0, while it is small */
    bool keeps_whole; /* and until then, even a measuring pump writes text */

    /* The readers. */
    struct pq_waiter *waiters;
    uint64_t needed;   /* the furthest that one has waited for */
    uint64_t read_end; /* where the last read ended */
    uint64_t lent_bytes;
    uint64_t started_ms, used_ms; /* the second is 0 until it has been used */
    uint64_t crowded_ms;          /* when a scan was last known to wait for memory */
    bool yielding;                /* it is to stop at the next pause */

    /* The crew. */
    pq_scan *scan; /* used with no lock, by the job that set `slicing` */
    bool slicing, sliced_all, job_queued;
    unsigned jobs, lanes, most_lanes;
    pq_lane *idle_lanes;
    uint64_t most_rows; /* in the next morsel */
    double row_bytes;   /* of text for each row of the source, lately */
    pq_scan_cost cost;  /* as leased */
    pq_lease lease;
};

/* These are called with the lock held. */

/* crew.c: starts a job if there is work and a lane for it. A stopped pump's work is to tidy up. */
void pq_crew_wake(pq_pump *pump);

/* pump.c: moves to the window the passages that are ready for it. */
void pq_pump_advance(pq_pump *pump);
