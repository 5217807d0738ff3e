/* A pump's jobs. Each makes one passage and goes to the back of the pool's queue, so that streams
 * take turns. Morsels and the lead over the reader both start small and grow with what has been
 * read. */
#include <utlist.h>

#include "textfile/pump_private.h"

enum { MOST_MORSEL_ROWS = 256 * 1024, PASSAGES_PER_LANE = 8, LEAD_PER_BYTE_READ = 4 };
enum { CROWDED_FOR_MS = 500 };
#define FIRST_PASSAGE_BYTES (32 * PQ_KIB)
#define CROWDED_PASSAGE_BYTES (512 * PQ_KIB)

/* While scans wait for memory the pump may be stopped at any time, and its lead is then lost. */
static uint64_t most_passage_bytes(const pq_pump *pump)
{
    bool crowded = pump->crowded_ms && pq_clock_ms() - pump->crowded_ms < CROWDED_FOR_MS;
    return crowded ? PQ_MIN(pump->passage_bytes, CROWDED_PASSAGE_BYTES) : pump->passage_bytes;
}

/* With only a passage for each lane, one that finished early would wait for the slowest. */
static uint64_t lead_bytes(const pq_pump *pump)
{
    uint64_t passages = pump->most_lanes > 1 ? 2 * pump->most_lanes : 1;
    uint64_t most = passages * most_passage_bytes(pump);
    return PQ_MIN(LEAD_PER_BYTE_READ * pump->lent_bytes, most);
}

/* Whether a passage should be begun: one that waits, or if `*out` is NULL, a new one. */
static bool find_work(const pq_pump *pump, pq_passage **out)
{
    uint64_t reach = pump->frontier;
    uint64_t wanted = pump->measuring ? pump->needed : pump->needed + lead_bytes(pump);
    size_t count = 0;
    DL_FOREACH (pump->making, *out) {
        if ((*out)->state == PQ_PASSAGE_WAITING)
            return reach < wanted;
        reach += (*out)->size;
        count++;
    }
    return reach < wanted && !pump->slicing && !pump->sliced_all &&
           count < (size_t)PASSAGES_PER_LANE * pump->most_lanes;
}

static uint64_t lane_bytes(const pq_pump *pump)
{
    return pump->cost.more_bytes + 3 * pump->passage_bytes;
}

static bool has_lane(pq_pump *pump)
{
    pq_runtime *runtime = pump->file->runtime;
    if (pump->idle_lanes || pump->lanes < pump->most_lanes)
        return true;
    bool added = pump->most_lanes < runtime->settings.threads &&
                 pq_lease_try_grow(runtime->budget, &pump->lease, lane_bytes(pump));
    pump->most_lanes += added;
    return added;
}

static pq_lane *take_lane(pq_pump *pump)
{
    pq_lane *lane = pump->idle_lanes;
    if (lane) {
        LL_DELETE(pump->idle_lanes, lane);
        return lane;
    }
    lane = pq_alloc(1, sizeof *lane);
    lane->reversed = pump->lanes++ % 2;
    return lane;
}

/* A later row group may need more than the first, which the lease was judged by. */
static void cover(pq_pump *pump, pq_scan_cost cost)
{
    if (cost.cursor_bytes <= pump->cost.cursor_bytes + pump->cost.cursor_bytes / 4)
        return;
    uint64_t more = cost.cursor_bytes - pump->cost.cursor_bytes;
    pq_lease_overdraw(pump->file->runtime->budget, &pump->lease, more * pump->most_lanes);
    pump->cost = cost;
}

static uint64_t next_goal(const pq_pump *pump)
{
    uint64_t so_far = pump->frontier - pump->start;
    uint64_t awaited = pump->measuring ? 0 : pump->needed - PQ_MIN(pump->needed, pump->frontier);
    uint64_t goal = PQ_MAX(PQ_MAX(so_far, awaited / 2), FIRST_PASSAGE_BYTES);
    uint64_t most = most_passage_bytes(pump);
    return PQ_MIN(goal, most);
}

