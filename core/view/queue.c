#include "view/queue.h"

#include <utlist.h>

typedef struct pq_pending_plan {
    pq_plan plan;
    pq_error error;
    bool is_deferred; /* its footer is too large to load before the parts ahead of it are done */
    struct pq_pending_plan *prev, *next;
} pending;

typedef struct {
    pending *plans[PQ_MOST_FILES_AT_ONCE];
    size_t count;
    bool first_is_needed; /* now, and not merely ahead */
    const pq_cancel *cancel;
} wave;

static void extend(pending *self, const pq_cancel *cancel)
{
    pq_error err;
    self->is_deferred = false;
    if (pq_plan_extend(&self->plan, cancel, &err) != PQ_OK)
        self->error = err;
}

/* Whether planning the part would load a footer whose size is only a guess. */
static bool loads_unseen_footer(const pq_plan *plan)
{
    const pq_table *table = pq_view_shape_of(plan->view)->table;
    return !pq_table_part_is_seen(table, plan->number) && !pq_plan_skips_part(plan);
}

/* Loads the footer only if it fits beside those of the other `count` - 1 parts. */
static void extend_ahead(pending *self, size_t count, const pq_cancel *cancel)
{
    const pq_table *table = pq_view_shape_of(self->plan.view)->table;
    PQ_AUTO pq_file *file = NULL; /* keeps the footer in the cache until the plan has it */
    pq_error err;
    pq_status status = pq_cancel_check(cancel, &err);
    if (status == PQ_OK && loads_unseen_footer(&self->plan))
        status = pq_table_part_open_among(table, self->plan.number, count, cancel, &file, &err);
    if (status == PQ_OK)
        extend(self, cancel);
    else if (status == PQ_TOO_BIG)
        self->is_deferred = true;
    else
        self->error = err;
}

static pq_status extend_in_wave(void *context, size_t index, pq_error *err)
{
    const wave *self = context;
    if (index == 0 && self->first_is_needed)
        extend(self->plans[index], self->cancel);
    else
        extend_ahead(self->plans[index], self->count, self->cancel);
    return pq_cancel_check(self->cancel, err);
}

/* The memory of the footers that the ready segments keep. */
static uint64_t held_footer_bytes(const pq_queue *queue)
{
    uint64_t bytes = 0;
    for (size_t depth = 0; depth < pq_queue_ready(queue); depth++) {
        const pq_bound_part *part = pq_queue_at(queue, depth)->part;
        if (!depth || part != pq_queue_at(queue, depth - 1)->part)
            bytes += part->file->footer->memory_bytes;
    }
    return bytes;
}

/* Moves past the parts that are not on the shortlist. False at the end of the span. */
static bool find_next_part(pq_queue *queue)
{
    for (;; queue->parts_passed++, queue->cost.parts++, queue->cost.parts_excluded++) {
        pq_position start = {.part = queue->span.first.part + queue->parts_passed};
        if (!pq_position_before(queue->parts_passed ? start : queue->span.first, queue->span.end))
            return false;
        if (pq_shortlist_has(queue->shortlist, start.part))
            return true;
    }
}

/* Gaps are not counted against max_measure or the token's allowance. So they are fetched only if
 * the whole files would be within both. */
static bool may_fetch_gaps(const pq_queue *queue, const pq_cancel *cancel)
{
    const pq_table *table = pq_view_shape_of(queue->view)->table;
    if (!pq_table_io(table).round_trips)
        return false;
    uint64_t option = pq_table_runtime(table)->settings.max_measure_bytes;
    uint64_t left = PQ_MIN(pq_cancel_bytes_left(cancel), option ? option : UINT64_MAX);
    size_t end = PQ_MIN(queue->span.end.part + 1, pq_table_part_count(table));
    for (size_t part = queue->span.first.part; part < end; part++) {
        uint64_t bytes =
            pq_shortlist_has(queue->shortlist, part) ? pq_table_part_bytes(table, part) : 0;
        if (bytes > left)
            return false;
        left -= bytes;
    }
    return true;
}

/* The first part is begun alone, since it is all that `head` needs. While segments are ready, only
 * parts whose footers fit beside theirs are begun, which may be none. */
static pq_status begin_parts(pq_queue *queue, const pq_cancel *cancel, pq_error *err)
{
    if (!queue->mask)
        PQ_TRY(pq_view_mask(queue->view, cancel, &queue->mask, err));
    if (!queue->shortlist)
        PQ_TRY(pq_view_shortlist(queue->view, cancel, &queue->shortlist, err));
    if (!find_next_part(queue))
        return PQ_OK;
    if (!queue->parts_begun)
        queue->may_fetch_gaps = may_fetch_gaps(queue, cancel);
    const pq_table *table = pq_view_shape_of(queue->view)->table;
    pq_io_profile io = pq_table_io(table);
    wave self = {.first_is_needed = !pq_queue_ready(queue), .cancel = cancel};
    size_t most = queue->trace ? 1 : PQ_MIN(3 * queue->parts_begun + 1, io.files_at_once);
    uint64_t held_bytes = held_footer_bytes(queue);
    for (; self.count < most && find_next_part(queue); self.count++, queue->parts_begun++) {
        size_t part = queue->span.first.part + queue->parts_passed;
        if (!pq_table_part_fits(table, part, &held_bytes) && (self.count || !self.first_is_needed))
            break;
        queue->parts_passed++;
        pending *added = self.plans[self.count] = pq_alloc(1, sizeof *added);
        added->plan = (pq_plan){.view = queue->view,
                                .span = queue->span,
                                .mask = queue->mask,
                                .number = part,
                                .columns = queue->columns,
                                .may_fetch_gaps = queue->may_fetch_gaps,
                                .trace = queue->trace};
        DL_APPEND(queue->plans, added);
    }
    return pq_pool_for(io.pool, self.count, extend_in_wave, &self, err);
}

static void finish_part(pq_queue *queue)
{
    pending *first = queue->plans;
    const pq_cost *cost = &first->plan.cost;
    queue->cost.parts += cost->parts;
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
        PQ_EACH (segment, &first->plan.segments)
            pq_array_push(&queue->ready, *segment);
        first->plan.segments.count = 0;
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

/* Whether going on would open another file, while too many footers may still be in use. */
static bool lacks_room(const pq_queue *queue)
{
    return queue->allowed_footer_bytes &&
           queue->popped_footer_bytes > queue->allowed_footer_bytes && !pq_queue_ready(queue) &&
           !(queue->plans && queue->plans->plan.number == queue->last_popped_part);
}

pq_status pq_queue_peek(pq_queue *queue, size_t depth, const pq_cancel *cancel, pq_segment **out,
                        pq_error *err)
{
    *out = NULL;
    while (pq_queue_ready(queue) <= depth) {
        queue->is_out_of_room = lacks_room(queue);
        if (queue->is_out_of_room)
            return PQ_OK;
        if (!queue->plans) {
            PQ_TRY(begin_parts(queue, cancel, err));
            if (!queue->plans)
                return PQ_OK;
        } else if (queue->plans->is_deferred && pq_queue_ready(queue)) {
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
    const pq_bound_part *part = segments[queue->taken]->part;
    if (!queue->popped_footer_bytes || part->number != queue->last_popped_part)
        queue->popped_footer_bytes += part->file->footer->memory_bytes;
    queue->last_popped_part = part->number;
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
    pq_release(PQ_STEAL(queue->mask));
    pq_release(PQ_STEAL(queue->shortlist));
}
