/* The tests of text that no set of values can stand for. */
#pragma once

#include "base/cancel.h"
#include "parquet/type.h"

typedef enum {
    PQ_PATTERN_PART,
    PQ_PATTERN_FOLDED_PART, /* whatever its case or Unicode form */
    PQ_PATTERN_SEARCH,      /* as that, and in JSON also a part of what any string stands for */
    PQ_PATTERN_END,
    PQ_PATTERN_REGEX,
} pq_pattern_kind;

typedef struct pq_pattern pq_pattern; /* shared and frozen */

/* `text` has PQ_SLACK after it. PQ_INVALID says what is wrong with a regular expression, and where.
 */
PQ_CHECKED pq_status pq_pattern_new(pq_pattern_kind kind, pq_bytes text, pq_pattern **out,
                                    pq_error *err);

/* False if it needs a character that no value of this type is written with. */
bool pq_pattern_may_match(const pq_pattern *pattern, const pq_type *type);

/* One thread's scratch, for any patterns. */
typedef struct pq_pattern_scratch pq_pattern_scratch;

PQ_FRESH pq_pattern_scratch *pq_pattern_scratch_new(void);
void pq_pattern_scratch_free(pq_pattern_scratch *scratch);

/* Sets a verdict for the text of each value of a type. Each has PQ_SLACK after it. PQ_LIMIT if a
 * regular expression backtracks too much on one of them. */
PQ_CHECKED pq_status pq_pattern_judge(const pq_pattern *pattern, pq_pattern_scratch *scratch,
                                      const pq_type *type, const pq_bytes *texts, size_t count,
                                      const pq_cancel *cancel, uint8_t *verdicts, pq_error *err);
