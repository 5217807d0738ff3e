/* Finding a run of bytes in another. */
#pragma once

#include "base/bytes.h"

/* Where `needle` first is in `text`, or NULL. The needle is not empty, and the text has PQ_SLACK
 * after it. */
typedef const uint8_t *pq_substring_find(pq_bytes text, pq_bytes needle);

pq_substring_find pq_substring_find_plain;
pq_substring_find *pq_substring_best(void); /* for this processor */

/* Sets a verdict for each text: whether it holds the needle, which may be empty. Texts that lie end
 * to end, as those of a page do, are searched in one pass. Each has PQ_SLACK after it. */
void pq_substring_judge(pq_substring_find *find, pq_bytes needle, const pq_bytes *texts,
                        size_t count, uint8_t *verdicts);
