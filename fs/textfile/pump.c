/* A pump as its readers see it: they say what they need, and borrow from the window. */
#include <assert.h>
#include <utlist.h>

#include "textfile/pump_private.h"

#define MOST_BLOCK_BYTES (3 * PQ_MIB)
#define RENDERER_BYTES (2 * PQ_MIB)
#define EXPRESS_SOURCE_BYTES (2 * PQ_MIB)
enum { FIRST_MORSEL_MOST_ROWS = 16 * 1024 };

typedef struct pq_waiter {
    const pq_demand *demand;
    struct pq_waiter *prev, *next;
} waiter;

static void destroy(void *object)
{
    pq_pump *pump = object;
    pq_driver_free(&pump->driver);
    pq_release(pump->scratch);
    pq_release(pump->file);
    free(pump->renderers);
}

bool pq_pump_is_stopped(pq_pump *pump)
{
    return pq_driver_is_stopped(&pump->driver);
}

void pq_pump_stop(pq_pump *pump)
{
    PQ_LOCK(&pump->driver.lock);
    pq_driver_stop(&pump->driver);
}

void pq_pump_retire(pq_pump *pump)
{
    PQ_LOCK(&pump->driver.lock);
    pump->retiring = true;
    if (pump->used_ms && !pump->waiters)
        pq_driver_stop(&pump->driver);
}

/* A small local file is measured in the course of a lookup, which must not queue behind scans. */
static bool is_express(const pq_textfile *file, bool measuring)
{
    const pq_table *table = pq_view_shape_of(file->view)->table;
    return measuring && !pq_table_io(table).round_trips && pq_table_part_count(table) == 1 &&
           pq_table_part_bytes(table, 0) < EXPRESS_SOURCE_BYTES;
}

/* Each worker has a block in the making and two ahead of the reader, who is reading one more. */
static pq_driver driver_for(pq_pump *pump)
{
    uint64_t block_bytes = pump->measuring ? 0 : pump->block_bytes;
    return (pq_driver){
        .consumer = &pq_pump_consumer,
        .owner = pump,
        .has_columns = true,
        .is_paced = !pump->measuring,
        .group_count = 1,
        .least_workers = 1,
        .most_workers = pump->file->runtime->settings.threads,
        .is_express = is_express(pump->file, pump->measuring),
        .own_bytes = pump->measuring ? 0 : block_bytes + PQ_KEPT_BEHIND_BYTES,
        .worker_bytes = RENDERER_BYTES + 3 * block_bytes,
    };
}

pq_status pq_pump_start(pq_textfile *file, pq_checkpoint from, bool measuring,
                        const pq_cancel *cancel, pq_pump **out, pq_error *err)
{
    pq_span span;
    PQ_TRY(pq_view_span(file->view, cancel, &span, err));
    if (pq_position_before(span.first, from.position))
        span.first = from.position;

    const pq_settings *settings = &file->runtime->settings;
    PQ_AUTO pq_pump *pump = pq_shared_new(sizeof *pump, destroy);
    *pump = (pq_pump){
        .file = pq_retain(file),
        .measuring = measuring,
        .block_bytes = PQ_MIN(PQ_MAX(settings->memory_bytes / 96, 64 * PQ_KIB), MOST_BLOCK_BYTES),
        .start = from.offset,
        .frontier = from.offset,
        .keeps_whole = from.offset == 0,
        .scratch = pq_scratch_new(file->runtime, file->disk_cache),
        .renderers = pq_alloc(settings->threads, sizeof(pq_renderer *)),
        .most_rows = FIRST_MORSEL_MOST_ROWS,
    };
    pump->driver = driver_for(pump);
    if (pq_driver_start(&pump->driver, file->view, span, NULL, cancel, err) != PQ_OK) {
        pq_driver_close(&pump->driver);
        return pq_error_status(err);
    }
    pump->row_bytes = 2 * (double)pump->driver.cost.row_bytes + 1;
    *out = PQ_STEAL(pump);
    return PQ_OK;
}

static uint64_t window_start(const pq_pump *pump)
{
    return pump->window ? pump->window->offset : pump->frontier;
}

void pq_pump_trim(pq_pump *pump)
{
    uint64_t oldest = pump->read_end;
    const waiter *reader;
    DL_FOREACH (pump->waiters, reader)
        oldest = PQ_MIN(oldest, reader->demand->offset);
    for (pq_text_block *first; (first = pump->window); pq_release(first)) {
        if (pq_text_block_end(first) + PQ_KEPT_BEHIND_BYTES > oldest)
            break;
        DL_DELETE(pump->window, first);
    }
}

bool pq_pump_serves(pq_pump *pump, uint64_t offset, uint64_t nearest)
{
    PQ_LOCK(&pump->driver.lock);
    return !pq_pump_is_stopped(pump) && offset >= window_start(pump) &&
           nearest <= pump->frontier + PQ_MIN(pump->lent_bytes, 2 * pump->block_bytes);
}

