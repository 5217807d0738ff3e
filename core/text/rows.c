/* A batch is rendered in strips of rows: each column of the strip, and then the rows from those.
 *
 * A strip is small enough to stay in the processor's cache. Nothing knows the size of its text in
 * advance, so one that turns out too large is dropped, and tried again with half of the rows. So is
 * one with a bad value. That ends with a single row, which may be as large as the caller allows,
 * and whose failure is the real one. */
#include "text/rows.h"

#include <inttypes.h>

#include "text/strip.h"

enum { STRIP_ROWS = 256, STRIP_CELLS = 32768, STRIP_BYTES = 1024 * 1024 };
enum { GOAL_BYTES = 64 * 1024, GOAL_LEAF_BYTES = 1024 }; /* a wide strip still needs some rows */

struct pq_renderer {
    pq_workspace work;
    pq_target target;
    uint64_t max_row_bytes;
    pq_arena arena;
    pq_bytes *labels;
    size_t column_count;

    pq_text_plan plan;
    bool planned;
    uint64_t generation;
    size_t strip_rows, max_strip_rows, goal_bytes;
};

pq_renderer *pq_renderer_new(pq_text_format format, const pq_text_options *options,
                             const pq_bytes *labels, size_t column_count, uint64_t max_row_bytes)
{
    static const pq_target targets[] = {
        [PQ_CSV] = PQ_TO_CSV,
        [PQ_TSV] = PQ_TO_TSV,
        [PQ_JSONL] = PQ_TO_JSON,
        [PQ_VALUES] = PQ_TO_LINES,
    };
    pq_renderer *self = pq_alloc(1, sizeof *self);
    self->target = targets[format];
    self->max_row_bytes = max_row_bytes;
    self->column_count = column_count;
    self->labels = pq_arena_alloc(&self->arena, column_count, sizeof *labels);
    for (size_t i = 0; i < column_count; i++)
        self->labels[i] =
            (pq_bytes){(uint8_t *)pq_arena_copy(&self->arena, labels[i]), labels[i].size};

    pq_text_options own = *options;
    if (format != PQ_CSV || !own.delimiter)
        own.delimiter = format == PQ_CSV ? ',' : '\t';
    bool named = own.null_text && own.null_text[0];
    own.null_text = named ? pq_arena_copy(&self->arena, pq_bytes_of(own.null_text)) : NULL;
    pq_workspace_init(&self->work, &own);
    return self;
}

void pq_renderer_free(pq_renderer *renderer)
{
    if (!renderer)
        return;
    pq_text_plan_free(&renderer->work, &renderer->plan);
    pq_workspace_free(&renderer->work);
    pq_arena_free(&renderer->arena);
    free(renderer);
}

void pq_renderer_header(pq_renderer *renderer, pq_buffer *out)
{
    static const pq_type string = {.physical = PQ_BYTE_ARRAY, .kind = PQ_KIND_STRING};
    pq_workspace *work = &renderer->work;
    if (renderer->target != PQ_TO_CSV && renderer->target != PQ_TO_TSV)
        return;
    if (work->options.spreadsheet)
        pq_buffer_add_text(out, "\xEF\xBB\xBF");
    if (work->options.no_header)
        return;
    pq_workspace_reset(work, UINT32_MAX); /* names come from footers, which are far smaller */
    for (size_t i = 0; i < renderer->column_count; i++) {
        if (i)
            pq_buffer_add_byte(out, (uint8_t)work->options.delimiter);
        pq_error err;
        if (pq_cell_write(work, &string, renderer->labels[i], renderer->target, out, &err) != PQ_OK)
            abort();
    }
    pq_buffer_add_byte(out, '\n');
}

/* At most how many leaves have their cells made before any are joined. */
static size_t leaves_in_a_band(const pq_text_plan *plan, const pq_batch *batch)
{
    size_t most = 0;
    for (size_t i = 0; i < batch->column_count; i++)
        most = PQ_MAX(most, batch->columns[i].field->leaf_count);
    return PQ_MIN(most * PQ_BAND_COLUMNS, plan->leaf_count);
}

