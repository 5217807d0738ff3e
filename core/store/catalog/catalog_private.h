/* What the parts of a catalog's store share. A `path` here is from the top of the catalog. */
#pragma once

#include <inttypes.h>

#include "store/backend.h"
#include "store/catalog/connections.h"
#include "store/catalog/loaded.h"
#include "store/catalog/names.h"
#include "store/catalog/rest.h"

typedef struct {
    pq_store base;
    pq_rest rest;
    char *root; /* the namespace or table that SOURCE goes on to; empty for none */
    struct timespec opened;
    pq_cache *known;    /* by path, what each name was last found to be */
    pq_cache *accesses; /* of each table's last load: by its path, and by that and its identity */

    pq_store_options options; /* for buckets */
    pq_arena strings;         /* of those */
    pq_connections *connections;

    pthread_mutex_t lock;
    struct pq_table_bucket *buckets;
} pq_catalog;

/* Tells a table from every other, in this catalog's life. */
static inline PQ_FRESH char *pq_catalog_table_key(const char *path, pq_version identity)
{
    return pq_format("%s//%" PRIx64 ":%" PRIx64, path, identity.high, identity.low);
}

/* lookup.c */

/* Where a path leads. */
typedef struct {
    pq_identifier names; /* of the namespace or the table */
    char *table_path;    /* NULL for a namespace */
    const char *below;   /* the rest of the path, after a table */
} pq_catalog_place;

#define PQ_AUTO_CATALOG_PLACE __attribute__((cleanup(pq_catalog_place_free)))
void pq_catalog_place_free(pq_catalog_place *place);

/* What was learned of a name is believed, but with `is_check` the last name only for a moment. */
PQ_CHECKED pq_status pq_catalog_find(pq_catalog *catalog, const char *path, bool is_check,
                                     const pq_cancel *cancel, pq_catalog_place *out, pq_error *err);

PQ_CHECKED pq_status pq_catalog_list(pq_catalog *catalog, const char *path,
                                     const pq_identifier *levels, const pq_cancel *cancel,
                                     pq_listing *into, pq_error *err);

/* Loads a table, with fresh keys. `table` may be NULL. */
PQ_CHECKED pq_status pq_catalog_fetch(pq_catalog *catalog, const char *path,
                                      const pq_cancel *cancel, pq_catalog_table **table,
                                      pq_table_access **access, pq_error *err);

/* Of the table's last load, or of a new one if that is forgotten; or, with `is_check`, is more than
 * a moment old. */
PQ_CHECKED pq_status pq_catalog_access(pq_catalog *catalog, const char *path, bool is_check,
                                       const pq_cancel *cancel, pq_table_access **out,
                                       pq_error *err);

/* The same for one table, though another may since have taken its name. With `is_renewal` it is
 * always a new load. PQ_STALE if that finds another table, or none. */
PQ_CHECKED pq_status pq_catalog_access_of(pq_catalog *catalog, const char *path,
                                          pq_version identity, bool is_renewal,
                                          const pq_cancel *cancel, pq_table_access **out,
                                          pq_error *err);

/* buckets.c */

pq_store *pq_table_bucket_get(pq_catalog *catalog, const char *path, pq_version identity,
                              const char *bucket);
void pq_table_buckets_free(pq_catalog *catalog);
