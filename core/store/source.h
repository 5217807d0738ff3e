/* SOURCE as text. Private to core/store. */
#pragma once

#include "store/store.h"

/* The URL in SOURCE, without the white space that pasting adds, to free; NULL if it is a path. */
char *pq_source_url(const char *source);

/* The path that a SOURCE which is not remote names. */
PQ_FRESH char *pq_source_local_path(const char *source);

/* Whether it is a URL whose path has no escapes, and no query after it. */
bool pq_source_has_bare_paths(const char *source);

/* Cuts SOURCE before its first component with a wildcard, and gives the directory in front of that,
 * as a SOURCE to free. NULL if there is no such component. The first `literal_bytes` hold none. */
char *pq_source_split_glob(const char *source, size_t literal_bytes, pq_source_glob *out);
void pq_source_glob_free(pq_source_glob *glob);
