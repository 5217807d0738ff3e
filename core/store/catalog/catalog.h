/* An Iceberg REST catalog as a store: iceberg+http[s]://HOST/PATH.
 *
 * Its directories are namespaces and tables. A path below a table leads to the file of that name in
 * the table's bucket, but no listing has a file, so no walk can join a table's files. */
#pragma once

#include "store/store.h"

bool pq_source_is_catalog(const char *source);

/* The rest is for a store whose pq_io_profile says `is_catalog`. */

/* It makes no request for a path that has been listed or found before. */
PQ_CHECKED pq_status pq_catalog_is_table(pq_store *store, const char *path, const pq_cancel *cancel,
                                         bool *out, pq_error *err);

/* Shared and frozen. It holds no keys. */
typedef struct {
    pq_blob *metadata; /* JSON, as in a metadata file */
    char *location;
    pq_version identity; /* tells it from any other table that has had its name */
    pq_version version;  /* changes with every commit */
} pq_catalog_table;

/* Asks the catalog every time. */
PQ_CHECKED pq_status pq_catalog_load(pq_store *store, const char *path, const pq_cancel *cancel,
                                     pq_catalog_table **out, pq_error *err);

/* A whole bucket, such as s3://lake, as the table of that `identity` at `path` may read it: with
 * the keys that the catalog vends, or else with the user's. It belongs to `store`, and is cheap to
 * keep. */
pq_store *pq_catalog_bucket(pq_store *store, const char *path, pq_version identity,
                            const char *bucket);