static void lend(pq_pump *pump, pq_demand *demand, const void *owner, pq_bytes text, pq_loan *out)
{
    pq_loan_add(out, owner, text);
    pump->lent_bytes += text.size;
    demand->offset += text.size;
}

/* Lends what is in memory. If it stops at a block that is on disk, it gives that. */
static pq_text_block *lend_from_memory(pq_pump *pump, pq_demand *demand, pq_loan *out)
{
    pq_text_block *block;
    DL_FOREACH (pump->window, block) {
        uint64_t end = PQ_MIN(pq_text_block_end(block), demand->end);
        if (demand->offset >= end)
            continue;
        assert(demand->offset >= block->offset);
        if (!block->text)
            return block;
        pq_bytes text = {block->text->data + (demand->offset - block->offset),
                         end - demand->offset};
        lend(pump, demand, block->text, text, out);
    }
    if (pump->driver.ended && demand->offset >= pump->frontier)
        demand->needed = demand->offset;
    return NULL;
}

/* The lock is let go meanwhile. */
static pq_status lend_from_disk(pq_pump *pump, const pq_text_block *on_disk, pq_demand *demand,
                                pq_loan *out, pq_error *err)
{
    PQ_AUTO const pq_text_block *block = pq_retain(on_disk);
    PQ_AUTO pq_blob *text = NULL;
    PQ_TRY(pq_blob_new(PQ_MIN(pq_text_block_end(block), demand->end) - demand->offset, &text, err));
    uint64_t offset = block->scratch_offset + (demand->offset - block->offset);
    pthread_mutex_unlock(&pump->driver.lock);
    pq_status status = pq_scratch_get(block->scratch, offset, text->size, text->data, err);
    pthread_mutex_lock(&pump->driver.lock);
    if (status == PQ_OK)
        lend(pump, demand, text, pq_blob_bytes(text), out);
    return status;
}

static void note_demand(pq_pump *pump, const pq_demand *demand)
{
    pump->needed = PQ_MAX(pump->needed, demand->needed);
    pump->read_end = demand->offset;
    pq_pump_trim(pump);
    pq_driver_wake(&pump->driver);
}

static void note_use(pq_pump *pump)
{
    pump->used_ms = pump->driver.active_ms = pq_clock_ms();
    if (pump->retiring && !pump->waiters)
        pq_driver_stop(&pump->driver);
}

/* After a failure of its own, it stops. */
static pq_status await_text(pq_pump *pump, const pq_cancel *cancel, pq_error *err)
{
    bool has_failed = pump->driver.error != NULL;
    pq_status status = pq_driver_wait(&pump->driver, cancel, err);
    if (has_failed)
        pq_driver_stop(&pump->driver);
    return status;
}

static pq_status meet(pq_pump *pump, pq_demand *demand, const pq_cancel *cancel, pq_loan *out,
                      pq_error *err)
{
    while (!pq_pump_is_stopped(pump) && demand->offset >= window_start(pump)) {
        const pq_text_block *on_disk = lend_from_memory(pump, demand, out);
        if (on_disk)
            PQ_TRY(lend_from_disk(pump, on_disk, demand, out, err));
        note_demand(pump, demand);
        if (demand->offset >= demand->needed)
            break;
        if (!on_disk)
            PQ_TRY(await_text(pump, cancel, err));
    }
    return PQ_OK;
}

pq_status pq_pump_read(pq_pump *pump, pq_demand *demand, const pq_cancel *cancel, pq_loan *out,
                       pq_error *err)
{
    PQ_LOCK(&pump->driver.lock);
    waiter self = {.demand = demand};
    DL_APPEND(pump->waiters, &self);
    pq_status status = meet(pump, demand, cancel, out, err);
    DL_DELETE(pump->waiters, &self);
    pump->retiring |= status != PQ_OK; /* work that nobody waits for stops */
    note_use(pump);
    return status;
}

bool pq_pump_try_read(pq_pump *pump, pq_demand demand, pq_loan *out)
{
    PQ_LOCK(&pump->driver.lock);
    if (pq_pump_is_stopped(pump) || demand.offset < window_start(pump) ||
        (demand.needed > pump->frontier && !pump->driver.ended))
        return false;
    lend_from_memory(pump, &demand, out);
    if (demand.offset < demand.needed)
        return false;
    note_demand(pump, &demand);
    note_use(pump);
    return true;
}

pq_status pq_pump_measure(pq_pump *pump, uint64_t offset, const pq_cancel *cancel, bool *passed,
                          pq_error *err)
{
    PQ_LOCK(&pump->driver.lock);
    pump->needed = offset + (offset < UINT64_MAX);
    while (!pump->driver.ended && pump->frontier < pump->needed)
        PQ_TRY(await_text(pump, cancel, err));
    *passed = pump->frontier >= pump->needed;
    return PQ_OK;
}
