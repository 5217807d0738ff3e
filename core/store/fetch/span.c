#include "store/fetch/span.h"

/* A gap is fetched with its neighbours if it costs no more than a request's own headers, or adds
 * little to them. With more ranges than connections, round trips matter more than bytes. */
enum { FREE_GAP_BYTES = 1024, GAP_SHARE = 32, MANY_RANGES = 128, CROWDED_GAP_BYTES = 16 * 1024 };

/* A span takes at least a block of the disk cache. So a few bytes, such as one lookup's part of a
 * bloom filter, are fetched with the rest of their block, which serves other lookups too. */
enum { FEW_BYTES = 64, BLOCK_BYTES = 4096 };

static void free_span(pq_span *span)
{
    pq_release(span->bytes);
    free(span->failure);
    free(span);
}

void pq_span_map_free(pq_span_map *map)
{
    for (size_t i = 0; i < map->count; i++)
        free_span(map->spans[i]);
    free(map->spans);
    *map = (pq_span_map){0};
}

size_t pq_span_map_find(const pq_span_map *map, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = map->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (map->spans[middle]->offset + map->spans[middle]->size <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static pq_span *insert(pq_span_map *map, size_t index, uint64_t offset, uint64_t size)
{
    if (map->count == map->capacity) {
        map->capacity = 2 * map->capacity + 4;
        map->spans = pq_realloc(map->spans, map->capacity, sizeof(pq_span *));
    }
    memmove(map->spans + index + 1, map->spans + index, (map->count++ - index) * sizeof(pq_span *));
    pq_span *span = map->spans[index] = pq_alloc(1, sizeof *span);
    span->offset = offset;
    span->size = size;
    return span;
}

static int by_offset_longest_first(const void *left, const void *right)
{
    const pq_piece *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->size < b->size) - (a->size > b->size);
}

void pq_span_map_restore(pq_span_map *map, pq_piece *pieces, size_t count, uint64_t file_size)
{
    if (count)
        qsort(pieces, count, sizeof *pieces, by_offset_longest_first);
    uint64_t covered = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t start = PQ_MAX(pieces[i].offset, covered), end = pieces[i].offset + pieces[i].size;
        if (start >= end || end > file_size)
            continue;
        insert(map, map->count, start, end - start)->stored = pieces[i];
        covered = end;
    }
}

static void cover_run(pq_span_map *map, uint64_t offset, uint64_t end, uint64_t span_bytes)
{
    /* The first span of a long run is short, so that its reader can start. */
    uint64_t usual = end - offset > span_bytes ? span_bytes / 4 : span_bytes;
    for (size_t i = pq_span_map_find(map, offset); offset < end; i++, usual = span_bytes) {
        uint64_t hole_end = i < map->count ? PQ_MIN(map->spans[i]->offset, end) : end;
        if (offset < hole_end) {
            uint64_t hole = hole_end - offset;
            insert(map, i, offset, hole <= usual + usual / 4 ? hole : usual);
        }
        offset = map->spans[i]->offset + map->spans[i]->size;
    }
}

static pq_piece widen(pq_range range, uint64_t file_size)
{
    uint64_t end = range.offset + range.size;
    if (range.size > FEW_BYTES || end > file_size)
        return (pq_piece){range.offset, range.size};
    uint64_t start = range.offset / BLOCK_BYTES * BLOCK_BYTES;
    end = PQ_MIN((end + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES, file_size);
    return (pq_piece){start, end - start};
}

void pq_span_map_cover(pq_span_map *map, const pq_range *ranges, size_t count, uint64_t span_bytes,
                       uint64_t file_size)
{
    PQ_AUTO_FREE pq_piece *sorted = pq_alloc(count, sizeof *sorted);
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (ranges[i].size)
            sorted[used++] = widen(ranges[i], file_size);
    qsort(sorted, used, sizeof *sorted, by_offset_longest_first);

    uint64_t free_gap = used > MANY_RANGES ? CROWDED_GAP_BYTES : FREE_GAP_BYTES;
    for (size_t i = 0; i < used;) {
        uint64_t start = sorted[i].offset, end = start + sorted[i].size;
        while (++i < used && sorted[i].offset <= end + PQ_MAX(free_gap, sorted[i].size / GAP_SHARE))
            end = PQ_MAX(end, sorted[i].offset + sorted[i].size);
        cover_run(map, start, end, span_bytes);
    }
}

void pq_span_map_prune(pq_span_map *map)
{
    size_t kept = 0;
    for (size_t i = 0; i < map->count; i++) {
        pq_span *span = map->spans[i];
        if (span->state != PQ_SPAN_IDLE || span->list || span->readers || span->stored.size)
            map->spans[kept++] = span;
        else
            free_span(span);
    }
    map->count = kept;
}

pq_range pq_span_clip(const pq_span *span, pq_range range)
{
    uint64_t start = PQ_MAX(range.offset, span->offset);
    uint64_t end = PQ_MIN(range.offset + range.size, span->offset + span->size);
    return (pq_range){start, end > start ? end - start : 0,
                      range.into ? range.into + (start - range.offset) : NULL};
}
