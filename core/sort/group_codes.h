/* Finding the records of rows' groups with no key made. Where every key is a boolean or an entry of
 * a small dictionary, a row's code numbers its combination of them. */
#pragma once

#include "sort/grouping.h"

enum { PQ_MOST_CODES = 1 << 16 };

/* A zeroed one is ready. For one worker. */
typedef struct {
    PQ_ARRAY(uint32_t) of_row;  /* empty if the batch has no codes */
    size_t count;               /* that there can be */
    PQ_ARRAY(uint8_t *) states; /* for each code; NULL for one that has not been met */
    pq_references dictionaries; /* that those are good for, */
    uint64_t epoch;             /* in this epoch of the lane */
} pq_group_codes;

/* Gives each row the value of its group's record. If it cannot, the caller finds them by their
 * keys, and tells the second function. */
bool pq_group_codes_find(pq_group_codes *codes, const pq_group_plan *plan,
                         const pq_fold_batch *batch, uint8_t **states);
void pq_group_codes_note(pq_group_codes *codes, const pq_lane *lane, uint8_t *const *states);

void pq_group_codes_free(pq_group_codes *codes);
