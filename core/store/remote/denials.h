/* The files that could not be read, though others could. A dataset remembers such a file, and no
 * version changes when permission is granted or an archive restored; so they are asked about again.
 * Safe for any thread. */
#pragma once

#include "base/pool.h"

typedef struct pq_denials pq_denials;

PQ_FRESH pq_denials *pq_denials_new(void);
void pq_denials_free(pq_denials *denials);

void pq_denials_add(pq_denials *denials, const char *path);

typedef bool pq_denial_check(void *context, const char *path); /* true if it is still denied */

/* Checks those beneath `directory` on `pool`, and gives how many of them have ever been lifted. */
uint64_t pq_denials_review(pq_denials *denials, const char *directory, pq_pool *pool,
                           pq_denial_check *check, void *context);
