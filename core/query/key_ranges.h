/* Testing values of 4 or 8 bytes against a set. Each is compared as an unsigned key: its rank minus
 * the lowest possible rank. */
#pragma once

#include "base/array.h"
#include "query/set.h"

typedef struct {
    uint64_t least, most;
} pq_key_range;

typedef PQ_ARRAY(pq_key_range) pq_key_ranges;

bool pq_type_has_keys(const pq_type *type);
pq_key_ranges pq_key_ranges_of(const pq_type *type, pq_set values);

/* Gives 1 for each value that is in a range, and 0 for any other. The first is the quickest on this
 * processor, and the second is for any. */
typedef void pq_key_judge(const pq_key_ranges *ranges, const pq_type *type, const uint8_t *values,
                          size_t count, uint8_t *verdicts);
pq_key_judge pq_key_ranges_judge, pq_key_ranges_judge_plain;
