/* Cutting segments into morsels, and fetching a remote source's pages before they are needed.
 *
 * The lead is the bytes that have been asked for beyond the last morsel. Its goal is 16 times the
 * bytes cut so far, up to a limit, so `head` fetches little and `cat` does not wait. It is never
 * more than the scan's token may still read.
 *
 * The lead is topped up when half of it has been used, which keeps requests large. At the limit it
 * is topped up when a quarter has, so that the rest lasts for more than a round trip.
 *
 * Under a filter, only the filter's columns are fetched ahead. The others are too, once matches
 * prove so common that nearly every page will be needed.
 *
 * Some columns of many small row groups would take a request for each group. So a scan that has
 * proved long bridges the gaps between them: it fetches the other columns too. */
#include <assert.h>

#include "view/queue.h"

enum { LEAD_PER_BYTE_CUT = 16, MOST_SEGMENTS_AHEAD = 128, MOST_CHUNKS_AHEAD = 8192 };
enum { MOST_SHARES = 12 }; /* into which scans divide the memory for fetched ranges */
enum { COMMON_AFTER_WINDOWS = 8, COMMON_IS_ONE_IN = 4 };
#define LEAST_FILTER_LEAD_BYTES (8 * PQ_MIB)

struct pq_scan {
    pq_queue queue;
    uint64_t row; /* in the first segment: all before it has been cut */
    uint64_t cut_bytes, lead_bytes;
    uint64_t segments_cut;
    uint64_t reach_bytes; /* the longest lead that the segments planned so far allow */
    bool matches_are_common;
};

pq_scan *pq_scan_new(const pq_view *view, pq_span span, bool columns)
{
    pq_scan *scan = pq_alloc(1, sizeof *scan);
    scan->queue = (pq_queue){.view = pq_retain(view), .span = span, .columns = columns};
    return scan;
}

void pq_scan_free(pq_scan *scan)
{
    if (!scan)
        return;
    pq_queue_free(&scan->queue);
    pq_release(scan->queue.view);
    free(scan);
}

void pq_scan_allow_footers(pq_scan *scan, uint64_t bytes)
{
    scan->queue.allowed_footer_bytes = bytes;
    scan->queue.popped_footer_bytes = 0;
    scan->queue.is_out_of_room = false;
}

bool pq_scan_is_out_of_room(const pq_scan *scan)
{
    return scan->queue.is_out_of_room;
}

static size_t slots_to_fetch(const pq_scan *scan, const pq_bound_part *part)
{
    return part->filter_slot_count && !scan->matches_are_common ? part->filter_slot_count
                                                                : part->slot_count;
}

static double stored_row_bytes(const pq_scan *scan, const pq_segment *segment)
{
    double bytes = 1;
    for (size_t slot = 0; slot < slots_to_fetch(scan, segment->part); slot++)
        bytes += (double)PQ_MAX(pq_chunk_info_of(segment->chunks[slot])->pages.size, 0);
    return PQ_MIN(bytes, (double)segment->part->file->size) / (double)segment->rows;
}

/* Where a mask leaves scattered rows, each may cost a page. This is the size of the pages that
 * `rows` need beyond that of the row before `counted_end`. */
static double page_bytes_beyond(const pq_scan *scan, const pq_segment *segment,
                                uint64_t counted_end, pq_row_range rows)
{
    double bytes = 0;
    for (size_t slot = 0; slot < slots_to_fetch(scan, segment->part); slot++) {
        const pq_chunk *chunk = segment->chunks[slot];
        pq_range pages = pq_chunk_needs(chunk, rows.first, rows.end).pages, counted = {0};
        if (counted_end)
            counted = pq_chunk_needs(chunk, counted_end - 1, counted_end).pages;
        uint64_t end = pages.offset + pages.size;
        bytes += (double)(end - PQ_MIN(PQ_MAX(pages.offset, counted.offset + counted.size), end));
    }
    return bytes;
}

/* Adds to `ranges` what the rows of a segment that lie in `rows` need, up to about `most_bytes`,
 * and says how many bytes they are. */
