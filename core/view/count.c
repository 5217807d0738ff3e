#include "view/count.h"

#include "view/driver.h"
#include "view/sieve.h"

enum { FIRST_MORSEL_ROWS = 4096, MOST_MORSEL_ROWS = 512 * 1024 };
#define MOST_MORSEL_BYTES (8 * PQ_MIB)

typedef struct {
    pq_task task;
    uint64_t most; /* it stops after this many matches */
    pq_stretch found;
    pq_bitmap_writer marks;
} count_task;

typedef struct {
    pq_driver driver;
    uint64_t enough, morsel_rows;
    bool has_taken;
    pq_count count;
    pq_bitmap *bitmap; /* or NULL */
} counter;

/* A count that may stop soon reads no further ahead than it has workers, and at first has one. */
static bool wants(void *owner, size_t group, const pq_task *task)
{
    const counter *self = owner;
    size_t most = self->has_taken ? self->driver.most_workers : 1;
    return self->count.matches < self->enough &&
           (task || self->enough == UINT64_MAX || self->driver.groups[group].task_count < most);
}

static uint64_t morsel_rows(void *owner)
{
    counter *self = owner;
    uint64_t rows = self->morsel_rows;
    self->morsel_rows = PQ_MIN(2 * rows, MOST_MORSEL_ROWS);
    return PQ_MIN(rows, MOST_MORSEL_BYTES / PQ_MAX(self->driver.cost.row_bytes, 1));
}

static void destroy_task(void *object)
{
    pq_bitmap_writer_free(&((count_task *)object)->marks);
    pq_task_destroy(object);
}

static pq_task *new_task(void *owner, const pq_morsel *morsel, const pq_task *before)
{
    (void)before;
    const counter *self = owner;
    count_task *made = pq_shared_new(sizeof *made, destroy_task);
    made->marks.bitmap = self->bitmap;
    made->most = self->enough - PQ_MIN(self->count.matches, self->enough);
    made->found.span = morsel->span;
    return &made->task;
}

static pq_status find_matches(count_task *self, pq_cursor *cursor, const pq_cancel *cancel,
                              pq_error *err)
{
    pq_morsel *morsel = &self->task.morsel;
    pq_stretch *found = &self->found;
    while (found->matches < self->most) {
        pq_matches next;
        PQ_TRY(pq_cursor_peek(cursor, morsel, cancel, &next, err));
        if (!next.count)
            break;
        uint64_t taken = PQ_MIN(next.count, self->most - found->matches);
        uint64_t base = morsel->segment->first_row;
        if (self->marks.bitmap)
            PQ_TRY(pq_bitmap_write(&self->marks,
                                   (pq_position){morsel->span.first.part, base + next.base},
                                   next.offsets, taken, err));
        if (!found->matches)
            found->span.first.row = base + pq_match_row(&next, 0);
        found->span.end.row = morsel->span.first.row = base + pq_match_row(&next, taken - 1) + 1;
        found->matches += taken;
    }
    return PQ_OK;
}

/* The matches that were found stand, even if a pause stops it. */
static pq_status run(void *owner, pq_task *task, unsigned worker, pq_cursor *cursor,
                     const pq_cancel *cancel, pq_error *err)
{
    (void)owner, (void)worker;
    count_task *self = (count_task *)task;
    pq_status status = find_matches(self, cursor, cancel, err);
    PQ_TRY(pq_bitmap_flush(&self->marks, err));
    return status;
}

static pq_status take(void *owner, pq_task *task, pq_error *err)
{
    (void)err;
    counter *self = owner;
    const pq_stretch *found = &((const count_task *)task)->found;
    self->has_taken = true;
    if (self->bitmap && self->count.matches < self->enough) {
        pq_bitmap_append(&((count_task *)task)->marks);
        self->count.matches = pq_bitmap_count(self->bitmap);
    } else if (found->matches && self->count.matches < self->enough) {
        pq_array_push(&self->count.stretches, *found);
        self->count.matches += found->matches;
    }
    if (self->count.matches >= self->enough)
        pq_cond_wake(&self->driver.changed);
    return PQ_OK;
}

static const pq_consumer consumer = {
    .wants = wants, .morsel_rows = morsel_rows, .new_task = new_task, .run = run, .take = take};

static void destroy(void *object)
{
    pq_driver_free(&((counter *)object)->driver);
}

static pq_status await_count(counter *self, const pq_cancel *cancel, pq_error *err)
{
    PQ_LOCK(&self->driver.lock);
    while (!self->driver.ended && self->count.matches < self->enough)
        PQ_TRY(pq_driver_wait(&self->driver, cancel, err));
    return PQ_OK;
}

static pq_status scan(const pq_view *view, pq_span span, uint64_t enough, pq_bitmap *bitmap,
                      const pq_cancel *cancel, pq_count *out, pq_error *err)
{
    PQ_AUTO counter *self = pq_shared_new(sizeof *self, destroy);
    self->bitmap = bitmap;
    self->enough = enough;
    self->morsel_rows = FIRST_MORSEL_ROWS;
    self->driver = (pq_driver){
        .consumer = &consumer,
        .owner = self,
        .group_count = 1,
        .least_workers = 1,
        .most_workers = pq_table_runtime(pq_view_shape_of(view)->table)->settings.threads,
    };
    pq_status status = pq_driver_start(&self->driver, view, span, cancel, cancel, err);
    if (status == PQ_OK)
        status = await_count(self, cancel, err);
    pq_driver_close(&self->driver);
    if (status != PQ_OK)
        pq_array_free(&self->count.stretches);
    *out = self->count;
    return status;
}

pq_status pq_count_take(const pq_view *view, pq_span span, uint64_t enough, const pq_cancel *cancel,
                        pq_count *out, pq_error *err)
{
    return scan(view, span, enough, NULL, cancel, out, err);
}

pq_status pq_count_mark(const pq_view *view, pq_span span, uint64_t enough, pq_bitmap *bitmap,
                        const pq_cancel *cancel, pq_error *err)
{
    pq_count count;
    return scan(view, span, enough, bitmap, cancel, &count, err);
}

/* The position of a match. Unless it is at either end of its stretch, that is scanned again. */
static pq_status locate(const pq_count *count, const pq_view *view, uint64_t number,
                        const pq_cancel *cancel, pq_position *out, pq_error *err)
{
    const pq_stretch *at = count->stretches.items;
    for (; number >= at->matches; at++)
        number -= at->matches;
    *out = at->span.first;
    if (number == at->matches - 1) {
        out->row = at->span.end.row - 1;
    } else if (number > 0) {
        pq_count closer;
        PQ_TRY(pq_count_take(view, at->span, number + 1, cancel, &closer, err));
        pq_status status = closer.matches > number
                               ? locate(&closer, view, number, cancel, out, err)
                               : pq_fail(err, PQ_STALE, "the source changed while it was read");
        pq_array_free(&closer.stretches);
        return status;
    }
    return PQ_OK;
}

pq_status pq_count_locate(const pq_count *count, const pq_view *view, uint64_t first, uint64_t end,
                          const pq_cancel *cancel, pq_span *out, pq_error *err)
{
    PQ_TRY(locate(count, view, first, cancel, &out->first, err));
    PQ_TRY(locate(count, view, end - 1, cancel, &out->end, err));
    out->end.row++;
    return PQ_OK;
}