static pq_status prepare(pq_renderer *self, const pq_batch *batch, pq_error *err)
{
    pq_text_plan *plan = &self->plan;
    if (!self->planned || self->generation != batch->generation) {
        self->planned = false;
        pq_text_plan_free(&self->work, plan);
        pq_workspace_reset(&self->work, UINT32_MAX);
        PQ_TRY(pq_text_plan_build(&self->work, self->target, batch, self->labels, plan, err));
        self->planned = true;
        self->generation = batch->generation;
        self->max_strip_rows =
            PQ_MIN(STRIP_ROWS, STRIP_CELLS / (leaves_in_a_band(plan, batch) + 1) + 4);
        self->strip_rows = self->max_strip_rows;
        self->goal_bytes = PQ_MIN(GOAL_BYTES + GOAL_LEAF_BYTES * plan->leaf_count, STRIP_BYTES / 2);
    }
    for (pq_leaf *leaf = plan->leaves; leaf; leaf = leaf->next) {
        leaf->vector = &batch->columns[leaf->column].vectors[leaf->vector_index];
        leaf->start = (pq_leaf_place){0};
    }
    return PQ_OK;
}

static pq_status render_strip(pq_renderer *self, size_t rows, pq_buffer *out, uint64_t *bytes,
                              pq_error *err)
{
    pq_workspace_reset(&self->work, rows == 1 ? self->max_row_bytes
                                              : PQ_MIN(self->max_row_bytes, (uint64_t)STRIP_BYTES));
    PQ_TRY(pq_strip_render(&self->work, &self->plan.row, rows, out, bytes, err));
    for (pq_leaf *leaf = self->plan.leaves; leaf; leaf = leaf->next)
        leaf->start = leaf->end;
    return PQ_OK;
}

static pq_status render_strips(pq_renderer *self, const pq_batch *batch, size_t enough_bytes,
                               pq_buffer *out, uint64_t *added, size_t *done, pq_error *err)
{
    while (*done < batch->rows && (*done == 0 || *added < enough_bytes)) {
        size_t rows = PQ_MIN(self->strip_rows, batch->rows - *done);
        uint64_t bytes;
        if (render_strip(self, rows, out, &bytes, err) == PQ_OK) {
            *done += rows;
            *added += bytes;
            uint64_t goal = PQ_MIN(self->work.limit_bytes / 2, self->goal_bytes);
            if (bytes > goal)
                self->strip_rows = rows / 2 + 1;
            else if (rows == self->strip_rows && bytes < goal / 2)
                self->strip_rows = PQ_MIN(2 * rows, self->max_strip_rows);
        } else if (rows > 1) {
            self->strip_rows = rows / 2;
        } else {
            return pq_fail_at(err, "row %" PRIu64,
                              batch->first_row +
                                  (batch->selection ? batch->selection[*done] : *done));
        }
    }
    return PQ_OK;
}

static pq_status render(pq_renderer *self, const pq_batch *batch, size_t enough_bytes,
                        pq_buffer *out, uint64_t *bytes, size_t *rows, pq_error *err)
{
    *rows = 0;
    if (batch->rows == 0)
        return PQ_OK;
    PQ_TRY(prepare(self, batch, err));
    uint64_t added = 0;
    pq_error met; /* so that a strip that was only too large leaves no trace in `err` */
    pq_status status = render_strips(self, batch, enough_bytes, out, &added, rows, &met);
    *bytes += added;
    pq_workspace_reset(&self->work, 0); /* an idle renderer keeps no huge row's scratch */
    if (status != PQ_OK)
        *err = met;
    return status;
}

pq_status pq_renderer_write(pq_renderer *renderer, const pq_batch *batch, size_t enough_bytes,
                            pq_buffer *out, size_t *rows, pq_error *err)
{
    uint64_t bytes = 0;
    return render(renderer, batch, enough_bytes, out, &bytes, rows, err);
}

pq_status pq_renderer_measure(pq_renderer *renderer, const pq_batch *batch, size_t enough_bytes,
                              uint64_t *bytes, size_t *rows, pq_error *err)
{
    return render(renderer, batch, enough_bytes, NULL, bytes, rows, err);
}

pq_status pq_json_of_cell(const pq_batch_column *column, const pq_text_options *options,
                          uint64_t max_bytes, pq_buffer *out, pq_error *err)
{
    const pq_bytes no_label = pq_bytes_of("");
    const size_t before = strlen("{\"\":"), after = strlen("}\n");
    pq_batch batch = {.rows = 1, .column_count = 1, .columns = column};
    pq_renderer *renderer = pq_renderer_new(PQ_JSONL, options, &no_label, 1, max_bytes);
    size_t rows;
    pq_status status = pq_renderer_write(renderer, &batch, 1, out, &rows, err);
    pq_renderer_free(renderer);
    PQ_TRY(status);
    out->size -= before + after;
    memmove(out->data, out->data + before, out->size);
    return PQ_OK;
}
