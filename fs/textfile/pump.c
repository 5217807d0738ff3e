#include <utlist.h>

#include "textfile/pump_private.h"

#define MOST_PASSAGE_BYTES (3 * PQ_MIB)
#define RENDERER_BYTES (2 * PQ_MIB)
#define BRIEF_SOURCE_BYTES (2 * PQ_MIB)
enum { LEAST_TURN_MS = 150, MOST_TURN_MS = 600, FIRST_MORSEL_MOST_ROWS = 16 * 1024 };

typedef struct pq_waiter {
    const pq_demand *demand;
    struct pq_waiter *prev, *next;
} waiter;

static void destroy(void *object)
{
    pq_pump *pump = object;
    pq_scan_free(pump->scan);
    pq_release(pump->file);
    free(pump->error);
}

bool pq_pump_is_stopped(pq_pump *pump)
{
    return pq_cancel_requested(&pump->cancel);
}

static void stop(pq_pump *pump)
{
    if (pq_pump_is_stopped(pump))
        return;
    pq_cancel_request(&pump->cancel);
    pq_cond_wake(&pump->advanced);
    pq_crew_wake(pump);
}

void pq_pump_stop(pq_pump *pump)
{
    PQ_LOCK(&pump->lock);
    stop(pump);
}

void pq_pump_retire(pq_pump *pump)
{
    PQ_LOCK(&pump->lock);
    pump->yielding = true;
    if (pump->used_ms && !pump->waiters)
        stop(pump);
}

/* To start again is to load a page and a dictionary of each column, so a turn should make more
 * text than that, however little of a processor it gets. */
static bool has_had_turn(const pq_pump *pump, uint64_t now)
{
    uint64_t turn_ms = pump->started_ms ? now - pump->started_ms : 0;
    bool repaid = pump->frontier - pump->start >= 2 * pump->cost.cursor_bytes;
    bool unread = pump->used_ms && !pump->waiters && now - pump->used_ms >= LEAST_TURN_MS;
    return turn_ms >= (repaid || unread ? LEAST_TURN_MS : MOST_TURN_MS);
}

/* Whoever holds the pump's lock may be waiting for the budget's, so this only tries it. */
static void evict(void *holder, uint64_t idle_ms)
{
    pq_pump *pump = holder;
    if (pthread_mutex_trylock(&pump->lock) != 0)
        return;
    uint64_t now = pq_clock_ms();
    bool idle = pump->used_ms && !pump->waiters;
    pump->crowded_ms = now;
    if (idle_ms == 0 && has_had_turn(pump, now))
        pump->yielding = true;
    if (idle && (pump->yielding || (idle_ms && now - pump->used_ms >= idle_ms)))
        stop(pump);
    pthread_mutex_unlock(&pump->lock);
}

/* Room for the cursor, the passages being made, ahead and being read, and what is kept behind. */
static uint64_t lease_bytes(const pq_pump *pump)
{
    uint64_t text = pump->measuring ? 0 : 4 * pump->passage_bytes + PQ_KEPT_BEHIND_BYTES;
    return pump->cost.cursor_bytes + RENDERER_BYTES + text;
}

/* A small local file is measured in the course of a lookup, which must not queue behind scans. */
static bool is_brief(const pq_textfile *file, bool measuring)
{
    const pq_table *table = pq_view_shape_of(file->view)->table;
    return measuring && !pq_table_io(table).round_trips && pq_table_part_count(table) == 1 &&
           pq_table_part_bytes(table, 0) < BRIEF_SOURCE_BYTES;
}

