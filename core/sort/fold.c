#include "sort/fold.h"

#include "view/driver.h"
#include "view/stage.h"
#include "writer/remap.h"

enum { MOST_MORSEL_ROWS = 512 * 1024, FIRST_BATCH_ROWS = 16, MOST_BATCH_ROWS = 1024 };
#define MOST_MORSEL_BYTES (16 * PQ_MIB)
#define BATCH_BYTES PQ_MIB

typedef struct {
    pq_remap *remaps;
    pq_vector *vectors;
    uint64_t generation; /* of the batches that the remaps are planned for; 0 for none */
    size_t batch_rows;
} worker;

typedef struct {
    pq_task task;
    size_t part;
    bool has_rows;
} fold_task;

typedef struct {
    pq_driver driver;
    pq_fold fold;
    const pq_table *table;
    worker *workers;
} folder;

pq_status pq_fold_schema_build(const pq_view_shape *shape, pq_out_schema *out, pq_error *err)
{
    PQ_AUTO_FREE bool *other_units = pq_alloc(pq_out_leaf_count(shape), sizeof *other_units);
    PQ_TRY(pq_out_schema_build(shape, NULL, false, other_units, out, err));
    pq_out_field_drop_ids(&out->schema.root);
    return PQ_OK;
}

pq_sorter *pq_fold_sorter(const pq_view *view, pq_sorter_options options)
{
    options.runtime = pq_table_runtime(pq_view_shape_of(view)->table);
    options.disk_cache = pq_table_disk_cache(pq_view_shape_of(view)->table);
    return pq_sorter_new(options);
}

static bool wants(void *owner, size_t group, const pq_task *task)
{
    (void)owner, (void)group, (void)task;
    return true;
}

static uint64_t morsel_rows(void *owner)
{
    const folder *self = owner;
    return PQ_MIN(MOST_MORSEL_ROWS, MOST_MORSEL_BYTES / PQ_MAX(self->driver.cost.row_bytes, 1));
}

static pq_task *new_task(void *owner, const pq_morsel *morsel, const pq_task *before)
{
    (void)owner, (void)before;
    fold_task *made = pq_shared_new(sizeof *made, pq_task_destroy);
    made->part = morsel->span.first.part;
    return &made->task;
}

static pq_status remap_batch(const pq_schema *schema, worker *w, const pq_batch *batch,
                             pq_error *err)
{
    for (size_t i = 0; i < schema->root.child_count; i++) {
        const pq_field *column = &schema->root.children[i];
        if (w->generation != batch->generation)
            PQ_TRY(pq_remap_plan(column, batch->columns[i].field, w->remaps, err));
        for (size_t n = column->first_leaf; n < column->first_leaf + column->leaf_count; n++) {
            pq_supply supply;
            PQ_TRY(pq_remap_apply(&w->remaps[n], schema->leaves[n], &batch->columns[i], batch->rows,
                                  &supply, err));
            w->vectors[n] = supply.vector;
        }
    }
    w->generation = batch->generation;
    return PQ_OK;
}

/* Keys are made for a whole batch, and a long entry of a dictionary is copied for each row. */
static size_t rows_that_fit(const pq_schema *schema, const worker *w, const pq_morsel *morsel)
{
    uint64_t row_bytes = pq_morsel_cost(morsel).row_bytes;
    for (size_t n = 0; n < schema->root.leaf_count; n++)
        row_bytes += w->vectors[n].dictionary ? w->vectors[n].dictionary->longest_bytes : 0;
    return PQ_MIN(BATCH_BYTES / PQ_MAX(row_bytes, 1) + 1, MOST_BATCH_ROWS);
}

static pq_status run(void *owner, pq_task *task, unsigned number, pq_cursor *cursor,
                     const pq_cancel *cancel, pq_error *err)
{
    folder *self = owner;
    const pq_fold *fold = &self->fold;
    worker *w = &self->workers[number];
    pq_batch batch;
    pq_fold_batch visited = {&batch, w->vectors, task->morsel.span.first.part, number,
                             pq_sorter_lane(fold->sorter, number)};
    for (;;) {
        size_t most_rows = w->generation ? w->batch_rows : FIRST_BATCH_ROWS;
        PQ_TRY(pq_cursor_next(cursor, &task->morsel, most_rows, cancel, &batch, err));
        if (!batch.rows)
            return PQ_OK;
        if (remap_batch(&fold->schema->schema, w, &batch, err) != PQ_OK)
            return pq_fail_at(err, "%s", pq_table_part_name(self->table, visited.part));
        w->batch_rows = rows_that_fit(&fold->schema->schema, w, &task->morsel);
        ((fold_task *)task)->has_rows = true;
        PQ_TRY(fold->visit(fold->context, &visited, err));
    }
}

