/* The limit on what a remote source is made to send, only so that a file's size is known, or for a
 * profile, a sort or a group. */
#pragma once

#include "tree/node.h"

/* Fails with PQ_TOO_BIG if reading `view`, which is of the place's table, would fetch more. */
PQ_CHECKED pq_status pq_max_measure_check(const pq_place *place, const pq_view *view,
                                          const pq_cancel *cancel, pq_error *err);

/* The same for a profile of the place's view, whoever asks for it. */
PQ_CHECKED pq_status pq_max_measure_check_profile(const pq_place *place, const pq_cancel *cancel,
                                                  pq_error *err);

/* The same for a scan by a sort or a group: a tree's `admit`, as in sort/results.h. */
PQ_CHECKED pq_status pq_max_measure_admit(void *tree, const pq_view *view, uint64_t *bytes,
                                          const pq_cancel *cancel, pq_error *err);

/* For work whose cost cannot be foreseen, such as finding a filter's first match: a token that
 * stops it once it has read that much, and that counts in `bytes_left`. Pass the work's status
 * through the verdict, which turns such a stop into PQ_TOO_BIG. */
pq_cancel pq_max_measure_token(const pq_place *place, const pq_cancel *parent,
                               _Atomic int64_t *bytes_left);
PQ_CHECKED pq_status pq_max_measure_verdict(const pq_place *place, const pq_cancel *token,
                                            pq_status status, pq_error *err);
