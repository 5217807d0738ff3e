/* Runs a scan for a consumer: in parallel, in order, and within the memory budget. Text, counts and
 * the writer are its consumers.
 *
 * The driver cuts morsels, makes a task of each, and runs the tasks on workers. The consumer says
 * how far ahead to work, does the work, and takes the finished tasks in order.
 *
 * The driver holds the lease. When another scan needs the memory, it pauses: its tasks stop at the
 * next batch, and its cursors are freed. The next pq_driver_wait() goes on from there. */
#pragma once

#include "view/scan.h"

/* The first member of a consumer's own task, which is a shared object. */
typedef struct pq_task {
    enum { PQ_TASK_WAITING, PQ_TASK_RUNNING, PQ_TASK_DONE } state;
    pq_morsel morsel;    /* the rows that are still to be read */
    size_t group;        /* of columns */
    uint64_t rows_read;  /* of the source, once it is done */
    uint64_t made_bytes; /* for the consumer to set, if it makes more than it reads */
    bool is_last;        /* it has no rows, is never run, and marks the end of the scan */
    pq_error *error;     /* what follows the work that it did */
    struct pq_task *prev, *next;
} pq_task;

/* Each is given the driver's owner. All but `run` and `shed` are called with the driver's lock. */
typedef struct {
    /* Whether to begin a task that waits; or if `task` is NULL, to cut a morsel for the group. */
    bool (*wants)(void *owner, size_t group, const pq_task *task);

    uint64_t (*morsel_rows)(void *owner); /* about how many the next should have */

    /* Makes a task, zeroed but for the consumer's own members. `before` is the task that left these
     * rows over, or NULL for a fresh morsel. */
    pq_task *(*new_task)(void *owner, const pq_morsel *morsel, const pq_task *before);

    /* Reads some or all of the task's morsel, and moves its start past them. What it did stands
     * even if it fails. `worker` is under `most_workers`, and no other running task has it. */
    pq_status (*run)(void *owner, pq_task *task, unsigned worker, pq_cursor *cursor,
                     const pq_cancel *cancel, pq_error *err);

    /* Takes a task when all before it in its group have been taken, and wakes whoever waits if that
     * is worth it. It may retain the task, and for the last may let the lock go. */
    pq_status (*take)(void *owner, pq_task *task, pq_error *err);

    /* These may be NULL, and are called when no task is running. */
    void (*pause)(void *owner); /* frees `own_bytes` and `worker_bytes`; may let the lock go */
    pq_status (*shed)(void *owner, pq_error *err); /* frees `kept_bytes`, in pq_driver_wait() */
    void (*close)(void *owner);
} pq_consumer;

/* Tasks in order. Those of a group of columns run one at a time, if there are several groups. */
typedef struct {
    pq_task *tasks;
    size_t task_count;
    uint64_t busy_ms;
} pq_task_list;

/* It lies inside its owner, a shared object, which its jobs retain. */
typedef struct {
    /* Set these, and zero the rest. */
    const pq_consumer *consumer;
    void *owner;
    bool has_columns;
    bool is_paced;      /* by a reader, so the consumer heeds pq_driver_should_run_ahead() */
    size_t group_count; /* 1 to share out the rows; more to share out the columns */
    unsigned least_workers, most_workers;
    bool is_express;                              /* as a lease's */
    uint64_t own_bytes, worker_bytes, kept_bytes; /* may be set until the first wait */

    /* The consumer may read these, and shares the lock. */
    pthread_mutex_t lock;
    pq_cond changed;
    pq_task_list *groups;
    pq_scan_cost cost; /* the greatest so far */
    unsigned workers;  /* that the lease covers */
    bool ended;        /* every task has been taken */
    pq_error *error;   /* what follows the last task that was taken */

    const pq_view *view;
    pq_runtime *runtime;
    pq_cancel stop, turn; /* the second is a child of the first, and is set to pause */
    pq_scan *scan;        /* used with no lock by the job that set `cutting` */
    pq_cursor **cursors;  /* for each worker, or for each group if there are several */
    bool *worker_is_busy;
    unsigned jobs, running; /* at work, and of those running a task */
    size_t groups_ended;
    bool draining; /* every task must end before the next file is opened, to free their footers */
    bool cutting, cut_all, job_queued, ending_turn;

    enum { PQ_PAUSED, PQ_RESUMING, PQ_RUNNING, PQ_PAUSING, PQ_CLOSED } state;
    pq_lease lease;
    atomic_bool nudged;
    unsigned turns, stalls;
    uint64_t turn_started_ms, turn_bytes, debt_ms;
    uint64_t progress_ms; /* when a task last ended, or work began after none */
    uint64_t active_ms;   /* when a task last ended, or the consumer last used a result */
} pq_driver;

/* Plans the first row group of `span`, to set `cost`, and takes no lease yet. If `parent` is not
 * NULL, it stops the driver too, and must last until pq_driver_close(). Whether or not this fails,
 * stop or close the driver, and free it when its owner is destroyed. */
PQ_CHECKED pq_status pq_driver_start(pq_driver *driver, const pq_view *view, pq_span span,
                                     const pq_cancel *parent, const pq_cancel *cancel,
                                     pq_error *err);
void pq_driver_close(pq_driver *driver); /* stops it, and waits until it has let everything go */
void pq_driver_free(pq_driver *driver);
bool pq_driver_is_stopped(const pq_driver *driver);

/* The rest are called with the lock held. */

void pq_driver_stop(pq_driver *driver); /* it does not wait */
void pq_driver_wake(pq_driver *driver); /* the consumer wants more than it did */

/* Waits a moment for something to change, or for the lease if the driver has none. Call it in a
 * loop. It fails with the scan's error, once every task before that has been taken. */
PQ_CHECKED pq_status pq_driver_wait(pq_driver *driver, const pq_cancel *cancel, pq_error *err);

/* Whether it is soon to pause, and has not yet done enough in this turn to be worth resuming for. A
 * consumer that is paced by a reader should then want more than it needs. */
bool pq_driver_should_run_ahead(const pq_driver *driver);

void pq_task_destroy(void *object); /* a task's `destroy`, or for the consumer's own to call */

/* Where a group's columns begin, which is where those of the group before it end. */
static inline size_t pq_group_first_column(size_t group, size_t group_count, size_t column_count)
{
    return column_count * group / group_count;
}
