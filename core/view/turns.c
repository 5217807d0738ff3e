/* A driver's lease: its size, and when to give it up.
 *
 * To resume, a scan must decompress a page and a dictionary of each column again, unless the cache
 * still has them. So it gives way to a scan that has had a turn only after reading twice that much,
 * which keeps the total work within half as much again as reading alone.
 *
 * It gives way to a newcomer at once, since that may be a `head`, with a person waiting. This costs
 * little: the newcomer pushes out of the cache only about as many pages as it reads itself. */
#include <assert.h>

#include "view/driver_private.h"

enum { LEAST_TURN_MS = 150, IDLE_MS = 40, READ_PER_BYTE_SOUGHT = 2 };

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
        pq_driver_submit_chore(driver);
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
                               .brief = driver->brief};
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
    driver->turn_started_ms = driver->active_ms = pq_clock_ms();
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

/* In its first turn it does not: most readers never come back for a second. */
bool pq_driver_should_run_ahead(const pq_driver *driver)
{
    return driver->turns > 1 && !is_repaid(driver) &&
           pq_budget_has_waiters(driver->runtime->budget);
}

bool pq_turn_is_over(pq_driver *driver, bool has_work)
{
    pq_budget *budget = driver->runtime->budget;
    if (!pq_budget_has_waiters(budget))
        return false;
    uint64_t now = pq_clock_ms();
    bool is_first = driver->turns == 1, has_lasted = now - driver->turn_started_ms >= LEAST_TURN_MS;
    bool is_idle = !has_work && now - driver->active_ms >= IDLE_MS;
    bool has_read_enough = is_repaid(driver) && (has_lasted || (!has_work && !is_first));
    if (is_idle || (driver->turn_bytes && has_read_enough))
        return pq_lease_must_give_way(budget, &driver->lease, false);
    /* Every turn finishes a task, or scans could take turns for ever and get nowhere. */
    return driver->turn_bytes && (has_lasted || !is_first) &&
           pq_lease_must_give_way(budget, &driver->lease, true);
}

void pq_turn_end(pq_driver *driver)
{
    assert(driver->state == PQ_PAUSING && !driver->running);
    pq_driver_free_cursors(driver);
    if (driver->consumer->pause)
        driver->consumer->pause(driver->owner);
    pq_lease_pause(driver->runtime->budget, &driver->lease);
    driver->state = PQ_PAUSED;
    pq_cond_wake(&driver->changed);
}
