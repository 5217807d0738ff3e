#include "view/queue.h"

#include <utlist.h>

typedef struct pq_pending_plan {
    pq_plan plan;
    pq_error error;
    struct pq_pending_plan *prev, *next;
} pending;

typedef struct {
    pending *plans[PQ_MOST_FILES_AT_ONCE];
    const pq_cancel *cancel;
} wave;

static void extend(pending *self, const pq_cancel *cancel)
{
    pq_error err;
    if (pq_plan_extend(&self->plan, cancel, &err) != PQ_OK)
        self->error = err;
}

static pq_status extend_in_wave(void *context, size_t index, pq_error *err)
{
    const wave *self = context;
    extend(self->plans[index], self->cancel);
    return pq_cancel_check(self->cancel, err);
}

/* The first part is begun alone, since it is all that `head` needs. */
static pq_status begin_parts(pq_queue *queue, const pq_cancel *cancel, pq_error *err)
{
    const pq_table *table = pq_view_shape_of(queue->view)->table;
    pq_io_profile io = pq_table_io(table);
    size_t most = queue->trace ? 1 : PQ_MIN(3 * queue->parts_begun + 1, io.files_at_once);
    wave self = {.cancel = cancel};
    size_t count = 0;
    for (; count < most; count++, queue->parts_begun++) {
        pq_position start = {.part = queue->span.first.part + queue->parts_begun};
        if (!pq_position_before(queue->parts_begun ? start : queue->span.first, queue->span.end))
            break;
        pending *added = self.plans[count] = pq_alloc(1, sizeof *added);
        added->plan = (pq_plan){.view = queue->view,
                                .span = queue->span,
                                .number = start.part,
                                .columns = queue->columns,
                                .trace = queue->trace};
        DL_APPEND(queue->plans, added);
    }
    return pq_pool_for(io.pool, count, extend_in_wave, &self, err);
}

static void finish_part(pq_queue *queue)
{
    pending *first = queue->plans;
    const pq_cost *cost = &first->plan.cost;
    queue->cost.parts += cost->parts;
    queue->cost.parts_excluded += cost->parts_excluded;
    queue->cost.groups += cost->groups;
    queue->cost.groups_read += cost->groups_read;
    queue->cost.rows += cost->rows;
    queue->cost.rows_read += cost->rows_read;
    queue->cost.footer_bytes += cost->footer_bytes;
    queue->cost.spare_bytes += cost->spare_bytes;
    queue->cost.index_bytes += cost->index_bytes;
    DL_DELETE(queue->plans, first);
    pq_plan_free(&first->plan);
    free(first);
}

/* Moves segments to `ready`, in order, and stops after the first plan that is not complete. */
static void collect(pq_queue *queue)
{
    for (pending *first; (first = queue->plans); finish_part(queue)) {
        size_t count;
        pq_segment **planned = pq_plan_segments(&first->plan, &count);
        for (size_t i = 0; i < count; i++)
            pq_array_push(&queue->ready, planned[i]);
        first->plan.segments.size = 0;
        if (!first->plan.complete || first->error.status != PQ_OK)
            break;
    }
}

size_t pq_queue_ready(const pq_queue *queue)
{
    return queue->ready.count - queue->taken;
}

pq_segment *pq_queue_at(const pq_queue *queue, size_t depth)
{
    return queue->ready.items[queue->taken + depth];
}

pq_status pq_queue_peek(pq_queue *queue, size_t depth, const pq_cancel *cancel, pq_segment **out,
                        pq_error *err)
{
    *out = NULL;
    while (pq_queue_ready(queue) <= depth) {
        if (!queue->plans) {
            PQ_TRY(begin_parts(queue, cancel, err));
            if (!queue->plans)
                return PQ_OK;
        } else if (queue->plans->error.status == PQ_OK) {
            extend(queue->plans, cancel);
        } else if (depth) {
            return pq_cancel_check(cancel, err);
        } else {
            *err = queue->plans->error;
            return pq_error_status(err);
        }
        collect(queue);
    }
    *out = pq_queue_at(queue, depth);
    return PQ_OK;
}

void pq_queue_pop(pq_queue *queue)
{
    pq_segment **segments = queue->ready.items;
    pq_release(segments[queue->taken++]);
    size_t left = pq_queue_ready(queue);
    if (left <= queue->taken) {
        queue->ready.count = left;
        memmove(segments, segments + queue->taken, left * sizeof(pq_segment *));
        queue->taken = 0;
    }
}

void pq_queue_free(pq_queue *queue)
{
    while (pq_queue_ready(queue))
        pq_queue_pop(queue);
    pq_array_free(&queue->ready);
    while (queue->plans)
        finish_part(queue);
}
