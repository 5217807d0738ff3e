/* A pump as its driver's consumer. Its blocks, and its lead over the reader, start small and grow
 * with what has been read. When the driver pauses, the text goes to a scratch file, so that none is
 * made twice. */
#include <assert.h>
#include <utlist.h>

#include "textfile/pump_private.h"

enum { MOST_MORSEL_ROWS = 256 * 1024, LEAD_PER_BYTE_READ = 4, READER_GONE_MS = 2000 };
enum { BLOCKS_MEASURED_AT_ONCE = 6 }; /* so that workers seldom wait for each other's pages */
#define FIRST_BLOCK_BYTES (32 * PQ_KIB)

static pq_task *tasks_of(const pq_pump *pump)
{
    return pump->driver.groups->tasks;
}

/* Where a task's text will start; or for NULL, where the last one's will end. */
static uint64_t likely_offset(const pq_pump *pump, const pq_task *of)
{
    uint64_t offset = pump->frontier;
    for (const pq_task *task = tasks_of(pump); task != of; task = task->next)
        offset += task->state == PQ_TASK_DONE ? task->made_bytes
                                              : ((const pq_text_block *)task)->guessed_bytes;
    return offset;
}

/* Two blocks for each worker, since with one, a worker that finished early would wait for the
 * slowest. Text that cannot be put away in a pause stays in memory, so there should be little. */
static uint64_t most_lead_bytes(const pq_pump *pump)
{
    bool is_long = pump->driver.workers > 1 && !pump->scratch_failed;
    return (is_long ? 2 * pump->driver.workers : 1) * pump->block_bytes;
}

static bool runs_ahead(const pq_pump *pump)
{
    return !pump->measuring && !pump->retiring && !pump->scratch_failed &&
           pq_driver_should_run_ahead(&pump->driver) &&
           (pump->waiters || pq_clock_ms() - pump->used_ms < READER_GONE_MS);
}

static bool wants(void *owner, size_t group, const pq_task *task)
{
    (void)group;
    const pq_pump *pump = owner;
    uint64_t lead = PQ_MIN(LEAD_PER_BYTE_READ * pump->lent_bytes, most_lead_bytes(pump));
    return likely_offset(pump, task) < pump->needed + lead || runs_ahead(pump);
}

static uint64_t morsel_rows(void *owner)
{
    pq_pump *pump = owner;
    uint64_t so_far = pump->frontier - pump->start;
    uint64_t awaited = pump->measuring ? 0 : pump->needed - PQ_MIN(pump->needed, pump->frontier);
    uint64_t goal = PQ_MAX(PQ_MAX(so_far, awaited / 2), FIRST_BLOCK_BYTES);
    pump->goal_bytes = PQ_MIN(goal, pump->block_bytes);
    double rows = (double)pump->goal_bytes / pump->row_bytes + 1;
    if (pump->measuring && !pump->keeps_whole)
        rows *= BLOCKS_MEASURED_AT_ONCE;
    uint64_t most_rows = (uint64_t)PQ_MIN(rows, (double)pump->most_rows);
    pump->most_rows = PQ_MIN(4 * most_rows, MOST_MORSEL_ROWS);
    return most_rows;
}

static pq_task *new_task(void *owner, const pq_morsel *morsel, const pq_task *before)
{
    const pq_pump *pump = owner;
    pq_text_block *block = pq_text_block_new(pump->file->runtime->io_pool);
    block->measure_only = pump->measuring && !pump->keeps_whole;
    block->goes_to_disk = runs_ahead(pump) && likely_offset(pump, before ? before->next : NULL) >=
                                                  pump->needed + most_lead_bytes(pump);
    if (before) {
        uint64_t goal = 2 * ((const pq_text_block *)before)->goal_bytes;
        block->guessed_bytes = block->goal_bytes = PQ_MIN(goal, pump->block_bytes);
    } else {
        double bytes = (double)(morsel->span.end.row - morsel->span.first.row) * pump->row_bytes;
        block->goal_bytes = pump->goal_bytes;
        block->guessed_bytes = (uint64_t)PQ_MIN(bytes, 1.25 * (double)block->goal_bytes);
    }
    return &block->task;
}

/* A failure costs only memory and speed, so it is logged, once, and reading goes on. */
static bool put_away(pq_pump *pump, const pq_buffer *text, uint64_t *offset)
{
    pq_error err;
    if (pq_scratch_put(pump->scratch, pq_buffer_bytes(text), offset, &err) == PQ_OK)
        return true;
    if (!atomic_exchange(&pump->scratch_failed, true))
        pq_log_add(pump->file->runtime->log, "%s; text that waits its turn stays in memory",
                   err.message);
    return false;
}

