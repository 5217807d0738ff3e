/* "Did you mean": the name that is the fewest edits from what was typed.
 *
 *     pq_nearest nearest = {.typed = word};
 *     for (...)
 *         pq_nearest_offer(&nearest, name);
 *     if (nearest.name) ...
 */
#pragma once

#include "base/bytes.h"

typedef struct {
    pq_bytes typed;
    const char *name; /* borrowed: the first of the nearest so far, or NULL if none is near */
    size_t edits;
} pq_nearest;

/* Case is ignored, and swapping two neighbours is one edit. A name is near if the edits are at most
 * half of the longer word, or if it starts with what was typed. Gives true if it is now `name`. */
bool pq_nearest_offer(pq_nearest *nearest, const char *name);
