/* Sets of values, as intervals.
 *
 * Every test of where/ comes down to one of these, and the row filter and pruning ask the same
 * set, so they cannot disagree. Each value has a next one (the next rank, or the same bytes and a
 * zero), so half-open intervals are all that is needed. A set is frozen, and lives in an arena. */
#pragma once

#include "base/arena.h"
#include "query/order.h"

/* The place just before a value. The points of one set are of one kind, or at the two ends. */
typedef struct {
    enum { PQ_AT_BOTTOM, PQ_AT_RANK, PQ_AT_DECIMAL, PQ_AT_BYTES, PQ_AT_TOP } kind;
    pq_rank rank;
    pq_bytes bytes;
} pq_point;

#define PQ_BOTTOM ((pq_point){.kind = PQ_AT_BOTTOM})
#define PQ_TOP ((pq_point){.kind = PQ_AT_TOP})

typedef struct {
    pq_point first, end;
} pq_interval;

typedef struct {
    size_t count;
    const pq_interval *intervals; /* rising, apart, and none empty */
} pq_set;

static inline pq_point pq_point_at_rank(pq_rank rank)
{
    return (pq_point){.kind = PQ_AT_RANK, .rank = rank};
}

static inline pq_point pq_point_at_bytes(pq_bytes bytes)
{
    return (pq_point){.kind = PQ_AT_BYTES, .bytes = bytes};
}

pq_point pq_point_of(const pq_type *type, pq_bytes value); /* borrows it */
int pq_point_compare(const pq_point *a, const pq_point *b);

/* Whether an interval holds exactly one run of bytes, which is then its first point's. */
bool pq_interval_is_one_string(const pq_interval *interval);

pq_set pq_set_everything(void);
bool pq_set_is_everything(pq_set set);

/* The intervals may be empty, overlap, and come in any order. */
pq_set pq_set_of(const pq_interval *intervals, size_t count, pq_arena *arena);
pq_set pq_set_complement(pq_set set, pq_arena *arena);
pq_set pq_set_intersect(pq_set a, pq_set b, pq_arena *arena);

/* Whether it holds any value, or every value, from `min` to `max`, both included. */
bool pq_set_meets(pq_set set, const pq_point *min, const pq_point *max);
bool pq_set_covers(pq_set set, const pq_point *min, const pq_point *max);

static inline bool pq_set_holds(pq_set set, pq_point value)
{
    return pq_set_meets(set, &value, &value);
}

typedef struct {
    pq_rank least, most;
} pq_rank_range;

/* Narrows `range` to the ranks of an interval. False if none is left. */
bool pq_interval_clamp(const pq_interval *interval, pq_rank_range *range);
