#include "textfile/passage.h"

static void destroy(void *object)
{
    pq_passage *passage = object;
    pq_release(passage->morsel.segment);
    pq_buffer_free(&passage->text);
    pq_buffer_free(&passage->checkpoints);
    free(passage->error);
}

pq_passage *pq_passage_new(void)
{
    return pq_shared_new(sizeof(pq_passage), destroy);
}

void pq_passage_fail(pq_passage *passage, const pq_error *err)
{
    passage->error = pq_alloc(1, sizeof *err);
    *passage->error = *err;
}

void pq_lane_free(pq_lane *lane)
{
    pq_cursor_free(lane->cursor);
    pq_renderer_free(lane->renderer);
    free(lane);
}

/* Adds as much of a batch as `room` allows, and leaves the rest in the morsel. */
static pq_status add_batch(pq_lane *lane, pq_passage *passage, const pq_batch *batch, uint64_t room,
                           uint64_t *size, pq_error *err)
{
    size_t rows = 0;
    pq_status status;
    if (passage->measure_only) {
        status = pq_renderer_measure(lane->renderer, batch, room, size, &rows, err);
    } else {
        status = pq_renderer_write(lane->renderer, batch, room, &passage->text, &rows, err);
        *size = passage->text.size;
    }
    if (rows < batch->rows)
        passage->morsel.span.first.row = pq_batch_row(batch, rows);
    if (status != PQ_OK)
        pq_morsel_blame(&passage->morsel, err);
    return status;
}

static void add_checkpoint(pq_passage *passage, uint64_t offset)
{
    pq_checkpoint checkpoint = {offset, passage->morsel.span.first};
    pq_buffer_add(&passage->checkpoints, &checkpoint, sizeof checkpoint);
}

static pq_status add_batches(pq_lane *lane, pq_passage *passage, const pq_cancel *cancel,
                             uint64_t *size, pq_error *err)
{
    pq_span *left = &passage->morsel.span;
    uint64_t most = 2 * passage->goal_bytes, marked = 0;
    while (pq_position_before(left->first, left->end) && (*size < most || passage->measure_only)) {
        if (*size - marked >= PQ_CHECKPOINT_BYTES) {
            add_checkpoint(passage, *size);
            marked = *size;
        }
        pq_batch batch;
        PQ_TRY(pq_cursor_next(lane->cursor, &passage->morsel, cancel, &batch, err));
        if (batch.rows)
            PQ_TRY(add_batch(lane, passage, &batch, passage->measure_only ? most : most - *size,
                             size, err));
    }
    add_checkpoint(passage, *size);
    return PQ_OK;
}

uint64_t pq_lane_make(pq_lane *lane, const pq_textfile *file, pq_passage *passage,
                      const pq_cancel *cancel)
{
    if (!lane->cursor) {
        lane->cursor = pq_cursor_new(0, pq_view_shape_of(file->view)->column_count);
        lane->renderer = pq_textfile_renderer(file);
        if (lane->reversed)
            pq_cursor_reverse(lane->cursor);
    }
    if (!passage->measure_only)
        pq_buffer_room(&passage->text, passage->size + passage->size / 8);

    uint64_t first_row = passage->morsel.span.first.row, size = 0;
    pq_error err;
    if (add_batches(lane, passage, cancel, &size, &err) != PQ_OK)
        pq_passage_fail(passage, &err);
    passage->source_rows = passage->morsel.span.first.row - first_row;
    return size;
}
