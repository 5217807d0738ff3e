#include "cells/cells_private.h"

/* The fractions of `-o memory` that two caches have, and the disk that the third does. */
enum { MEMORY_PER_KEPT = 32, MEMORY_PER_NOTES = 256 };
#define SPILLED_BYTES (1024 * PQ_MIB)

/* Most of a large cell is on disk, so it counts as no more than this fraction of the cache. */
enum { MOST_LARGE_CELLS = 4 };

#define CELL_OVERHEAD_BYTES PQ_KIB

/* A scratch file only grows, and not every file system gives back its holes. */
#define BYTES_PER_SCRATCH_FILE (256 * PQ_MIB)

pq_cells *pq_cells_new(pq_cell_options options)
{
    pq_cells *cells = pq_alloc(1, sizeof *cells);
    uint64_t memory_bytes = options.runtime->settings.memory_bytes;
    cells->options = options;
    cells->kept = pq_cache_new(memory_bytes / MEMORY_PER_KEPT);
    cells->notes = pq_cache_new(memory_bytes / MEMORY_PER_NOTES);
    cells->spilled = pq_cache_new(SPILLED_BYTES);
    pthread_mutex_init(&cells->lock, NULL);
    return cells;
}

void pq_cells_free(pq_cells *cells)
{
    pq_cache_free(cells->kept);
    pq_cache_free(cells->notes);
    pq_cache_free(cells->spilled);
    pq_release(cells->scratch);
    pthread_mutex_destroy(&cells->lock);
    free(cells);
}

pq_buffer pq_cell_key(const pq_view *view, const pq_field *field, pq_position position)
{
    pq_version version = pq_table_version(pq_view_shape_of(view)->table);
    const uint64_t numbers[] = {version.high, version.low, position.part, position.row};
    pq_buffer key = {0};
    pq_buffer_add(&key, numbers, sizeof numbers);
    pq_field_tree_path(field, &key);
    return key;
}

/* Cells share a file, since a program may have thousands open. */
static pq_scratch *get_scratch(pq_cells *cells)
{
    PQ_LOCK(&cells->lock);
    if (!cells->scratch || pq_scratch_size(cells->scratch) > BYTES_PER_SCRATCH_FILE) {
        pq_release(cells->scratch);
        cells->scratch = pq_scratch_new(cells->options.runtime, cells->options.disk_cache);
    }
    return pq_retain(cells->scratch);
}

pq_status pq_cells_make(pq_cells *cells, const pq_batch *batch, size_t column,
                        const pq_batch_source *source, bool on_disk, pq_cell **out, pq_error *err)
{
    pq_output bytes = {
        .runtime = cells->options.runtime, .scratch = get_scratch(cells), .is_on_disk = on_disk};
    return pq_cell_make(bytes, cells->options.text, batch, column, source, out, err);
}

static size_t weight_of(const pq_cells *cells, const pq_cell *cell)
{
    return PQ_MIN(cell->bytes.end, pq_cache_capacity(cells->kept) / MOST_LARGE_CELLS) +
           cell->files.count * sizeof(pq_cell_file) + CELL_OVERHEAD_BYTES;
}

size_t pq_cells_keep(pq_cells *cells, const pq_view *view, const pq_field *field,
                     pq_position position, pq_cell *cell)
{
    PQ_AUTO_BUFFER pq_buffer key = pq_cell_key(view, field, position);
    pq_sizes_note_cell(cells, view, field, position, cell);
    size_t weight = weight_of(cells, cell);
    pq_cache_put(cells->kept, pq_buffer_bytes(&key), cell, weight);
    return weight;
}

typedef struct {
    pq_cells *cells;
    const pq_view *column;
    pq_position position;
    const pq_cancel *cancel;
    pq_cell *cell;
    pq_row_range decoded;
    uint64_t dictionary_bytes;
} request;

static pq_status make_cell(void *context, const pq_batch *batch, const pq_batch_source *source,
                           pq_error *err)
{
    request *r = context;
    r->decoded = pq_cursor_decoded_rows(source->cursor, source->morsel);
    r->dictionary_bytes = pq_cursor_dictionary_bytes(source->cursor);
    return pq_cells_make(r->cells, batch, 0, source, false, &r->cell, err);
}

