/* Small operations on text that several layers need. They know only ASCII. */
#pragma once

#include "base/buffer.h"

static inline bool pq_bytes_starts(pq_bytes text, const char *prefix)
{
    pq_bytes front;
    return pq_take(&text, strlen(prefix), &front) && pq_bytes_is(front, prefix);
}

bool pq_bytes_is_any_case(pq_bytes text, const char *word);

/* Without the spaces, tabs, line ends and form feeds at either end. */
pq_bytes pq_bytes_trim(pq_bytes text);

/* Adds `text` to `out` with each %XX decoded once. A % that starts no escape stays, and so does a
 * plus. `out` then has data and slack even if it is empty. */
void pq_bytes_percent_decode(pq_bytes text, pq_buffer *out);
