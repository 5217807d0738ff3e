/* Reading all of a small file. One of over `most_bytes` gives PQ_LIMIT. */
#pragma once

#include "store/store.h"

/* `stat` is the file's, or NULL to ask for it. */
PQ_CHECKED pq_status pq_store_read_whole(pq_store *store, const char *path, const pq_stat *stat,
                                         uint64_t most_bytes, const pq_cancel *cancel,
                                         pq_blob **out, pq_error *err);

/* Reads the file in the same folder as `path`, whose name is that file's between `before` and
 * `after`. If `path` is the root, this opens the folder as a store of its own. */
PQ_CHECKED pq_status pq_store_read_beside(pq_store *store, const char *path, const char *before,
                                          const char *after, uint64_t most_bytes,
                                          const pq_cancel *cancel, pq_blob **out, pq_error *err);
