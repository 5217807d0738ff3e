/* What follows group/, parsed, and one run of it. For the files of groups.
 *
 * The scan adds rows up into records, whose key is the group's. The merge adds up each group's
 * records, and a second sort puts the groups in order of their counts. */
#pragma once

#include "sort/exact_sum.h"
#include "sort/results_private.h"

typedef enum { PQ_SUM, PQ_MEAN, PQ_MIN_OF, PQ_MAX_OF, PQ_DISTINCT } pq_aggregate_kind;

static inline bool pq_aggregate_is_bound(pq_aggregate_kind kind)
{
    return kind == PQ_MIN_OF || kind == PQ_MAX_OF;
}

typedef struct {
    pq_aggregate_kind kind;
    size_t field; /* among the stage's */
} pq_aggregate;

/* The keys are the first of the stage's fields. The result has them, the count, and then the
 * aggregates. */
typedef struct {
    pq_own_stage own;
    size_t key_count;
    const pq_aggregate *aggregates;
    size_t aggregate_count;
} pq_grouping;

/* The value of a group's record is its count, and then a state for each aggregate but `distinct`:
 * one of these for a mean, and only its sum for a sum. */
typedef struct __attribute__((packed, may_alias)) {
    pq_partial_sum sum;
    uint64_t values;
} pq_mean_state;

/* The state of a bound: the prefix of the best key so far, inverted, so that 0 stands for none. */
typedef struct __attribute__((packed, may_alias)) {
    pq_key_prefix merit;
} pq_bound_state;

/* `distinct`, and a bound whose keys may not fit in that, are listed: each value that may matter
 * has a record of its own, which sorts after the group's. Its key is the group's, the aggregate's
 * number and the value's. Its value is the size of the group's key. */
typedef uint32_t pq_listed_value;

typedef struct {
    pq_aggregate_kind kind;
    pq_key_codec codec; /* of its input. That of a maximum falls, so the least key is the best */
    size_t offset;      /* of its state */
    bool is_listed;
} pq_aggregate_plan;

typedef struct {
    const pq_grouping *grouping;
    pq_out_schema input;
    pq_key_codec *keys;
    pq_aggregate_plan *aggregates;
    size_t state_bytes; /* with the count */
} pq_group_plan;

/* group_scan.c. `view` is resolved, and has the stage's fields. */
PQ_CHECKED pq_status pq_groups_scan(const pq_group_plan *plan, const pq_view *view,
                                    bool *parts_read, const pq_cancel *cancel, pq_sorter **out,
                                    pq_error *err);

/* group_merge.c: the first `rows` groups. It releases `records` as soon as it can. `result` is the
 * schema of the stage's table. */
PQ_CHECKED pq_status pq_groups_write(const pq_group_plan *plan, pq_sorter *records, uint64_t rows,
                                     const pq_out_schema *result, const pq_cancel *cancel,
                                     pq_file **out, pq_error *err);

/* group_table.c: the result's columns. */
PQ_CHECKED pq_status pq_group_table_new(const pq_grouping *grouping, const pq_view *view,
                                        pq_table **out, pq_error *err);

const char *pq_aggregate_word(pq_aggregate_kind kind);