static pq_status run(void *owner, pq_task *task, unsigned worker, pq_cursor *cursor,
                     const pq_cancel *cancel, pq_error *err)
{
    pq_pump *pump = owner;
    pq_text_block *block = (pq_text_block *)task;
    if (!pump->renderers[worker])
        pump->renderers[worker] = pq_textfile_renderer(pump->file);
    PQ_TRY(pq_text_block_make(block, cursor, pump->renderers[worker], cancel, err));
    uint64_t offset;
    if (block->goes_to_disk && task->made_bytes && put_away(pump, block->text, &offset))
        pq_text_block_move_to_disk(block, pump->scratch, offset);
    return PQ_OK;
}

/* This writes to the disk cache, so the lock is let go. No block follows to change anything. */
static pq_status finish(pq_pump *pump, pq_error *err)
{
    uint64_t size = pump->frontier;
    const pq_buffer *body = pump->keeps_whole ? &pump->whole : NULL;
    pthread_mutex_unlock(&pump->driver.lock);
    pq_status status = pq_textfile_finish(pump->file, size, body, err);
    pthread_mutex_lock(&pump->driver.lock);
    return status;
}

/* Small files make small blocks, and waking a reader for each would cost more than making them. A
 * reader that is not woken takes what there is at its next tick. */
static bool is_worth_waking(const pq_pump *pump)
{
    if (pump->measuring)
        return pump->frontier >= pump->needed;
    return pump->frontier >= pump->read_end + PQ_MIN(pump->lent_bytes, pump->block_bytes) / 8;
}

static pq_status take(void *owner, pq_task *task, pq_error *err)
{
    pq_pump *pump = owner;
    pq_text_block *block = (pq_text_block *)task;
    if (task->is_last)
        return finish(pump, err);
    block->offset = pump->frontier;
    pump->frontier += task->made_bytes;
    if (task->rows_read)
        pump->row_bytes = (double)(task->made_bytes + 1) / (double)task->rows_read;
    PQ_EACH (at, &block->checkpoints)
        pq_seek_index_add(pump->file->index,
                          (pq_checkpoint){block->offset + at->offset, at->position});

    pump->keeps_whole &= pump->frontier <= PQ_SMALL_BODY_BYTES && !block->scratch;
    if (pump->keeps_whole && task->made_bytes)
        pq_buffer_add(&pump->whole, block->text->data, block->text->size);
    if (task->made_bytes && !pump->measuring) {
        assert(!pump->window || pq_text_block_end(pump->window->prev) == block->offset);
        pq_retain(block);
        DL_APPEND(pump->window, block);
    }
    pq_pump_trim(pump);
    if (is_worth_waking(pump))
        pq_cond_wake(&pump->driver.changed);
    return PQ_OK;
}

static void free_renderers(pq_pump *pump)
{
    for (unsigned i = 0; i < pump->driver.most_workers; i++)
        pq_renderer_free(PQ_STEAL(pump->renderers[i]));
}

static pq_text_block *find_in_memory(const pq_pump *pump)
{
    pq_text_block *block;
    DL_FOREACH (pump->window, block)
        if (block->text)
            return block;
    pq_task *task;
    DL_FOREACH (tasks_of(pump), task)
        if (task->made_bytes && ((pq_text_block *)task)->text)
            return (pq_text_block *)task;
    return NULL;
}

static void pause_pump(void *owner)
{
    pq_pump *pump = owner;
    free_renderers(pump);
    while (!pump->measuring && !pump->scratch_failed && !pq_pump_is_stopped(pump)) {
        PQ_AUTO pq_text_block *block = pq_retain(find_in_memory(pump));
        if (!block)
            break;
        uint64_t offset;
        pthread_mutex_unlock(&pump->driver.lock);
        bool stored = put_away(pump, block->text, &offset);
        pthread_mutex_lock(&pump->driver.lock);
        if (stored)
            pq_text_block_move_to_disk(block, pump->scratch, offset);
    }
}

static void close_pump(void *owner)
{
    pq_pump *pump = owner;
    free_renderers(pump);
    pq_buffer_free(&pump->whole);
    for (pq_text_block *block; (block = pump->window); pq_release(block))
        DL_DELETE(pump->window, block);
}

const pq_consumer pq_pump_consumer = {
    .wants = wants,
    .morsel_rows = morsel_rows,
    .new_task = new_task,
    .run = run,
    .take = take,
    .pause = pause_pump,
    .close = close_pump,
};