static uint64_t gather(const pq_scan *scan, const pq_segment *segment, pq_row_range rows,
                       uint64_t most_bytes, pq_ranges *ranges)
{
    double row_bytes = stored_row_bytes(scan, segment), bytes = 0;
    for (pq_row_range next; bytes < (double)most_bytes; rows.first = next.end) {
        next = pq_segment_range(segment, rows);
        if (next.first == next.end)
            break;
        double affordable = ((double)most_bytes - bytes) / row_bytes + 1;
        if (affordable < (double)(next.end - next.first))
            next.end = next.first + (uint64_t)affordable;
        for (size_t slot = 0; slot < slots_to_fetch(scan, segment->part); slot++)
            pq_chunk_ask_ahead(segment->chunks[slot], next.first, next.end, ranges);
        bytes += segment->part->mask ? page_bytes_beyond(scan, segment, rows.first, next)
                                     : row_bytes * (double)(next.end - next.first);
    }
    return (uint64_t)bytes + 1;
}

/* Row groups that are read whole lie end to end, so small ones can share a request. */
static bool reads_every_column(const pq_scan *scan, const pq_bound_part *part)
{
    return slots_to_fetch(scan, part) == part->file->footer->schema.root.leaf_count;
}

/* Gives the segment after the one at `depth` if it is of the same file, and otherwise NULL. With
 * `may_plan` it plans the file's next batch, whose ranges can then share requests with these. */
static pq_status next_in_file(pq_scan *scan, size_t depth, bool may_plan, const pq_cancel *cancel,
                              pq_segment **out, pq_error *err)
{
    const pq_segment *segment = pq_queue_at(&scan->queue, depth);
    *out = NULL;
    if (depth + 1 < pq_queue_ready(&scan->queue) ||
        (may_plan && segment->group + 1 < segment->part->file->footer->group_count))
        PQ_TRY(pq_queue_peek(&scan->queue, depth + 1, cancel, out, err));
    if (*out && (*out)->part != segment->part)
        *out = NULL;
    return PQ_OK;
}

/* How far `next` lies after `segment`, if it is cheaper to fetch all of that than to make another
 * request; otherwise 0. */
static uint64_t bytes_to_bridge(const pq_scan *scan, const pq_segment *segment,
                                const pq_segment *next)
{
    if (!next || !segment->part->slot_count || !scan->queue.may_fetch_gaps ||
        scan->segments_cut < PQ_LONG_SCAN_GROUPS)
        return 0;
    uint64_t stride = (uint64_t)pq_chunk_info_of(next->chunks[0])->pages.offset -
                      (uint64_t)pq_chunk_info_of(segment->chunks[0])->pages.offset;
    return stride <= PQ_CLOSE_BYTES ? stride : 0;
}

static void ask_for(const pq_bound_part *part, pq_ranges *ranges, bool with_gaps)
{
    if (with_gaps)
        pq_object_prefetch_close(part->file->object, ranges->items, ranges->count);
    else
        pq_bound_part_prefetch(part, ranges);
    ranges->count = 0;
}

/* Pruning further could take long and find nothing, so a filter's lead ends with its plan. */
static pq_status extend_lead(pq_scan *scan, uint64_t wanted, uint64_t limit,
                             const pq_cancel *cancel, pq_error *err)
{
    bool filtered = pq_view_shape_of(scan->queue.view)->predicate_count > 0;
    size_t most = filtered ? pq_queue_ready(&scan->queue) : MOST_SEGMENTS_AHEAD, chunks = 0;
    uint64_t bridged = 0;
    PQ_AUTO_ARRAY pq_ranges ranges = {0};
    bool has_bridge = false;
    scan->lead_bytes = 0;
    for (size_t depth = 0; depth < most && scan->lead_bytes < wanted; depth++) {
        pq_segment *segment, *next;
        PQ_TRY(pq_queue_peek(&scan->queue, depth, cancel, &segment, err));
        if (!segment)
            break;
        const pq_bound_part *part = segment->part;
        pq_row_range rest = {depth ? 0 : scan->row, segment->rows};
        scan->lead_bytes += gather(scan, segment, rest, wanted - scan->lead_bytes, &ranges);

        PQ_TRY(next_in_file(scan, depth, !filtered, cancel, &next, err));
        uint64_t bridge = bytes_to_bridge(scan, segment, next);
        has_bridge = has_bridge || bridge;
        bridged += bridge;
        if (bridge && !filtered) /* `next` takes no request of its own, so it does not count */
            most++;
        chunks += part->slot_count;
        if (chunks > MOST_CHUNKS_AHEAD || bridged >= limit)
            most = depth + 1;

        bool joins_next = bridge || (next && reads_every_column(scan, part));
        if (joins_next && depth + 1 < most && scan->lead_bytes < wanted)
            continue;
        ask_for(part, &ranges, has_bridge);
        has_bridge = false;
    }
    scan->reach_bytes = scan->lead_bytes < wanted ? scan->lead_bytes : UINT64_MAX;
    return PQ_OK;
}

