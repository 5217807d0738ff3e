/* A driver's lease: its size, and when to give it up.
 *
 * To resume, a scan must decompress a page and a dictionary of each column again, unless the cache
 * still has them. So it gives way to a scan that has had a turn only after reading twice that much,
 * which keeps the total work near that of reading alone.
 *
 * It gives way to a newcomer at once, since that may be a `head`, with a person waiting. This costs
 * little if the cache keeps its pages meanwhile. If it does not, the time spent on resuming adds up
 * as a debt, and newcomers wait while that is over half a second. */
#include <assert.h>

#include "view/driver_private.h"

enum { LEAST_TURN_MS = 150, IDLE_MS = 40, READ_PER_BYTE_SOUGHT = 2 };
enum { MOST_SLOW_TURN_MS = 500, MOST_DEBT_MS = 500, WORK_MS_PER_RESUMING_MS = 2 };
enum { FIRST_STALL_MS = 1000 };

static pq_lease_size lease_size(const pq_driver *driver, pq_scan_cost cost, unsigned workers)
{
    unsigned cursors = driver->group_count > 1 ? 1 : workers; /* over all the columns */
    return (pq_lease_size){
        .buffer_bytes = driver->own_bytes + cursors * cost.buffer_bytes +
                        workers * (driver->worker_bytes + cost.loading_bytes),
        .page_bytes = cost.page_bytes + (cursors - 1) * cost.more_page_bytes,
        .kept_bytes = driver->kept_bytes,
    };
}

static void nudge(void *holder)
{
    pq_driver *driver = holder;
    if (!atomic_exchange(&driver->nudged, true))
        pq_driver_submit_settle(driver);
}

static pq_status shed(void *holder, pq_error *err)
{
    const pq_driver *driver = holder;
    return driver->consumer->shed(driver->owner, err);
}

void pq_turn_init(pq_driver *driver)
{
    driver->lease = (pq_lease){.holder = driver,
                               .nudge = nudge,
                               .shed = driver->consumer->shed ? shed : NULL,
                               .is_express = driver->is_express};
}

pq_status pq_turn_begin(pq_driver *driver, const pq_cancel *cancel, pq_error *err)
{
    assert(driver->state == PQ_PAUSED && !driver->running);
    driver->state = PQ_RESUMING;
    driver->workers = driver->least_workers;
    pq_lease_size size = lease_size(driver, driver->cost, driver->workers);
    pthread_mutex_unlock(&driver->lock);
    pq_status status = pq_lease_take(driver->runtime->budget, &driver->lease, size, cancel, err);
    pq_page_cache_trim(driver->runtime->pages);
    pthread_mutex_lock(&driver->lock);

    driver->state = status == PQ_OK ? PQ_RUNNING : PQ_PAUSED;
    driver->turns += status == PQ_OK;
    driver->turn.requested = false;
    driver->turn_started_ms = driver->active_ms = driver->progress_ms = pq_clock_ms();
    driver->turn_bytes = 0;
    pq_cond_wake(&driver->changed);
    return status;
}

static bool resize(pq_driver *driver, pq_lease_size size, bool optional)
{
    assert(driver->state == PQ_RUNNING);
    return pq_lease_resize(driver->runtime->budget, &driver->lease, size, optional);
}

bool pq_turn_add_worker(pq_driver *driver)
{
    bool added = driver->workers < driver->most_workers &&
                 resize(driver, lease_size(driver, driver->cost, driver->workers + 1), true);
    driver->workers += added;
    return added;
}

bool pq_turn_covers(pq_driver *driver, pq_scan_cost cost)
{
    uint64_t leased = pq_scan_cost_bytes(driver->cost);
    driver->cost.seek_bytes = PQ_MAX(driver->cost.seek_bytes, cost.seek_bytes);
    if (pq_scan_cost_bytes(cost) <= leased + leased / 4)
        return true;
    driver->cost = cost;
    return resize(driver, lease_size(driver, cost, driver->workers), false);
}

void pq_turn_drop_scan(pq_driver *driver)
{
    driver->cost = (pq_scan_cost){0};
    if (driver->state == PQ_RUNNING)
        resize(driver, lease_size(driver, driver->cost, driver->workers), false);
}

static bool is_repaid(const pq_driver *driver)
{
    return driver->turn_bytes >= READ_PER_BYTE_SOUGHT * driver->cost.seek_bytes;
}

/* No driver runs ahead in its first turn, since most readers never come back for a second. */
bool pq_driver_should_run_ahead(const pq_driver *driver)
{
    return driver->turns > 1 && !is_repaid(driver) &&
           pq_budget_has_waiters(driver->runtime->budget);
}

void pq_turn_note_task(pq_driver *driver, uint64_t bytes, uint64_t task_ms, uint64_t starting_ms)
{
    driver->turn_bytes += bytes + 1;
    if (driver->turns > 1)
        driver->debt_ms += WORK_MS_PER_RESUMING_MS * starting_ms;
    uint64_t work_ms = task_ms - PQ_MIN(task_ms, starting_ms);
    driver->debt_ms -= PQ_MIN(driver->debt_ms, work_ms);
}

static bool gives_way_to_any(const pq_driver *driver, bool has_work, uint64_t now)
{
    uint64_t turn_ms = now - driver->turn_started_ms;
    if (!has_work && (now - driver->active_ms >= IDLE_MS || turn_ms >= MOST_SLOW_TURN_MS))
        return true; /* its reader has stopped, or is slow */
    if (!has_work && driver->is_paced && driver->turns > 1)
        return true; /* it has run as far ahead as it will */
    return driver->turn_bytes && is_repaid(driver) && turn_ms >= LEAST_TURN_MS;
}

/* A server that does not answer must not hold up other scans. The patience doubles each time that
 * no task has ended, so that one which is only slow gets somewhere. */
static bool is_stalled(const pq_driver *driver, uint64_t now)
{
    return driver->jobs && pq_table_io(pq_view_shape_of(driver->view)->table).round_trips &&
           (now - driver->progress_ms) >> driver->stalls >= FIRST_STALL_MS;
}

/* Every turn finishes a task, or scans could take turns for ever and get nowhere. */
static bool gives_way_to_newcomer(const pq_driver *driver, uint64_t now)
{
    return driver->turn_bytes && driver->debt_ms <= MOST_DEBT_MS &&
           (driver->turns > 1 || now - driver->turn_started_ms >= LEAST_TURN_MS);
}

bool pq_turn_is_over(pq_driver *driver, bool has_work)
{
    uint64_t now = pq_clock_ms();
    bool stalled = is_stalled(driver, now);
    bool to_any = stalled || gives_way_to_any(driver, has_work, now);
    bool is_over = (to_any || gives_way_to_newcomer(driver, now)) &&
                   pq_lease_must_give_way(driver->runtime->budget, &driver->lease, !to_any);
    driver->stalls += is_over && stalled && driver->running;
    return is_over;
}

void pq_turn_end(pq_driver *driver)
{
    assert(driver->state == PQ_PAUSING && !driver->running);
    driver->runtime->counters.scan_pauses++;
    pq_driver_free_cursors(driver);
    if (driver->consumer->pause)
        driver->consumer->pause(driver->owner);
    pq_lease_pause(driver->runtime->budget, &driver->lease);
    driver->state = PQ_PAUSED;
    pq_cond_wake(&driver->changed);
}
