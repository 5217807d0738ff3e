/* A driver's jobs. Each runs one task and goes to the back of the pool's queue, so that scans share
 * the threads. None waits for memory: that is left to the consumer's thread. */
#include <assert.h>
#include <utlist.h>

#include "view/driver_private.h"

enum { MOST_TASKS_PER_WORKER = 8 };

static size_t cursor_count(const pq_driver *driver)
{
    return driver->group_count > 1 ? driver->group_count : driver->most_workers;
}

static void allow_footers(pq_driver *driver)
{
    pq_scan_allow_footers(driver->scan, pq_cache_capacity(driver->runtime->cache));
}

pq_status pq_driver_start(pq_driver *driver, const pq_view *view, pq_span span,
                          const pq_cancel *parent, const pq_cancel *cancel, pq_error *err)
{
    assert(driver->group_count && driver->least_workers);
    assert(driver->least_workers <= driver->most_workers);
    pthread_mutex_init(&driver->lock, NULL);
    pq_cond_init(&driver->changed);
    driver->view = pq_retain(view);
    driver->runtime = pq_table_runtime(pq_view_shape_of(view)->table);
    driver->stop.parent = parent;
    driver->turn.parent = &driver->stop;
    driver->groups = pq_alloc(driver->group_count, sizeof *driver->groups);
    driver->cursors = pq_alloc(cursor_count(driver), sizeof(pq_cursor *));
    driver->worker_is_busy = pq_alloc(driver->most_workers, sizeof(bool));
    driver->workers = driver->least_workers;
    driver->scan = pq_scan_new(view, span, driver->has_columns);
    allow_footers(driver);
    pq_turn_init(driver);
    return pq_scan_estimate(driver->scan, cancel, &driver->cost, err);
}

void pq_driver_free(pq_driver *driver)
{
    assert(driver->state == PQ_CLOSED);
    free(driver->groups);
    free(driver->cursors);
    free(driver->worker_is_busy);
    free(driver->error);
}

void pq_task_destroy(void *object)
{
    pq_task *task = object;
    pq_release(task->morsel.segment);
    free(task->error);
}

bool pq_driver_is_stopped(const pq_driver *driver)
{
    return pq_cancel_requested(&driver->stop);
}

static bool is_over(const pq_driver *driver)
{
    return driver->ended || driver->error || pq_driver_is_stopped(driver);
}

static pq_error *copy_error(const pq_error *err)
{
    return memcpy(pq_alloc(1, sizeof *err), err, sizeof *err);
}

/* The task that a group would run next, or NULL. */
static pq_task *next_in(const pq_driver *driver, const pq_task_list *group)
{
    pq_task *task = group->tasks;
    while (task && task->state != PQ_TASK_WAITING && driver->group_count == 1)
        task = task->next;
    return task && task->state == PQ_TASK_WAITING ? task : NULL;
}

/* Whether there is a task to run, or if `*out` is NULL, a morsel to cut. The group of columns that
 * has been slowest goes first, so that the groups finish together. */
static bool find_work(const pq_driver *driver, pq_task **out)
{
    bool wants_morsel = false, has_room = !driver->cutting && !driver->cut_all;
    *out = NULL;
    for (size_t number = 0; number < driver->group_count; number++) {
        const pq_task_list *group = &driver->groups[number];
        pq_task *task = next_in(driver, group);
        has_room &= group->task_count < (size_t)MOST_TASKS_PER_WORKER * driver->workers;
        has_room &= !driver->draining || !group->task_count;
        bool is_blocked = !task && group->tasks && driver->group_count > 1;
        if (is_blocked || !driver->consumer->wants(driver->owner, number, task))
            continue;
        if (!task)
            wants_morsel = true;
        else if (!*out || group->busy_ms > driver->groups[(*out)->group].busy_ms)
            *out = task;
    }
    return *out || (wants_morsel && has_room);
}

static bool can_start(pq_driver *driver, pq_task **out)
{
    return driver->state == PQ_RUNNING && !is_over(driver) && find_work(driver, out) &&
           (driver->running < driver->workers || pq_turn_add_worker(driver));
}

/* Puts it after `before`, or at the end. It gets a reference of its own to the morsel. */
static pq_task *add_task(pq_driver *driver, size_t group, pq_morsel morsel, pq_task *before)
{
    pq_task_list *list = &driver->groups[group];
    pq_task *task = driver->consumer->new_task(driver->owner, &morsel, before);
    task->morsel = morsel;
    pq_retain(morsel.segment);
    task->group = group;
    if (before)
        DL_APPEND_ELEM(list->tasks, before, task);
    else
        DL_APPEND(list->tasks, task);
    list->task_count++;
    return task;
}

