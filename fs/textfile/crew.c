/* A pump's jobs. Each makes one piece and goes to the back of the pool's queue, so that streams
 * take turns. Slices and the lead over the reader both start small and grow with what has been
 * read. */
#include <utlist.h>

#include "textfile/pump_private.h"

enum { MOST_SLICE_ROWS = 256 * 1024, PIECES_PER_LANE = 8, LEAD_PER_BYTE_READ = 4 };
#define FIRST_PIECE_BYTES (32 * PQ_KIB)

static uint64_t lead_bytes(const pq_pump *pump)
{
    return PQ_MIN(LEAD_PER_BYTE_READ * pump->lent_bytes, pump->most_lanes * pump->piece_bytes);
}

/* Whether a piece should be begun: one that waits, or if `*out` is NULL, a new one. */
static bool find_work(const pq_pump *pump, pq_piece **out)
{
    uint64_t reach = pump->frontier;
    uint64_t wanted = pump->measuring ? pump->needed : pump->needed + lead_bytes(pump);
    size_t count = 0;
    DL_FOREACH (pump->making, *out) {
        if ((*out)->state == PQ_PIECE_WAITING)
            return reach < wanted;
        reach += (*out)->size;
        count++;
    }
    return reach < wanted && !pump->slicing && !pump->sliced_all &&
           count < (size_t)PIECES_PER_LANE * pump->most_lanes;
}

static uint64_t lane_bytes(const pq_pump *pump)
{
    return pump->cost.more_bytes + 2 * pump->piece_bytes;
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
    uint64_t goal = PQ_MAX(PQ_MAX(so_far, awaited / 2), FIRST_PIECE_BYTES);
    return PQ_MIN(goal, pump->piece_bytes);
}

/* Adds a piece for the next slice. The lock is let go meanwhile, since pruning may be slow. */
static pq_piece *slice_next(pq_pump *pump)
{
    pq_piece *piece = pq_piece_new();
    piece->state = PQ_PIECE_RUNNING;
    piece->goal_bytes = next_goal(pump);
    double rows = (double)piece->goal_bytes / pump->row_bytes + 1;
    uint64_t most_rows = (uint64_t)PQ_MIN(rows, (double)pump->most_rows);
    pump->most_rows = PQ_MIN(4 * most_rows, MOST_SLICE_ROWS);
    DL_APPEND(pump->making, piece);
    pump->slicing = true;
    pthread_mutex_unlock(&pump->lock);

    pq_scan_cost cost = {0};
    pq_error err;
    if (pq_scan_estimate(pump->scan, &pump->cancel, &cost, &err) != PQ_OK ||
        pq_scan_next(pump->scan, most_rows, &pump->cancel, &piece->slice, &err) != PQ_OK)
        pq_piece_fail(piece, &err);

    pthread_mutex_lock(&pump->lock);
    pump->slicing = false;
    pump->sliced_all = piece->last = !piece->slice.segment;
    uint64_t sliced_rows = piece->slice.span.end.row - piece->slice.span.first.row;
    piece->size =
        (uint64_t)PQ_MIN((double)sliced_rows * pump->row_bytes, 1.25 * (double)piece->goal_bytes);
    cover(pump, cost);
    return piece;
}

/* Rows that did not fit get a piece of their own, next in line. */
static void hand_on_rest(pq_pump *pump, pq_piece *piece)
{
    pq_slice slice = piece->slice;
    piece->slice.segment = NULL;
    if (piece->error || !pq_position_before(slice.span.first, slice.span.end)) {
        pq_release(slice.segment);
        return;
    }
    pq_piece *rest = pq_piece_new();
    rest->slice = slice;
    rest->size = rest->goal_bytes = PQ_MIN(2 * piece->goal_bytes, pump->piece_bytes);
    DL_APPEND_ELEM(pump->making, piece, rest);
}

static void make(pq_pump *pump, pq_piece *piece, pq_lane *lane)
{
    piece->state = PQ_PIECE_RUNNING;
    piece->measure_only = pump->measuring && !pump->keeps_whole;
    pq_crew_wake(pump);
    pthread_mutex_unlock(&pump->lock);
    uint64_t size = pq_lane_make(lane, pump->file, piece, &pump->cancel);
    pthread_mutex_lock(&pump->lock);

    piece->size = size;
    if (piece->source_rows)
        pump->row_bytes = (double)(size + 1) / (double)piece->source_rows;
    hand_on_rest(pump, piece);
}

static void free_pieces(pq_piece **list)
{
    for (pq_piece *next; *list; *list = next) {
        next = (*list)->next;
        pq_release(*list);
    }
}

/* Called when no job is at work. A pump that has only come to its end keeps its window. */
static void dismiss(pq_pump *pump)
{
    free_pieces(&pump->making);
    for (pq_lane *next; pump->idle_lanes; pump->idle_lanes = next) {
        next = pump->idle_lanes->next;
        pq_lane_free(pump->idle_lanes);
    }
    pq_scan_free(PQ_STEAL(pump->scan));
    if (!pq_pump_is_stopped(pump))
        return;
    free_pieces(&pump->window);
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
    pq_piece *piece;
    if (!is_over(pump) && find_work(pump, &piece) && has_lane(pump)) {
        pump->jobs++;
        pq_lane *lane = take_lane(pump);
        piece = piece ? piece : slice_next(pump);
        if (!piece->last)
            make(pump, piece, lane);
        piece->state = PQ_PIECE_DONE;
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
    pq_piece *piece;
    if (pq_pump_is_stopped(pump)) {
        /* Another thread does it, since the caller may be the budget; one that takes no lease. */
        if (!pump->jobs)
            pq_pool_submit(pump->file->runtime->scan_pool, run_job, pq_retain(pump));
    } else if (!is_over(pump) && !pump->job_queued && find_work(pump, &piece) && has_lane(pump)) {
        pump->job_queued = true;
        pq_pool_submit(pq_view_pool(pump->file->view), run_job, pq_retain(pump));
    }
}
