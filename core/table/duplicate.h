/* Files that may be copies. Such a file has the name of another in its directory, the original,
 * with a suffix: x.parquet.1 or x.parquet.gz beside x.parquet. A dataset must neither double its
 * rows nor lose them. */
#pragma once

#include "table/datafile.h"

typedef enum {
    PQ_NOT_A_COPY,
    PQ_PACKED_COPY, /* what gzip -k leaves, or the archive that the original came out of */
    PQ_MAY_BE_COPY, /* Parquet that is not named as such: a second download, or a second shard */
} pq_duplicate_kind;

/* The entry of `listing` that `name` may be a copy of, or NULL. It may hold data, and `name` is its
 * name with a suffix that starts at or after the first dot. */
const pq_entry *pq_duplicate_find_original(const pq_listing *listing, const char *name);

/* Whether the file at `path`, which holds `contents`, is a copy of `original`. */
PQ_CHECKED pq_status pq_duplicate_judge(pq_runtime *runtime, pq_store *store, const char *path,
                                        const pq_contents *contents, const char *original,
                                        const pq_cancel *cancel, pq_duplicate_kind *out,
                                        pq_error *err);
