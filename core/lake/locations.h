/* Where a table lies, and where the paths in its log lead. A log may name any file or host, so a
 * path outside the table is followed only under -o external_paths. */
#pragma once

#include "store/catalog/catalog.h"

/* The stores of one mount's tables: its own, and those that external paths have led to. It is safe
 * for any thread, and outlives every log and snapshot. */
typedef struct pq_lake pq_lake;

/* Borrows `store`, and copies `options`, with which it opens the others. */
PQ_FRESH pq_lake *pq_lake_new(pq_runtime *runtime, pq_store *store, const pq_store_options *options,
                              bool external_paths);
void pq_lake_free(pq_lake *lake); /* accepts NULL */

/* Whoever keeps one copies its strings. */
typedef struct {
    pq_runtime *runtime;
    pq_lake *lake;
    pq_store *store;
    const char *path;          /* of the folder that holds _delta_log/ or metadata/ */
    const char *metadata_file; /* NULL, or the path in the store of the one that SOURCE names */

    /* NULL, or for a table of a catalog: its path in that, and where the catalog says it lies. */
    const char *catalog_path, *location;
    pq_version identity; /* likewise: see pq_catalog_table */
} pq_table_site;

/* The site of the files of a `table` that a catalog has loaded. `entry` is its place in the
 * catalog's store. Anything but a bucket needs -o external_paths. The strings are in `arena`. */
PQ_CHECKED pq_status pq_site_at_location(const pq_table_site *entry, const pq_catalog_table *table,
                                         pq_arena *arena, pq_table_site *out, pq_error *err);

typedef struct {
    pq_store *store;
    const char *path;    /* in that store */
    const char *name;    /* below the table's folder, or else the whole of it; one for each file */
    const char *refusal; /* NULL, or a whole message on why it is not followed; then no store */
} pq_location;

/* Finds what a path in the log means, however it is spelled: relative to the table, beneath one of
 * `origins`, or beneath where the table really lies. Those are the places that the log gives the
 * table's folder, ending with NULL; or NULL. `text` is literal: the caller has decoded any escapes.
 * It makes no request. The strings are in `arena`, and share their bytes where they can. */
pq_location pq_locate(const pq_table_site *site, const char *const *origins, pq_bytes text,
                      pq_arena *arena);

/* Takes the `name` of a location. */
bool pq_location_is_outside(const char *name);

/* Whether the site's folder really lies somewhere inside `place`, and is not that itself. */
bool pq_site_lies_inside(const pq_table_site *site, const char *place);

/* Reads a whole file of the log, whose `stat` may be NULL. PQ_LIMIT if it is over `most_bytes`,
 * PQ_NOT_FOUND if it is missing, and PQ_UNSUPPORTED for a refusal. */
PQ_CHECKED pq_status pq_location_read(const pq_location *location, const pq_stat *stat,
                                      uint64_t most_bytes, const pq_cancel *cancel, pq_blob **out,
                                      pq_error *err);
