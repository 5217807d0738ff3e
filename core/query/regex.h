/* Regular expressions, by PCRE2, with a limit on the work that one text may take. */
#pragma once

#include "base/bytes.h"
#include "base/cancel.h"

typedef struct pq_regex pq_regex; /* shared and frozen */

/* PQ_INVALID says what is wrong with the text, and where. */
PQ_CHECKED pq_status pq_regex_new(pq_bytes text, pq_regex **out, pq_error *err);

/* One thread's scratch, for any expressions. */
typedef struct pq_regex_scratch pq_regex_scratch;

PQ_CHECKED pq_status pq_regex_scratch_new(pq_regex_scratch **out, pq_error *err);
void pq_regex_scratch_free(pq_regex_scratch *scratch); /* accepts NULL */

/* Sets a verdict for each text, which has PQ_SLACK after it: whether a match lies anywhere in it.
 * PQ_LIMIT if one of them takes too much backtracking. */
PQ_CHECKED pq_status pq_regex_judge(const pq_regex *regex, pq_regex_scratch *scratch,
                                    const pq_bytes *texts, size_t count, const pq_cancel *cancel,
                                    uint8_t *verdicts, pq_error *err);
