/* Judging the values of one leaf by a criterion. For one thread at a time, and this directory. */
#pragma once

#include "query/filter_private.h"
#include "text/workspace.h"

/* What the judges of one thread share. It must stay where it is. */
typedef struct {
    pq_workspace work;
    pq_pattern_scratch *patterns;
    pq_buffer widened, verdicts, text_verdicts;
    PQ_ARRAY(pq_bytes) texts;
} pq_judge_scratch;

void pq_judge_scratch_init(pq_judge_scratch *scratch, bool binary_hex);
void pq_judge_scratch_free(pq_judge_scratch *scratch);

/* It keeps the verdicts on a dictionary's entries. It borrows its arguments. */
typedef struct pq_judge pq_judge;

PQ_FRESH pq_judge *pq_judge_new(const pq_criterion *criterion, pq_judge_scratch *scratch);
void pq_judge_free(pq_judge *judge);

/* Gives a verdict, 0 or 1, on each of the vector's values. They have PQ_SLACK after them, and are
 * good until the scratch is used again. */
PQ_CHECKED pq_status pq_judge_run(pq_judge *judge, const pq_vector *vector, const pq_cancel *cancel,
                                  const uint8_t **out, pq_error *err);