static void hand_over(pq_driver *driver, pq_task_list *list)
{
    for (pq_task *task; !is_over(driver) && (task = list->tasks) && task->state == PQ_TASK_DONE;) {
        DL_DELETE(list->tasks, task);
        list->task_count--;
        pq_error err;
        if (driver->consumer->take(driver->owner, task, &err) != PQ_OK && !task->error)
            task->error = copy_error(&err);
        if (task->error && !driver->error)
            driver->error = PQ_STEAL(task->error);
        driver->groups_ended += task->is_last;
        driver->ended = driver->groups_ended == driver->group_count && !driver->error;
        pq_release(task);
    }
    if (driver->ended || driver->error) {
        pq_cancel_request(&driver->turn);
        pq_cond_wake(&driver->changed);
    }
}

/* Gives each group a task. The lock is let go meanwhile, since pruning may be slow. */
static void cut_morsel(pq_driver *driver)
{
    if (driver->draining) {
        assert(!driver->running);
        for (size_t i = 0; i < cursor_count(driver); i++)
            if (driver->cursors[i])
                pq_cursor_reset(driver->cursors[i]);
        allow_footers(driver);
    }
    uint64_t rows = driver->consumer->morsel_rows(driver->owner);
    driver->cutting = true;
    pthread_mutex_unlock(&driver->lock);
    pq_morsel morsel = {0};
    pq_error err;
    pq_status status = pq_scan_next(driver->scan, rows, &driver->stop, &morsel, &err);
    pthread_mutex_lock(&driver->lock);
    driver->cutting = false;
    driver->draining = pq_scan_is_out_of_room(driver->scan);
    if (driver->draining)
        return;
    driver->cut_all = !morsel.segment;

    for (size_t group = 0; group < driver->group_count; group++) {
        pq_task *task = add_task(driver, group, morsel, NULL);
        if (!morsel.segment) {
            task->state = PQ_TASK_DONE;
            task->is_last = status == PQ_OK;
            task->error = status == PQ_OK ? NULL : copy_error(&err);
            hand_over(driver, &driver->groups[group]);
        }
    }
    pq_release(morsel.segment);
}

static pq_cursor *cursor_for(pq_driver *driver, size_t group, unsigned worker)
{
    size_t groups = driver->group_count, columns = pq_view_shape_of(driver->view)->column_count;
    pq_cursor **cursor = &driver->cursors[groups > 1 ? group : worker];
    if (!*cursor) {
        size_t first = pq_group_first_column(group, groups, columns);
        *cursor = pq_cursor_new(first, pq_group_first_column(group + 1, groups, columns) - first);
        if (groups == 1 && worker % 2)
            pq_cursor_reverse(*cursor);
    }
    return *cursor;
}

void pq_driver_free_cursors(pq_driver *driver)
{
    for (size_t i = 0; i < cursor_count(driver); i++)
        pq_cursor_free(PQ_STEAL(driver->cursors[i]));
}

static void run_task(pq_driver *driver, pq_task *task)
{
    unsigned worker = 0;
    while (driver->worker_is_busy[worker])
        worker++;
    assert(worker < driver->workers);
    pq_cursor *cursor = cursor_for(driver, task->group, worker);
    pq_span *rows = &task->morsel.span;
    uint64_t first_row = rows->first.row, started_ms = pq_clock_ms();
    uint64_t starting_ms = pq_cursor_starting_ms(cursor);
    task->state = PQ_TASK_RUNNING;
    driver->worker_is_busy[worker] = true;
    driver->running++;
    pq_driver_wake(driver);

    pthread_mutex_unlock(&driver->lock);
    pq_error err;
    pq_status status =
        driver->consumer->run(driver->owner, task, worker, cursor, &driver->turn, &err);
    pthread_mutex_lock(&driver->lock);

    driver->running--;
    driver->worker_is_busy[worker] = false;
    driver->active_ms = driver->progress_ms = pq_clock_ms();
    uint64_t task_ms = driver->active_ms - started_ms;
    driver->groups[task->group].busy_ms += task_ms;
    task->rows_read = rows->first.row - first_row;
    uint64_t read_bytes = task->rows_read * pq_morsel_cost(&task->morsel).row_bytes;
    pq_turn_note_task(driver, PQ_MAX(read_bytes / driver->group_count, task->made_bytes), task_ms,
                      pq_cursor_starting_ms(cursor) - starting_ms);

    if (status == PQ_OK)
        driver->stalls = 0;

    task->state = PQ_TASK_DONE;
    if (status != PQ_OK && !(status == PQ_CANCELLED && driver->state == PQ_PAUSING))
        task->error = copy_error(&err);
    else if (pq_position_before(rows->first, rows->end))
        add_task(driver, task->group, task->morsel, task);
    pq_release(PQ_STEAL(task->morsel.segment));
    hand_over(driver, &driver->groups[task->group]);
}

