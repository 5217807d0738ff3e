#include "store/fetch/block.h"

#include <assert.h>

/* A gap is fetched with its neighbours if it costs no more than a request's own headers, or adds
 * little to them. With more ranges than connections, round trips matter more than bytes. */
enum { FREE_GAP_BYTES = 1024, GAP_SHARE = 32, MANY_RANGES = 128, CROWDED_GAP_BYTES = 16 * 1024 };

/* A file in the disk cache takes at least 4 KiB. So a read of a few bytes, such as one lookup in a
 * bloom filter, is widened to that alignment, which serves other lookups too. */
enum { FEW_BYTES = 64, ALIGNMENT_BYTES = 4096 };

static void free_block(pq_fetch_block *block)
{
    pq_release(block->bytes);
    free(block->failure);
    free(block);
}

void pq_fetch_map_free(pq_fetch_map *map)
{
    for (size_t i = 0; i < map->count; i++)
        free_block(map->items[i]);
    pq_array_free(map);
}

size_t pq_fetch_map_find(const pq_fetch_map *map, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = map->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (map->items[middle]->offset + map->items[middle]->size <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static pq_fetch_block *insert(pq_fetch_map *map, size_t index, uint64_t offset, uint64_t size)
{
    assert(size > 0);
    assert(index == 0 || map->items[index - 1]->offset + map->items[index - 1]->size <= offset);
    assert(index == map->count || offset + size <= map->items[index]->offset);
    pq_array_extend(map, 1);
    memmove(map->items + index + 1, map->items + index,
            (map->count - 1 - index) * sizeof *map->items);
    pq_fetch_block *block = map->items[index] = pq_alloc(1, sizeof *block);
    block->offset = offset;
    block->size = size;
    return block;
}

static int by_offset_longest_first(const void *left, const void *right)
{
    const pq_piece *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->size < b->size) - (a->size > b->size);
}

void pq_fetch_map_restore(pq_fetch_map *map, pq_piece *pieces, size_t count, uint64_t file_size)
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

static void cover_run(pq_fetch_map *map, uint64_t offset, uint64_t end, uint64_t block_bytes)
{
    /* The first block of a long run is short, so that its reader can start. */
    uint64_t usual = end - offset > block_bytes ? block_bytes / 4 : block_bytes;
    for (size_t i = pq_fetch_map_find(map, offset); offset < end; i++, usual = block_bytes) {
        uint64_t hole_end = i < map->count ? PQ_MIN(map->items[i]->offset, end) : end;
        if (offset < hole_end) {
            uint64_t hole = hole_end - offset;
            insert(map, i, offset, hole <= usual + usual / 4 ? hole : usual);
        }
        offset = map->items[i]->offset + map->items[i]->size;
    }
}

static pq_piece widen(pq_range range, uint64_t file_size)
{
    uint64_t end = range.offset + range.size;
    if (range.size > FEW_BYTES || end > file_size)
        return (pq_piece){range.offset, range.size};
    uint64_t start = range.offset / ALIGNMENT_BYTES * ALIGNMENT_BYTES;
    end = PQ_MIN((end + ALIGNMENT_BYTES - 1) / ALIGNMENT_BYTES * ALIGNMENT_BYTES, file_size);
    return (pq_piece){start, end - start};
}

/* The gaps around such a range would save no request. */
static bool is_in_one_block(const pq_fetch_map *map, pq_range range)
{
    size_t i = pq_fetch_map_find(map, range.offset);
    return i < map->count && pq_fetch_block_clip(map->items[i], range).size == range.size;
}

void pq_fetch_map_cover(pq_fetch_map *map, const pq_range *ranges, size_t count, uint64_t gap_bytes,
                        uint64_t block_bytes, uint64_t file_size)
{
    PQ_AUTO_FREE pq_piece *sorted = pq_alloc(count, sizeof *sorted);
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (ranges[i].size && !(gap_bytes && is_in_one_block(map, ranges[i])))
            sorted[used++] = widen(ranges[i], file_size);
    qsort(sorted, used, sizeof *sorted, by_offset_longest_first);

    uint64_t free_gap = PQ_MAX(gap_bytes, used > MANY_RANGES ? CROWDED_GAP_BYTES : FREE_GAP_BYTES);
    for (size_t i = 0; i < used;) {
        uint64_t start = sorted[i].offset, end = start + sorted[i].size;
        while (++i < used && sorted[i].offset <= end + PQ_MAX(free_gap, sorted[i].size / GAP_SHARE))
            end = PQ_MAX(end, sorted[i].offset + sorted[i].size);
        cover_run(map, start, end, block_bytes);
    }
}

void pq_fetch_map_prune(pq_fetch_map *map)
{
    size_t kept = 0;
    for (size_t i = 0; i < map->count; i++) {
        pq_fetch_block *block = map->items[i];
        if (block->state != PQ_FETCH_IDLE || block->list || block->readers || block->stored.size)
            map->items[kept++] = block;
        else
            free_block(block);
    }
    map->count = kept;
}

pq_range pq_fetch_block_clip(const pq_fetch_block *block, pq_range range)
{
    uint64_t start = PQ_MAX(range.offset, block->offset);
    uint64_t end = PQ_MIN(range.offset + range.size, block->offset + block->size);
    return (pq_range){start, end > start ? end - start : 0,
                      range.into ? range.into + (start - range.offset) : NULL};
}
