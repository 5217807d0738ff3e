/* Files that can tell whom a 403 is about. A server gives the same one for a file that is private
 * and for credentials that have lapsed; only in the first case can other files still be read.
 *
 * A witness has the same extension as the file that was denied, because a README may be public
 * where the data is not. For a stray file, such as a LICENSE, a data file will do too. Safe for any
 * thread. */
#pragma once

#include "base/buffer.h"

typedef struct pq_witnesses pq_witnesses;

PQ_FRESH pq_witnesses *pq_witnesses_new(void);
void pq_witnesses_free(pq_witnesses *witnesses);

void pq_witnesses_add_listed(pq_witnesses *witnesses, const char *path);
void pq_witnesses_add_readable(pq_witnesses *witnesses, const char *path);

/* Adds to `paths` a few files other than `denied`, each ended by a NUL: the one that was read last,
 * then a sample of those that were listed. */
void pq_witnesses_call(pq_witnesses *witnesses, const char *denied, pq_buffer *paths);
