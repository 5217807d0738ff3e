/* A local file is planned one row group at a time. A remote one is planned in batches, so that each
 * level of pruning, and then the offset indexes, cost one round trip for the whole batch. */
#include "view/plan.h"

#include "reader/tail.h"
#include "view/stencil.h"

enum { MOST_BATCH_CHUNKS = 4096 };

typedef struct {
    pq_candidate candidates[PQ_MOST_GROUPS_AT_ONCE];
    pq_segment *segments[PQ_MOST_GROUPS_AT_ONCE]; /* of those that pruning leaves */
    size_t candidate_count, segment_count;
    pq_region *regions; /* of offset indexes, for each slot of each segment */
    pq_blob **indexes;
} batch;

static pq_row_range rows_in_span(const pq_plan *plan)
{
    return (pq_row_range){
        plan->number == plan->span.first.part ? plan->span.first.row : 0,
        plan->number == plan->span.end.part ? plan->span.end.row : UINT64_MAX,
    };
}

/* Narrows some rows of the group at `first_row` to the least that hold the mask's, maybe none. */
static pq_status trim_to_mask(const pq_plan *plan, uint64_t first_row, pq_row_range *rows,
                              pq_error *err)
{
    pq_span span = {{plan->number, first_row + rows->first}, {plan->number, first_row + rows->end}};
    pq_row_range ranks;
    PQ_TRY(pq_mask_ranks(plan->mask, span, &ranks, err));
    span.end = span.first;
    if (ranks.first < ranks.end)
        PQ_TRY(pq_mask_locate(plan->mask, ranks, &span, err));
    *rows = (pq_row_range){span.first.row - first_row, span.end.row - first_row};
    return PQ_OK;
}

static pq_status choose_groups(pq_plan *plan, batch *self, pq_error *err)
{
    const pq_bound_part *part = plan->part;
    const pq_footer *footer = part->file->footer;
    size_t most = MOST_BATCH_CHUNKS / (part->slot_count + 1);
    most = PQ_MIN(PQ_MAX(most, 1), part->file->io.groups_at_once);

    pq_row_range span = rows_in_span(plan);
    for (; plan->next_group < footer->group_count; plan->next_group++) {
        pq_row_group group = footer->groups[plan->next_group];
        if (group.first_row >= span.end)
            break;
        pq_row_range rows = {PQ_MAX(span.first, group.first_row) - group.first_row,
                             PQ_MIN(span.end - group.first_row, group.rows)};
        if (plan->mask && rows.first < rows.end)
            PQ_TRY(trim_to_mask(plan, group.first_row, &rows, err));
        if (rows.first >= rows.end ||
            !pq_deletes_count_live(part->deletes, group.first_row + rows.first,
                                   group.first_row + rows.end))
            continue;
        if (self->candidate_count == most)
            return PQ_OK;
        self->candidates[self->candidate_count++] = (pq_candidate){
            .group = plan->next_group,
            .wanted = rows,
            .may_fetch_gaps = plan->may_fetch_gaps && plan->cost.groups >= PQ_LONG_SCAN_GROUPS};
        plan->cost.groups++;
        plan->cost.rows += rows.end - rows.first;
    }
    plan->complete = true;
    return PQ_OK;
}

/* Leaves of the candidate's ranges what the mask does, and counts the rows that are then to read.
 */
static pq_status settle_ranges(pq_plan *plan, pq_candidate *candidate, pq_error *err)
{
    pq_position start = {plan->number,
                         plan->part->file->footer->groups[candidate->group].first_row};
    uint64_t rows = 0;
    if (plan->mask)
        PQ_TRY(pq_stencil_ranges(plan->mask, start, &candidate->ranges, &rows, err));
    else
        PQ_EACH (range, &candidate->ranges)
            rows += range->end - range->first;
    plan->cost.rows_read += rows;
    return PQ_OK;
}

static pq_status prune(pq_plan *plan, batch *self, const pq_cancel *cancel, pq_error *err)
{
    pq_bound_part *part = plan->part;
    if (part->filter)
        PQ_TRY(pq_prune(part->filter, self->candidates, self->candidate_count, plan->trace, cancel,
                        err));
    for (size_t i = 0; i < self->candidate_count; i++) {
        pq_candidate *candidate = &self->candidates[i];
        if (!part->filter)
            pq_array_push(&candidate->ranges, candidate->wanted);
        PQ_TRY(settle_ranges(plan, candidate, err));
        if (!candidate->ranges.count)
            continue;
        pq_segment *segment = self->segments[self->segment_count++] =
            pq_segment_new(part, candidate);
        for (size_t slot = 0; candidate->chunks && slot < part->filter_slot_count; slot++)
            segment->chunks[slot] = pq_retain(candidate->chunks[slot]);
    }
    return PQ_OK;
}

