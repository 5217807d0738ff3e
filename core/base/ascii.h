/* Small operations on text. Letters and white space are ASCII's, in any locale. */
#pragma once

#include "base/buffer.h"

static inline bool pq_bytes_starts(pq_bytes text, const char *prefix)
{
    pq_bytes front;
    return pq_take(&text, strlen(prefix), &front) && pq_bytes_is(front, prefix);
}