static pq_status take(void *owner, pq_task *task, pq_error *err)
{
    (void)err;
    const folder *self = owner;
    if (self->fold.parts_read && ((const fold_task *)task)->has_rows)
        self->fold.parts_read[((const fold_task *)task)->part] = true;
    return PQ_OK;
}

/* New cursors number their generations from the start. */
static void pause_fold(void *owner)
{
    const folder *self = owner;
    for (unsigned i = 0; i < self->driver.most_workers; i++)
        self->workers[i].generation = 0;
}

static pq_status shed(void *owner, pq_error *err)
{
    return pq_sorter_spill(((folder *)owner)->fold.sorter, err);
}

static void close_fold(void *owner)
{
    const folder *self = owner;
    for (worker *w = self->workers; w < self->workers + self->driver.most_workers; w++) {
        for (size_t n = 0; n < self->fold.schema->schema.root.leaf_count; n++)
            pq_remap_free(&w->remaps[n]);
        free(w->remaps);
        free(w->vectors);
    }
    free(self->workers);
}

static const pq_consumer consumer = {
    .wants = wants,
    .morsel_rows = morsel_rows,
    .new_task = new_task,
    .run = run,
    .take = take,
    .pause = pause_fold,
    .shed = shed,
    .close = close_fold,
};

static void destroy(void *object)
{
    pq_driver_free(&((folder *)object)->driver);
}

/* A driver adds workers only while a quarter of the budget is free, which the sorter leaves it no
 * hope of. So it starts with all that fit. */
static pq_status await_end(folder *self, const pq_cancel *cancel, pq_error *err)
{
    pq_driver *driver = &self->driver;
    uint64_t capacity = pq_budget_look(driver->runtime->budget).capacity_bytes;
    uint64_t room = capacity - PQ_MIN(driver->kept_bytes, capacity);
    uint64_t fit = room / (pq_scan_cost_bytes(driver->cost) + driver->worker_bytes);
    PQ_LOCK(&driver->lock);
    driver->least_workers = (unsigned)PQ_MAX(PQ_MIN(fit, driver->most_workers), 1);
    while (!driver->ended)
        PQ_TRY(pq_driver_wait(driver, cancel, err));
    return PQ_OK;
}

pq_status pq_view_fold(const pq_view *view, pq_fold fold, const pq_cancel *cancel, pq_error *err)
{
    PQ_AUTO pq_view *resolved = NULL;
    PQ_TRY(pq_view_resolve(view, PQ_FOR_ANY_ORDER, cancel, &resolved, err));
    view = resolved;
    pq_span span;
    PQ_TRY(pq_view_span(view, cancel, &span, err));

    PQ_AUTO folder *self = pq_shared_new(sizeof *self, destroy);
    self->fold = fold;
    self->table = pq_view_shape_of(view)->table;
    unsigned threads = pq_table_runtime(self->table)->settings.threads;
    size_t leaves = fold.schema->schema.root.leaf_count;
    self->workers = pq_alloc(threads, sizeof *self->workers);
    for (worker *w = self->workers; w < self->workers + threads; w++) {
        w->remaps = pq_alloc(leaves, sizeof *w->remaps);
        w->vectors = pq_alloc(leaves, sizeof *w->vectors);
    }
    self->driver = (pq_driver){
        .consumer = &consumer,
        .owner = self,
        .has_columns = true,
        .group_count = 1,
        .least_workers = 1,
        .most_workers = threads,
        .worker_bytes = fold.worker_bytes + BATCH_BYTES,
        .kept_bytes = pq_sorter_options_of(fold.sorter)->memory_bytes,
    };
    pq_status status = pq_driver_start(&self->driver, view, span, cancel, cancel, err);
    if (status == PQ_OK)
        status = await_end(self, cancel, err);
    pq_driver_close(&self->driver);
    return status;
}
