/* Makes a body's text from a checkpoint on, a little ahead of whoever is reading. It keeps what was
 * read last, since the kernel reorders reads. Shared, and safe for any thread. */
#pragma once

#include "textfile/textfile_private.h"

#define PQ_KEPT_BEHIND_BYTES (2 * PQ_MIB)

typedef struct pq_pump pq_pump;

/* With `measuring` it keeps no text. Stop it before the last release. */
PQ_CHECKED pq_status pq_pump_start(pq_textfile *file, pq_checkpoint from, bool measuring,
                                   const pq_cancel *cancel, pq_pump **out, pq_error *err);
void pq_pump_stop(pq_pump *pump);   /* it does not wait */
void pq_pump_retire(pq_pump *pump); /* stops it once the reads that it was started for are met */
bool pq_pump_is_stopped(pq_pump *pump);

/* Whether it has `offset`, or will come to it about as soon as a new pump would from `nearest`. */
bool pq_pump_serves(pq_pump *pump, uint64_t offset, uint64_t nearest);

/* What a reader wants: at least up to `needed`, and up to `end` if that is ready. */
typedef struct {
    uint64_t offset, needed, end;
} pq_demand;

/* Lends the text from the demand's offset, and moves that on; at the end of the body it lowers
 * `needed` to match. If it returns with the demand unmet, it can no longer serve it. A failure is
 * reported once, and stops the pump. */
PQ_CHECKED pq_status pq_pump_read(pq_pump *pump, pq_demand *demand, const pq_cancel *cancel,
                                  pq_loan *out, pq_error *err);

/* The same if the demand can be met now; otherwise false. */
bool pq_pump_try_read(pq_pump *pump, pq_demand demand, pq_loan *out);

/* Runs until it has passed `offset`, or reached the end. */
PQ_CHECKED pq_status pq_pump_measure(pq_pump *pump, uint64_t offset, const pq_cancel *cancel,
                                     bool *passed, pq_error *err);