static pq_status stay_ahead(pq_scan *scan, const pq_segment *segment, pq_row_range cut,
                            const pq_cancel *cancel, pq_error *err)
{
    const pq_bound_part *part = segment->part;
    uint64_t matched = part->windows_matched;
    if (matched >= COMMON_AFTER_WINDOWS) {
        bool common = matched * COMMON_IS_ONE_IN >= part->windows_tested;
        scan->lead_bytes = common == scan->matches_are_common ? scan->lead_bytes : 0;
        scan->matches_are_common = common;
    }
    const pq_runtime *runtime = part->file->runtime;
    size_t scans = pq_budget_user_count(runtime->budget);
    uint64_t limit = runtime->fetch_limit_bytes / PQ_MIN(PQ_MAX(scans, 2), MOST_SHARES);
    PQ_AUTO_ARRAY pq_ranges ranges = {0};
    uint64_t bytes = gather(scan, segment, cut, limit, &ranges);
    pq_bound_part_prefetch(part, &ranges);
    scan->cut_bytes += bytes;
    scan->lead_bytes -= PQ_MIN(scan->lead_bytes, bytes);

    uint64_t wanted = PQ_MAX(LEAD_PER_BYTE_CUT * scan->cut_bytes,
                             part->filter_slot_count ? LEAST_FILTER_LEAD_BYTES : 0);
    wanted = PQ_MIN(wanted, PQ_MIN(limit, pq_cancel_bytes_left(cancel)));
    uint64_t full = PQ_MIN(wanted, scan->reach_bytes);
    bool runs_low = scan->lead_bytes <= full - full / (wanted == limit ? 4 : 2);
    return runs_low ? extend_lead(scan, wanted, limit, cancel, err) : PQ_OK;
}

/* Finds the first segment that has rows left, and moves to the first of them. */
static pq_status front(pq_scan *scan, const pq_cancel *cancel, pq_segment **out, pq_error *err)
{
    for (;; pq_queue_pop(&scan->queue), scan->row = 0, scan->segments_cut++) {
        PQ_TRY(pq_queue_peek(&scan->queue, 0, cancel, out, err));
        if (!*out)
            return PQ_OK;
        scan->row = pq_segment_range(*out, (pq_row_range){scan->row, (*out)->rows}).first;
        if (scan->row < (*out)->rows)
            return PQ_OK;
    }
}

/* Two cursors that meet inside a page both need it, so a morsel ends where the largest pages do. */
static uint64_t morsel_end(const pq_segment *segment, uint64_t first, uint64_t rows)
{
    uint64_t last = segment->ranges[segment->range_count - 1].end;
    if (last - first <= rows || last - first - rows <= rows / 4)
        return last;
    if (!segment->heaviest || segment->part->filter_slot_count)
        return first + rows;
    return pq_chunk_page_start(segment->heaviest, first + rows / 2, first + rows);
}

pq_status pq_scan_next(pq_scan *scan, uint64_t rows, const pq_cancel *cancel, pq_morsel *out,
                       pq_error *err)
{
    pq_segment *segment;
    *out = (pq_morsel){.span = {scan->queue.span.end, scan->queue.span.end}};
    PQ_TRY(front(scan, cancel, &segment, err));
    if (!segment)
        return PQ_OK;

    const pq_bound_part *part = segment->part;
    bool reads_nothing = !part->slot_count && !scan->queue.columns;
    pq_row_range cut = {scan->row, 0};
    scan->row = cut.end =
        morsel_end(segment, cut.first, reads_nothing ? segment->rows : PQ_MAX(rows, 1));
    assert(cut.first < cut.end && cut.end <= segment->rows);
    if (part->file->io.round_trips)
        PQ_TRY(stay_ahead(scan, segment, cut, cancel, err));
    out->segment = pq_retain(segment);
    out->span = (pq_span){{part->number, segment->first_row + cut.first},
                          {part->number, segment->first_row + cut.end}};
    return PQ_OK;
}

pq_status pq_scan_estimate(pq_scan *scan, const pq_cancel *cancel, pq_scan_cost *out, pq_error *err)
{
    pq_segment *segment;
    PQ_TRY(front(scan, cancel, &segment, err));
    *out = segment ? segment->cost : (pq_scan_cost){0};
    return PQ_OK;
}
