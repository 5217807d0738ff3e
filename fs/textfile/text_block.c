#include "textfile/text_block.h"

typedef struct {
    pq_scratch *scratch;
    uint64_t offset, size;
} disk_space;

static void give_back(void *context)
{
    PQ_AUTO_FREE disk_space *space = context;
    pq_scratch_drop(space->scratch, space->offset, space->size);
    pq_release(space->scratch);
}

/* The caller may hold the driver's lock, or be the thread that must never wait. */
static void destroy(void *object)
{
    pq_text_block *block = object;
    if (block->scratch) {
        disk_space *space = pq_alloc(1, sizeof *space);
        *space = (disk_space){block->scratch, block->scratch_offset, block->task.made_bytes};
        pq_pool_submit(block->pool, give_back, space);
    }
    pq_release(block->text);
    pq_array_free(&block->checkpoints);
    pq_task_destroy(&block->task);
}

pq_text_block *pq_text_block_new(pq_pool *pool)
{
    pq_text_block *block = pq_shared_new(sizeof *block, destroy);
    block->pool = pool;
    return block;
}

/* Adds as much of a batch as `room` allows, and leaves the rest in the morsel. */
static pq_status add_batch(pq_text_block *block, pq_renderer *renderer, const pq_batch *batch,
                           uint64_t room, pq_error *err)
{
    pq_task *task = &block->task;
    size_t rows = 0;
    pq_status status;
    if (block->measure_only) {
        status = pq_renderer_measure(renderer, batch, room, &task->made_bytes, &rows, err);
    } else {
        status = pq_renderer_write(renderer, batch, room, block->text, &rows, err);
        task->made_bytes = block->text->size;
    }
    if (rows < batch->rows)
        task->morsel.span.first.row = pq_batch_row(batch, rows);
    if (status != PQ_OK)
        pq_morsel_blame(&task->morsel, err);
    return status;
}

static void add_checkpoint(pq_text_block *block)
{
    pq_array_push(&block->checkpoints,
                  (pq_checkpoint){block->task.made_bytes, block->task.morsel.span.first});
}

static pq_status add_batches(pq_text_block *block, pq_cursor *cursor, pq_renderer *renderer,
                             const pq_cancel *cancel, pq_error *err)
{
    pq_task *task = &block->task;
    const pq_span *left = &task->morsel.span;
    uint64_t most = 2 * block->goal_bytes, marked = 0;
    while (pq_position_before(left->first, left->end) &&
           (task->made_bytes < most || block->measure_only)) {
        if (task->made_bytes - marked >= PQ_CHECKPOINT_BYTES) {
            add_checkpoint(block);
            marked = task->made_bytes;
        }
        pq_batch batch;
        PQ_TRY(pq_cursor_next(cursor, &task->morsel, SIZE_MAX, cancel, &batch, err));
        uint64_t room = block->measure_only ? most : most - task->made_bytes;
        if (batch.rows)
            PQ_TRY(add_batch(block, renderer, &batch, room, err));
    }
    return PQ_OK;
}

static void destroy_text(void *text)
{
    pq_buffer_free(text);
}

pq_status pq_text_block_make(pq_text_block *block, pq_cursor *cursor, pq_renderer *renderer,
                             const pq_cancel *cancel, pq_error *err)
{
    if (!block->measure_only) {
        block->text = pq_shared_new(sizeof *block->text, destroy_text);
        pq_buffer_room(block->text, block->guessed_bytes + block->guessed_bytes / 8);
    }
    pq_status status = add_batches(block, cursor, renderer, cancel, err);
    if (status == PQ_OK || status == PQ_CANCELLED)
        add_checkpoint(block);
    return status;
}

void pq_text_block_move_to_disk(pq_text_block *block, pq_scratch *scratch, uint64_t offset)
{
    block->scratch = pq_retain(scratch);
    block->scratch_offset = offset;
    pq_release(PQ_STEAL(block->text));
}
