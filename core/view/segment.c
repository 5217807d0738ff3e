#include "view/plan.h"

/* Cursors on a row group under this size are likely to be on different ones, and share nothing. */
#define SMALL_GROUP_BYTES (8 * PQ_MIB)
#define LEAF_OVERHEAD_BYTES (8 * PQ_KIB)

static void destroy(void *object)
{
    pq_segment *segment = object;
    for (size_t slot = 0; slot < segment->part->slot_count; slot++)
        pq_release(segment->chunks[slot]);
    free((void *)segment->ranges);
    pq_release(segment->part);
}

pq_segment *pq_segment_new(pq_bound_part *part, pq_candidate *candidate)
{
    pq_segment *segment =
        pq_shared_new(sizeof *segment + part->slot_count * sizeof(pq_chunk *), destroy);
    pq_row_group group = part->file->footer->groups[candidate->group];
    segment->part = pq_retain(part);
    segment->group = candidate->group;
    segment->first_row = group.first_row;
    segment->rows = group.rows;
    segment->ranges = candidate->ranges.items;
    segment->range_count = candidate->ranges.count;
    candidate->ranges = (pq_row_ranges){0};
    return segment;
}

/* What a footer claims is held to what a page could be, so that the sums cannot overflow. */
static uint64_t believable(int64_t figure)
{
    return (uint64_t)PQ_MIN(PQ_MAX(figure, 0), (int64_t)1 << 40);
}

void pq_segment_estimate(pq_segment *segment)
{
    const pq_bound_part *part = segment->part;
    pq_scan_cost cost = {.buffer_bytes = LEAF_OVERHEAD_BYTES, .row_bytes = 1};
    uint64_t total = 0, most = 0;
    for (size_t slot = 0; slot < part->slot_count; slot++) {
        const pq_chunk_info *info = pq_chunk_info_of(segment->chunks[slot]);
        const pq_type *type = &part->file->footer->schema.leaves[part->leaves[slot]]->type;
        uint64_t bytes = believable(info->uncompressed_bytes);
        uint64_t values = PQ_MIN(believable(info->values) / segment->rows, PQ_MIB);
        uint64_t vector = values * PQ_MIN(pq_type_stride(type), PQ_KIB);

        pq_chunk_memory memory = pq_chunk_estimate(info);
        if (pq_chunk_keeps_own_pages(segment->chunks[slot])) {
            cost.buffer_bytes += memory.shared_bytes + memory.column_bytes;
        } else {
            cost.page_bytes += memory.shared_bytes + memory.column_bytes;
            cost.more_page_bytes += memory.column_bytes;
        }
        cost.buffer_bytes +=
            LEAF_OVERHEAD_BYTES + PQ_MIN(2 * vector * pq_bound_part_batch_rows(part), 4 * PQ_MIB);
        cost.loading_bytes = PQ_MAX(cost.loading_bytes, memory.loading_bytes);
        cost.seek_bytes += memory.seek_bytes;
        cost.row_bytes += PQ_MAX(bytes / segment->rows, vector);
        total += bytes;
        if (bytes >= most) {
            most = bytes;
            segment->heaviest = segment->chunks[slot];
        }
    }
    if (total < SMALL_GROUP_BYTES)
        cost.more_page_bytes = cost.page_bytes;
    segment->cost = cost;
}

pq_row_range pq_segment_range(const pq_segment *segment, pq_row_range rows)
{
    size_t low = 0;
    for (size_t high = segment->range_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (segment->ranges[middle].end > rows.first)
            high = middle;
        else
            low = middle + 1;
    }
    if (low == segment->range_count || segment->ranges[low].first >= rows.end)
        return (pq_row_range){rows.end, rows.end};
    return (pq_row_range){PQ_MAX(rows.first, segment->ranges[low].first),
                          PQ_MIN(rows.end, segment->ranges[low].end)};
}
