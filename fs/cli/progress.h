/* One line on stderr that shows how far a long command has come. It appears only on a terminal, and
 * only once the work has taken a moment. For one thread at a time. */
#pragma once

#include "base/log.h"

typedef struct {
    pq_log *log; /* draws it */
    const char *verb, *unit;
    uint64_t total;
    bool on_terminal;
    uint64_t next_ms;
} pq_progress;

/* "verifying", or "exporting". `unit` is what is counted, such as "rows", or NULL for bytes.
 * `total` is 0 if it is not known. The strings are borrowed. */
pq_progress pq_progress_start(pq_log *log, const char *verb, const char *unit, uint64_t total);

void pq_progress_show(pq_progress *progress,
                      uint64_t done); /* cheap: call it as often as you like */

/* For a line of another form: whether to draw it now, and putting that off for a moment. */
bool pq_progress_is_due(pq_progress *progress);
void pq_progress_postpone(pq_progress *progress);

/* Erases the line. Call it before printing anything else, and at the end. */
void pq_progress_clear(pq_progress *progress);
