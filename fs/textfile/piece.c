#include "textfile/piece.h"

static void destroy(void *object)
{
    pq_piece *piece = object;
    pq_release(piece->slice.segment);
    pq_buffer_free(&piece->text);
    pq_buffer_free(&piece->checkpoints);
    free(piece->error);
}

pq_piece *pq_piece_new(void)
{
    return pq_shared_new(sizeof(pq_piece), destroy);
}

void pq_piece_fail(pq_piece *piece, const pq_error *err)
{
    piece->error = pq_alloc(1, sizeof *err);
    *piece->error = *err;
}

void pq_lane_free(pq_lane *lane)
{
    pq_cursor_free(lane->cursor);
    pq_renderer_free(lane->renderer);
    free(lane);
}

/* Adds as much of a batch as `room` allows, and leaves the rest in the slice. */
static pq_status add_batch(pq_lane *lane, pq_piece *piece, const pq_batch *batch, uint64_t room,
                           uint64_t *size, pq_error *err)
{
    size_t rows = 0;
    pq_status status;
    if (piece->measure_only) {
        status = pq_renderer_measure(lane->renderer, batch, room, size, &rows, err);
    } else {
        status = pq_renderer_write(lane->renderer, batch, room, &piece->text, &rows, err);
        *size = piece->text.size;
    }
    if (rows < batch->rows)
        piece->slice.span.first.row = pq_batch_row(batch, rows);
    if (status != PQ_OK)
        pq_slice_blame(&piece->slice, piece->slice.span.first.row, err);
    return status;
}

static void add_checkpoint(pq_piece *piece, uint64_t offset)
{
    pq_checkpoint checkpoint = {offset, piece->slice.span.first};
    pq_buffer_add(&piece->checkpoints, &checkpoint, sizeof checkpoint);
}

static pq_status add_batches(pq_lane *lane, pq_piece *piece, const pq_cancel *cancel,
                             uint64_t *size, pq_error *err)
{
    pq_span *left = &piece->slice.span;
    uint64_t most = 2 * piece->goal_bytes, marked = 0;
    while (pq_position_before(left->first, left->end) && (*size < most || piece->measure_only)) {
        if (*size - marked >= PQ_CHECKPOINT_BYTES) {
            add_checkpoint(piece, *size);
            marked = *size;
        }
        pq_batch batch;
        PQ_TRY(pq_cursor_next(lane->cursor, &piece->slice, cancel, &batch, err));
        if (batch.rows)
            PQ_TRY(add_batch(lane, piece, &batch, piece->measure_only ? most : most - *size, size,
                             err));
    }
    add_checkpoint(piece, *size);
    return PQ_OK;
}

uint64_t pq_lane_make(pq_lane *lane, const pq_textfile *file, pq_piece *piece,
                      const pq_cancel *cancel)
{
    if (!lane->cursor) {
        lane->cursor = pq_cursor_new(0, pq_view_shape_of(file->view)->column_count);
        lane->renderer = pq_textfile_renderer(file);
        if (lane->reversed)
            pq_cursor_reverse(lane->cursor);
    }
    if (!piece->measure_only)
        pq_buffer_room(&piece->text, piece->size + piece->size / 8);

    uint64_t first_row = piece->slice.span.first.row, size = 0;
    pq_error err;
    if (add_batches(lane, piece, cancel, &size, &err) != PQ_OK)
        pq_piece_fail(piece, &err);
    piece->source_rows = piece->slice.span.first.row - first_row;
    return size;
}