/* Adds a passage for the next morsel. The lock is let go meanwhile, since pruning may be slow. */
static pq_passage *slice_next(pq_pump *pump)
{
    pq_passage *passage = pq_passage_new();
    passage->state = PQ_PASSAGE_RUNNING;
    passage->goal_bytes = next_goal(pump);
    double rows = (double)passage->goal_bytes / pump->row_bytes + 1;
    uint64_t most_rows = (uint64_t)PQ_MIN(rows, (double)pump->most_rows);
    pump->most_rows = PQ_MIN(4 * most_rows, MOST_MORSEL_ROWS);
    DL_APPEND(pump->making, passage);
    pump->slicing = true;
    pthread_mutex_unlock(&pump->lock);

    pq_scan_cost cost = {0};
    pq_error err;
    if (pq_scan_estimate(pump->scan, &pump->cancel, &cost, &err) != PQ_OK ||
        pq_scan_next(pump->scan, most_rows, &pump->cancel, &passage->morsel, &err) != PQ_OK)
        pq_passage_fail(passage, &err);

    pthread_mutex_lock(&pump->lock);
    pump->slicing = false;
    pump->sliced_all = passage->last = !passage->morsel.segment;
    uint64_t sliced_rows = passage->morsel.span.end.row - passage->morsel.span.first.row;
    passage->size =
        (uint64_t)PQ_MIN((double)sliced_rows * pump->row_bytes, 1.25 * (double)passage->goal_bytes);
    cover(pump, cost);
    return passage;
}

/* Rows that did not fit get a passage of their own, next in line. */
static void hand_on_rest(pq_pump *pump, pq_passage *passage)
{
    pq_morsel morsel = passage->morsel;
    passage->morsel.segment = NULL;
    if (passage->error || !pq_position_before(morsel.span.first, morsel.span.end)) {
        pq_release(morsel.segment);
        return;
    }
    pq_passage *rest = pq_passage_new();
    rest->morsel = morsel;
    rest->size = rest->goal_bytes = PQ_MIN(2 * passage->goal_bytes, pump->passage_bytes);
    DL_APPEND_ELEM(pump->making, passage, rest);
}

static void make(pq_pump *pump, pq_passage *passage, pq_lane *lane)
{
    passage->state = PQ_PASSAGE_RUNNING;
    passage->measure_only = pump->measuring && !pump->keeps_whole;
    pq_crew_wake(pump);
    pthread_mutex_unlock(&pump->lock);
    uint64_t size = pq_lane_make(lane, pump->file, passage, &pump->cancel);
    pthread_mutex_lock(&pump->lock);

    passage->size = size;
    if (passage->source_rows)
        pump->row_bytes = (double)(size + 1) / (double)passage->source_rows;
    hand_on_rest(pump, passage);
}

static void free_passages(pq_passage **list)
{
    for (pq_passage *next; *list; *list = next) {
        next = (*list)->next;
        pq_release(*list);
    }
}

/* Called when no job is at work. A pump that has only come to its end keeps its window. */
static void dismiss(pq_pump *pump)
{
    free_passages(&pump->making);
    pq_buffer_free(&pump->whole);
    for (pq_lane *next; pump->idle_lanes; pump->idle_lanes = next) {
        next = pump->idle_lanes->next;
        pq_lane_free(pump->idle_lanes);
    }
    pq_scan_free(PQ_STEAL(pump->scan));
    if (!pq_pump_is_stopped(pump))
        return;
    free_passages(&pump->window);
    pq_lease_end(pump->file->runtime->budget, &pump->lease);
}

static bool is_over(pq_pump *pump)
{
    return pump->ended || pump->error || pq_pump_is_stopped(pump);
}

static void work(pq_pump *pump)
{
    PQ_LOCK(&pump->lock);
    pump->job_queued = false;
    pq_passage *passage;
    if (!is_over(pump) && find_work(pump, &passage) && has_lane(pump)) {
        pump->jobs++;
        pq_lane *lane = take_lane(pump);
        passage = passage ? passage : slice_next(pump);
        if (!passage->last)
            make(pump, passage, lane);
        passage->state = PQ_PASSAGE_DONE;
        LL_PREPEND(pump->idle_lanes, lane);
        pq_pump_advance(pump);
        pump->jobs--;
    }
    if (!is_over(pump))
        pq_crew_wake(pump);
    else if (!pump->jobs)
        dismiss(pump);
}

static void run_job(void *pump)
{
    work(pump);
    pq_release(pump);
}

void pq_crew_wake(pq_pump *pump)
{
    pq_passage *passage;
    if (pq_pump_is_stopped(pump)) {
        /* Another thread does it, since the caller may be the budget; one that takes no lease. */
        if (!pump->jobs)
            pq_pool_submit(pump->file->runtime->scan_pool, run_job, pq_retain(pump));
    } else if (!is_over(pump) && !pump->job_queued && find_work(pump, &passage) && has_lane(pump)) {
        pump->job_queued = true;
        pq_pool_submit(pq_view_pool(pump->file->view), run_job, pq_retain(pump));
    }
}