pq_status pq_pump_start(pq_textfile *file, pq_checkpoint from, bool measuring,
                        const pq_cancel *cancel, pq_pump **out, pq_error *err)
{
    pq_span span;
    PQ_TRY(pq_view_span(file->view, cancel, &span, err));
    if (pq_position_before(span.first, from.position))
        span.first = from.position;

    PQ_AUTO pq_pump *pump = pq_shared_new(sizeof *pump, destroy);
    uint64_t share = file->runtime->settings.memory_bytes / 96;
    *pump = (pq_pump){
        .file = pq_retain(file),
        .measuring = measuring,
        .passage_bytes = PQ_MIN(PQ_MAX(share, 64 * PQ_KIB), MOST_PASSAGE_BYTES),
        .start = from.offset,
        .frontier = from.offset,
        .keeps_whole = from.offset == 0,
        .scan = pq_scan_new(file->view, span, true),
        .most_lanes = 1,
        .most_rows = FIRST_MORSEL_MOST_ROWS,
        .lease = {.evict = evict, .holder = pump, .brief = is_brief(file, measuring)},
    };
    pthread_mutex_init(&pump->lock, NULL);
    pq_cond_init(&pump->advanced);
    PQ_TRY(pq_scan_estimate(pump->scan, cancel, &pump->cost, err));
    pump->row_bytes = 2 * (double)pump->cost.row_bytes + 1;
    PQ_TRY(pq_lease_take(file->runtime->budget, &pump->lease, lease_bytes(pump), cancel, err));

    PQ_LOCK(&pump->lock);
    pump->started_ms = pq_clock_ms();
    *out = PQ_STEAL(pump);
    return PQ_OK;
}

static uint64_t window_start(const pq_pump *pump)
{
    return pump->window ? pump->window->offset : pump->frontier;
}

static void trim_window(pq_pump *pump)
{
    uint64_t oldest = pump->read_end;
    const waiter *reader;
    DL_FOREACH (pump->waiters, reader)
        oldest = PQ_MIN(oldest, reader->demand->offset);
    for (pq_passage *first; (first = pump->window); pq_release(first)) {
        if (first->offset + first->size + PQ_KEPT_BEHIND_BYTES > oldest)
            break;
        DL_DELETE(pump->window, first);
    }
}

static void note_checkpoints(const pq_pump *pump, const pq_passage *passage)
{
    const pq_checkpoint *checkpoints = (const pq_checkpoint *)passage->checkpoints.data;
    for (size_t i = 0; i < passage->checkpoints.size / sizeof *checkpoints; i++)
        pq_seek_index_add(
            pump->file->index,
            (pq_checkpoint){passage->offset + checkpoints[i].offset, checkpoints[i].position});
}

/* This writes to the disk cache, so the lock is let go. No passage follows to change anything. */
static void finish(pq_pump *pump, pq_passage *last)
{
    uint64_t size = pump->frontier;
    const pq_buffer *body = pump->keeps_whole ? &pump->whole : NULL;
    pthread_mutex_unlock(&pump->lock);
    pq_error err;
    if (pq_textfile_finish(pump->file, size, body, &err) != PQ_OK)
        pq_passage_fail(last, &err);
    pthread_mutex_lock(&pump->lock);
}

static void note_end(pq_pump *pump, pq_passage *passage)
{
    if (passage->last && !passage->error)
        finish(pump, passage);
    pump->error = PQ_STEAL(passage->error);
    pump->ended = passage->last && !pump->error;
}

/* Small files make small passages, and a reader woken for each would cost more than they do. One
 * that is not woken takes what there is at its next tick. */
static bool is_worth_waking(const pq_pump *pump)
{
    if (pump->measuring)
        return pump->frontier >= pump->needed;
    return pump->frontier >= pump->read_end + PQ_MIN(pump->lent_bytes, pump->passage_bytes) / 8;
}

void pq_pump_advance(pq_pump *pump)
{
    for (pq_passage *passage;
         !pump->error && (passage = pump->making) && passage->state == PQ_PASSAGE_DONE;) {
        DL_DELETE(pump->making, passage);
        passage->offset = pump->frontier;
        pump->frontier += passage->size;
        pump->keeps_whole &= pump->frontier <= PQ_SMALL_BODY_BYTES;
        if (pump->keeps_whole)
            pq_buffer_add(&pump->whole, passage->text.data, passage->text.size);
        note_checkpoints(pump, passage);
        note_end(pump, passage);
        if (passage->size && !pump->measuring)
            DL_APPEND(pump->window, passage);
        else
            pq_release(passage);
        if (pump->measuring && pump->yielding && !pump->error)
            stop(pump);
    }
    trim_window(pump);
    if (pump->ended || pump->error || is_worth_waking(pump))
        pq_cond_wake(&pump->advanced);
}