static void begin_pause(pq_driver *driver)
{
    driver->state = PQ_PAUSING;
    pq_cancel_request(&driver->turn);
}

static void work(pq_driver *driver)
{
    pq_task *task;
    if (!can_start(driver, &task))
        return;
    if (!task) {
        cut_morsel(driver);
        if (!can_start(driver, &task) || !task)
            return;
    }
    if (pq_turn_covers(driver, pq_morsel_cost(&task->morsel)))
        run_task(driver, task);
    else
        begin_pause(driver);
}

static void drop_scan(pq_driver *driver)
{
    for (pq_task_list *list = driver->groups; list < driver->groups + driver->group_count; list++) {
        for (pq_task *task; (task = list->tasks); pq_release(task))
            DL_DELETE(list->tasks, task);
        list->task_count = 0;
    }
    pq_driver_free_cursors(driver);
    pq_scan_free(PQ_STEAL(driver->scan));
    pq_turn_drop_scan(driver);
}

static void let_go(pq_driver *driver)
{
    if (driver->consumer->close)
        driver->consumer->close(driver->owner);
    pq_lease_end(driver->runtime->budget, &driver->lease);
    pq_release(PQ_STEAL(driver->view));
    driver->state = PQ_CLOSED;
    pq_cond_wake(&driver->changed);
}

static bool has_work(const pq_driver *driver)
{
    pq_task *task;
    return driver->jobs || (!is_over(driver) && find_work(driver, &task));
}

/* Makes any change of state that is due. Every job ends with this, so the last to leave does it. */
static void settle(pq_driver *driver)
{
    if (driver->state == PQ_CLOSED || driver->state == PQ_RESUMING || driver->ending_turn)
        return;
    bool goes_on = !pq_driver_is_stopped(driver);
    if (goes_on && driver->state == PQ_RUNNING && pq_budget_has_waiters(driver->runtime->budget) &&
        pq_turn_is_over(driver, has_work(driver)))
        begin_pause(driver);
    if (goes_on && driver->state == PQ_PAUSING && !driver->running) {
        driver->ending_turn = true;
        pq_turn_end(driver);
        driver->ending_turn = false;
    }
    if (!driver->jobs && driver->scan && is_over(driver))
        drop_scan(driver);
    if (!driver->jobs && !driver->scan && pq_driver_is_stopped(driver))
        let_go(driver);
    pq_driver_wake(driver);
}

static void run_job(void *context)
{
    pq_driver *driver = context;
    PQ_AUTO void *owner = driver->owner;
    PQ_LOCK(&driver->lock);
    driver->job_queued = false;
    if (!driver->jobs++)
        driver->progress_ms = pq_clock_ms();
    work(driver);
    driver->jobs--;
    settle(driver);
}

static void run_settle(void *context)
{
    pq_driver *driver = context;
    PQ_AUTO void *owner = driver->owner;
    PQ_LOCK(&driver->lock);
    driver->nudged = false;
    settle(driver);
}

/* It goes to the scan pool, since every thread of the other may be waiting for a network. */
void pq_driver_submit_settle(pq_driver *driver)
{
    pq_retain(driver->owner);
    pq_pool_submit(driver->runtime->scan_pool, run_settle, driver);
}

void pq_driver_wake(pq_driver *driver)
{
    pq_task *task;
    if (driver->job_queued || !can_start(driver, &task))
        return;
    driver->job_queued = true;
    pq_retain(driver->owner);
    pq_pool_submit(pq_view_pool(driver->view), run_job, driver);
}

pq_status pq_driver_wait(pq_driver *driver, const pq_cancel *cancel, pq_error *err)
{
    if (driver->error) {
        *err = *driver->error;
        return pq_error_status(err);
    }
    if (driver->state != PQ_PAUSED || is_over(driver)) {
        pq_driver_wake(driver);
        return pq_cancel_wait(cancel, &driver->changed, &driver->lock, err);
    }
    pq_status status = pq_turn_begin(driver, cancel, err);
    if (is_over(driver))
        pq_driver_submit_settle(driver); /* settle() has left it alone meanwhile */
    pq_driver_wake(driver);
    return status;
}

void pq_driver_stop(pq_driver *driver)
{
    if (atomic_exchange(&driver->stop.requested, true))
        return;
    pq_cond_wake(&driver->changed);
    pq_driver_submit_settle(driver);
}

void pq_driver_close(pq_driver *driver)
{
    PQ_LOCK(&driver->lock);
    pq_cancel_request(&driver->stop);
    pq_error never;
    for (settle(driver); driver->state != PQ_CLOSED;)
        if (pq_cancel_wait(NULL, &driver->changed, &driver->lock, &never) != PQ_OK)
            abort();
}
