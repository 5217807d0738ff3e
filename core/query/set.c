#include "query/set.h"

pq_point pq_point_of(const pq_type *type, pq_bytes value)
{
    if (pq_type_has_rank(type))
        return pq_point_at_rank(pq_value_rank(type, value));
    return (pq_point){.kind = type->kind == PQ_KIND_DECIMAL ? PQ_AT_DECIMAL : PQ_AT_BYTES,
                      .bytes = value};
}

int pq_point_compare(const pq_point *a, const pq_point *b)
{
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->kind == PQ_AT_BYTES)
        return pq_bytes_compare(a->bytes, b->bytes);
    if (a->kind == PQ_AT_DECIMAL)
        return pq_decimal_compare(a->bytes, b->bytes);
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static bool before(const pq_point *a, const pq_point *b)
{
    return pq_point_compare(a, b) < 0;
}

bool pq_interval_is_one_string(const pq_interval *interval)
{
    pq_bytes first = interval->first.bytes, end = interval->end.bytes;
    return interval->first.kind == PQ_AT_BYTES && interval->end.kind == PQ_AT_BYTES &&
           end.size == first.size + 1 && end.data[first.size] == 0 &&
           pq_bytes_equal(first, (pq_bytes){end.data, first.size});
}

bool pq_interval_clamp(const pq_interval *interval, pq_rank_range *range)
{
    pq_point least = pq_point_at_rank(range->least), most = pq_point_at_rank(range->most);
    if (before(&most, &interval->first) || !before(&least, &interval->end))
        return false;
    if (before(&least, &interval->first))
        range->least = interval->first.rank;
    if (!before(&most, &interval->end))
        range->most = interval->end.rank - 1;
    return true;
}

pq_set pq_set_everything(void)
{
    static const pq_interval all = {{.kind = PQ_AT_BOTTOM}, {.kind = PQ_AT_TOP}};
    return (pq_set){1, &all};
}

bool pq_set_is_everything(pq_set set)
{
    return set.count == 1 && set.intervals->first.kind == PQ_AT_BOTTOM &&
           set.intervals->end.kind == PQ_AT_TOP;
}

static int by_first(const void *a, const void *b)
{
    return pq_point_compare(&((const pq_interval *)a)->first, &((const pq_interval *)b)->first);
}

pq_set pq_set_of(const pq_interval *intervals, size_t count, pq_arena *arena)
{
    pq_interval *sorted = pq_arena_alloc(arena, count, sizeof *sorted);
    size_t filled = 0, kept = 0;
    for (size_t i = 0; i < count; i++)
        if (before(&intervals[i].first, &intervals[i].end))
            sorted[filled++] = intervals[i];
    qsort(sorted, filled, sizeof *sorted, by_first);

    for (size_t i = 0; i < filled; i++) {
        if (!kept || before(&sorted[kept - 1].end, &sorted[i].first))
            sorted[kept++] = sorted[i];
        else if (before(&sorted[kept - 1].end, &sorted[i].end))
            sorted[kept - 1].end = sorted[i].end;
    }
    return (pq_set){kept, sorted};
}

pq_set pq_set_complement(pq_set set, pq_arena *arena)
{
    PQ_AUTO_FREE pq_interval *gaps = pq_alloc(set.count + 1, sizeof *gaps);
    for (size_t i = 0; i <= set.count; i++)
        gaps[i] = (pq_interval){i ? set.intervals[i - 1].end : PQ_BOTTOM,
                                i < set.count ? set.intervals[i].first : PQ_TOP};
    return pq_set_of(gaps, set.count + 1, arena);
}

pq_set pq_set_intersect(pq_set a, pq_set b, pq_arena *arena)
{
    pq_interval *both = pq_arena_alloc(arena, a.count + b.count, sizeof *both);
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a.count && j < b.count;) {
        const pq_interval *x = &a.intervals[i], *y = &b.intervals[j];
        pq_interval common;
        common.first = before(&x->first, &y->first) ? y->first : x->first;
        common.end = before(&x->end, &y->end) ? a.intervals[i++].end : b.intervals[j++].end;
        if (before(&common.first, &common.end))
            both[count++] = common;
    }
    return (pq_set){count, both};
}

/* The first interval that ends after `value`, or NULL. */
static const pq_interval *find(pq_set set, const pq_point *value)
{
    size_t low = 0;
    for (size_t high = set.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (before(value, &set.intervals[middle].end))
            high = middle;
        else
            low = middle + 1;
    }
    return low < set.count ? &set.intervals[low] : NULL;
}

bool pq_set_meets(pq_set set, const pq_point *min, const pq_point *max)
{
    const pq_interval *interval = find(set, min);
    return interval && !before(max, &interval->first);
}

bool pq_set_covers(pq_set set, const pq_point *min, const pq_point *max)
{
    const pq_interval *interval = find(set, max);
    return interval && !before(min, &interval->first);
}
