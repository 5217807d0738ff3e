/* Files to try after a 403, to learn its cause. A server gives a 403 both for one private file and
 * for credentials that have lapsed. Only in the first case can other files still be read.
 *
 * A canary has the same extension as the file that was denied, because a README may be public where
 * the data is not. If the denied file is not data, such as a LICENSE, a data file will do too. Safe
 * for any thread. */
#pragma once

#include "base/buffer.h"

typedef struct pq_canaries pq_canaries;

PQ_FRESH pq_canaries *pq_canaries_new(void);
void pq_canaries_free(pq_canaries *canaries);

void pq_canaries_add_listed(pq_canaries *canaries, const char *path);
void pq_canaries_add_readable(pq_canaries *canaries, const char *path);

/* Adds to `paths` a few files other than `denied`, each ended by a NUL: the one that was read last,
 * then a sample of those that were listed. */
void pq_canaries_choose(pq_canaries *canaries, const char *denied, pq_buffer *paths);