/* An offset index pays only where pages may be passed over. */
static pq_region useful_index(const pq_segment *segment, size_t slot)
{
    const pq_bound_part *part = segment->part;
    bool tested_later = part->filter_slot_count > 1 || slot >= part->filter_slot_count;
    bool skips = segment->ranges[0].first > 0 || segment->range_count > 1 ||
                 (part->filter_slot_count && tested_later);
    pq_chunk_info info;
    pq_error ignored; /* opening the chunk will meet the fault */
    if (!skips || segment->chunks[slot] || part->file->runtime->settings.no_prune ||
        pq_footer_chunk(part->file->footer, segment->group, part->leaves[slot], &info, &ignored) !=
            PQ_OK ||
        info.pages.size <= PQ_SMALL_CHUNK_BYTES)
        return (pq_region){0};
    return pq_offset_index_region(&info);
}

static pq_status read_indexes(const pq_bound_part *part, batch *self, const pq_cancel *cancel,
                              pq_error *err)
{
    size_t count = self->segment_count * part->slot_count;
    self->regions = pq_alloc(count, sizeof *self->regions);
    self->indexes = pq_alloc(count, sizeof(pq_blob *));
    for (size_t i = 0; i < count; i++)
        self->regions[i] = useful_index(self->segments[i / part->slot_count], i % part->slot_count);
    return pq_file_read(part->file, self->regions, count, cancel, self->indexes, err);
}

static pq_status open_chunks(pq_plan *plan, pq_segment *segment, pq_blob *const *indexes,
                             pq_error *err)
{
    const pq_bound_part *part = plan->part;
    for (size_t slot = 0; slot < part->slot_count; slot++) {
        PQ_AUTO pq_offset_index *index = NULL;
        pq_error ignored; /* the pages can be found without it */
        if (indexes[slot]) {
            plan->cost.index_bytes += indexes[slot]->size;
            if (pq_offset_index_decode(pq_blob_bytes(indexes[slot]), segment->rows, &index,
                                       &ignored) != PQ_OK)
                index = NULL;
        }
        if (!segment->chunks[slot])
            PQ_TRY(pq_chunk_open(part->file, segment->group, part->leaves[slot], index,
                                 &segment->chunks[slot], err));
    }
    pq_segment_estimate(segment);
    return PQ_OK;
}

static pq_status plan_batch(pq_plan *plan, batch *self, const pq_cancel *cancel, pq_error *err)
{
    PQ_TRY(choose_groups(plan, self, err));
    if (!self->candidate_count)
        return PQ_OK;
    PQ_TRY(prune(plan, self, cancel, err));
    PQ_TRY(read_indexes(plan->part, self, cancel, err));
    for (size_t i = 0; i < self->segment_count; i++) {
        pq_segment *segment = self->segments[i];
        PQ_TRY(open_chunks(plan, segment, self->indexes + i * plan->part->slot_count, err));
        plan->cost.groups_read++;
        pq_array_push(&plan->segments, pq_retain(segment));
    }
    return PQ_OK;
}

static void free_batch(const pq_bound_part *part, batch *self)
{
    for (size_t i = 0; self->indexes && i < self->segment_count * part->slot_count; i++)
        pq_release(self->indexes[i]);
    free(self->indexes);
    free(self->regions);
    for (size_t i = 0; i < self->segment_count; i++)
        pq_release(self->segments[i]);
    for (size_t i = 0; i < self->candidate_count; i++) {
        pq_candidate *candidate = &self->candidates[i];
        for (size_t slot = 0; candidate->chunks && slot < part->filter_slot_count; slot++)
            pq_release(candidate->chunks[slot]);
        free(candidate->chunks);
        pq_array_free(&candidate->ranges);
    }
}

static void count_footer(const pq_file *file, pq_cost *cost)
{
    uint64_t tail = pq_tail_bytes(file->size, &file->io);
    cost->footer_bytes = file->size - file->footer_offset;
    cost->spare_bytes = tail - PQ_MIN(tail, cost->footer_bytes);
}

/* If the mask cannot be read, planning the part meets the fault. */
bool pq_plan_skips_part(const pq_plan *plan)
{
    pq_span part = {{.part = plan->number}, {.part = plan->number + 1}};
    pq_row_range ranks;
    pq_error ignored;
    return plan->mask && pq_mask_ranks(plan->mask, part, &ranks, &ignored) == PQ_OK &&
           ranks.first == ranks.end;
}

static pq_status open_part(pq_plan *plan, const pq_cancel *cancel, pq_error *err)
{
    plan->cost.parts = 1;
    if (!pq_plan_skips_part(plan))
        PQ_TRY(
            pq_bound_part_open(plan->view, plan->number, plan->columns, cancel, &plan->part, err));
    plan->complete = !plan->part;
    if (plan->part) {
        plan->part->mask = pq_retain(plan->mask);
        count_footer(plan->part->file, &plan->cost);
    }
    return PQ_OK;
}

pq_status pq_plan_extend(pq_plan *plan, const pq_cancel *cancel, pq_error *err)
{
    PQ_TRY(pq_cancel_check(cancel, err));
    if (!plan->part)
        PQ_TRY(open_part(plan, cancel, err));
    if (!plan->part)
        return PQ_OK;
    batch self = {0};
    pq_status status = plan_batch(plan, &self, cancel, err);
    free_batch(plan->part, &self);
    return status;
}

void pq_plan_free(pq_plan *plan)
{
    PQ_EACH (segment, &plan->segments)
        pq_release(*segment);
    pq_array_free(&plan->segments);
    pq_release(PQ_STEAL(plan->part));
}