bool pq_pump_serves(pq_pump *pump, uint64_t offset, uint64_t nearest)
{
    PQ_LOCK(&pump->lock);
    return !pq_pump_is_stopped(pump) && offset >= window_start(pump) &&
           nearest <= pump->frontier + PQ_MIN(pump->lent_bytes, 2 * pump->passage_bytes);
}

static void lend(pq_pump *pump, pq_demand *demand, pq_loan *out)
{
    const pq_passage *passage;
    DL_FOREACH (pump->window, passage) {
        uint64_t end = PQ_MIN(passage->offset + passage->size, demand->end);
        if (demand->offset >= end)
            continue;
        pq_bytes text = {passage->text.data + (demand->offset - passage->offset),
                         end - demand->offset};
        pq_loan_add(out, passage, text);
        pump->lent_bytes += text.size;
        demand->offset = end;
    }
    if (pump->ended && demand->offset >= pump->frontier)
        demand->needed = demand->offset;
}

static void note_demand(pq_pump *pump, const pq_demand *demand)
{
    pump->needed = PQ_MAX(pump->needed, demand->needed);
    pump->read_end = demand->offset;
    trim_window(pump);
    pq_crew_wake(pump);
}

static void note_use(pq_pump *pump)
{
    pump->used_ms = pq_clock_ms();
    if (pump->yielding && !pump->waiters)
        stop(pump);
}

static pq_status report(pq_pump *pump, pq_error *err)
{
    *err = *pump->error;
    stop(pump);
    return pq_error_status(err);
}

static pq_status meet(pq_pump *pump, pq_demand *demand, const pq_cancel *cancel, pq_loan *out,
                      pq_error *err)
{
    while (!pq_pump_is_stopped(pump) && demand->offset >= window_start(pump)) {
        lend(pump, demand, out);
        note_demand(pump, demand);
        if (demand->offset >= demand->needed)
            break;
        if (pump->error)
            return report(pump, err);
        PQ_TRY(pq_cancel_wait(cancel, &pump->advanced, &pump->lock, err));
    }
    return PQ_OK;
}

pq_status pq_pump_read(pq_pump *pump, pq_demand *demand, const pq_cancel *cancel, pq_loan *out,
                       pq_error *err)
{
    PQ_LOCK(&pump->lock);
    waiter self = {.demand = demand};
    DL_APPEND(pump->waiters, &self);
    pq_status status = meet(pump, demand, cancel, out, err);
    DL_DELETE(pump->waiters, &self);
    pump->yielding |= status == PQ_CANCELLED; /* work that nobody waits for stops */
    note_use(pump);
    return status;
}

bool pq_pump_try_read(pq_pump *pump, pq_demand demand, pq_loan *out)
{
    PQ_LOCK(&pump->lock);
    if (pq_pump_is_stopped(pump) || demand.offset < window_start(pump) ||
        (demand.needed > pump->frontier && !pump->ended))
        return false;
    lend(pump, &demand, out);
    note_demand(pump, &demand);
    note_use(pump);
    return true;
}

pq_status pq_pump_measure(pq_pump *pump, uint64_t offset, const pq_cancel *cancel, bool *passed,
                          pq_error *err)
{
    PQ_LOCK(&pump->lock);
    pump->needed = offset + (offset < UINT64_MAX);
    pq_crew_wake(pump);
    while (!pq_pump_is_stopped(pump) && !pump->ended && pump->frontier < pump->needed) {
        if (pump->error)
            return report(pump, err);
        PQ_TRY(pq_cancel_wait(cancel, &pump->advanced, &pump->lock, err));
    }
    *passed = pump->frontier >= pump->needed;
    return PQ_OK;
}
