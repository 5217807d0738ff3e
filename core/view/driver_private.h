/* The two halves of a driver: driver.c runs the tasks, and turns.c holds the lease. Every call here
 * needs the driver's lock. */
#pragma once

#include "view/driver.h"

/* driver.c */
void pq_driver_submit_settle(pq_driver *driver); /* a job that pauses or closes it; needs no lock */
void pq_driver_free_cursors(pq_driver *driver);

/* turns.c */
void pq_turn_init(pq_driver *driver);

/* Waits for the lease, with the lock let go. */
PQ_CHECKED pq_status pq_turn_begin(pq_driver *driver, const pq_cancel *cancel, pq_error *err);

bool pq_turn_add_worker(pq_driver *driver); /* if plenty of memory is free */

/* Whether the lease covers a row group of this cost. If not, the driver must pause to get more. */
bool pq_turn_covers(pq_driver *driver, pq_scan_cost cost);

/* Notes what a task read or made, how long it took, and how much of that went on starting a new
 * cursor. */
void pq_turn_note_task(pq_driver *driver, uint64_t bytes, uint64_t task_ms, uint64_t starting_ms);

/* Whether the driver must pause for another scan. `has_work` if a task is running or is wanted. */
bool pq_turn_is_over(pq_driver *driver, bool has_work);

void pq_turn_end(pq_driver *driver);       /* when no task is running; may let the lock go */
void pq_turn_drop_scan(pq_driver *driver); /* shrinks the lease to the consumer's part */