static pq_status load_alone(request *r, pq_error *err)
{
    pq_visit visit = {.span = pq_span_at(r->position),
                      .rows = 1,
                      .has_columns = true,
                      .visit = make_cell,
                      .context = r};
    PQ_TRY(pq_view_visit(r->column, visit, r->cancel, err));
    if (!r->cell)
        return pq_fail(err, PQ_STALE, "the source changed while it was read");
    if (!pq_spill_note_page(r->cells, r->column, r->position, r->decoded, r->dictionary_bytes))
        pq_sizes_note_page(r->cells, r->column, r->position, r->decoded, r->cancel);
    pq_sizes_note_cell(r->cells, r->column, pq_field_of_column(r->column), r->position, r->cell);
    return PQ_OK;
}

static pq_status load(void *context, void **object, size_t *bytes, pq_error *err)
{
    request *r = context;
    PQ_TRY(pq_spill_get(r->cells, r->column, r->position, r->cancel, &r->cell, err));
    if (!r->cell && load_alone(r, err) != PQ_OK) {
        pq_release(r->cell);
        return pq_error_status(err);
    }
    *bytes = weight_of(r->cells, r->cell);
    *object = r->cell;
    return PQ_OK;
}

pq_status pq_cells_load(pq_cells *cells, const pq_view *column, pq_position position,
                        const pq_cancel *cancel, pq_cell **out, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer key = pq_cell_key(column, pq_field_of_column(column), position);
    request r = {.cells = cells, .column = column, .position = position, .cancel = cancel};
    return pq_cache_get(cells->kept, pq_buffer_bytes(&key), load, &r, cancel, (void **)out, err);
}

static pq_cell *peek_at(pq_cells *cells, const pq_view *column, pq_position position)
{
    PQ_AUTO_BUFFER pq_buffer key = pq_cell_key(column, pq_field_of_column(column), position);
    pq_cell *cell = pq_cache_peek(cells->kept, pq_buffer_bytes(&key));
    return cell ? cell : pq_spill_peek(cells, column, position);
}

pq_status pq_cells_get(pq_cells *cells, const pq_view *column, uint64_t row,
                       const pq_cancel *cancel, pq_cell **out, pq_error *err)
{
    pq_position position;
    PQ_TRY(pq_row_locate(cells, column, row, cancel, &position, err));
    PQ_AUTO pq_cell *at_hand = peek_at(cells, column, position);
    PQ_TRY(pq_cells_follow(cells, column, row, position, !at_hand, cancel, err));
    *out = PQ_STEAL(at_hand);
    return *out ? PQ_OK : pq_cells_load(cells, column, position, cancel, out, err);
}

pq_cell *pq_cells_peek(pq_cells *cells, const pq_view *column, uint64_t row)
{
    pq_position position;
    return pq_row_peek(cells, column, row, &position) ? peek_at(cells, column, position) : NULL;
}

bool pq_cells_peek_size(pq_cells *cells, const pq_view *column, uint64_t row, uint64_t *size)
{
    pq_position position;
    return pq_row_peek(cells, column, row, &position) &&
           pq_sizes_peek(cells, column, position, size);
}

typedef struct {
    pq_cells *cells;
    const pq_view *view;
    pq_cell_visit *visit;
    void *context;
    size_t visited; /* a scan that pauses gives the row again */
} row_request;

static pq_status visit_cells(void *context, const pq_batch *batch, const pq_batch_source *source,
                             pq_error *err)
{
    row_request *r = context;
    for (; r->visited < batch->column_count; r->visited++) {
        const pq_field *field = pq_view_shape_of(r->view)->columns[r->visited].field;
        PQ_AUTO pq_cell *cell = NULL;
        PQ_TRY(pq_cells_make(r->cells, batch, r->visited, source, false, &cell, err));
        pq_cells_keep(r->cells, r->view, field, pq_batch_position(batch, source, 0), cell);
        r->visit(r->context, field, cell);
    }
    return PQ_OK;
}

pq_status pq_cells_visit_row(pq_cells *cells, const pq_view *view, pq_cell_visit *visit,
                             void *context, const pq_cancel *cancel, pq_error *err)
{
    pq_position position;
    PQ_TRY(pq_row_locate(cells, view, 0, cancel, &position, err));
    row_request r = {.cells = cells, .view = view, .visit = visit, .context = context};
    pq_visit row = {.span = pq_span_at(position),
                    .rows = 1,
                    .has_columns = true,
                    .visit = visit_cells,
                    .context = &r};
    return pq_view_visit(view, row, cancel, err);
}
