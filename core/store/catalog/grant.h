/* What a catalog says about reading one place in a bucket: where the server is, and with what. */
#pragma once

#include "store/catalog/loaded.h"

/* Its constant strings belong to the access. */
typedef struct {
    char *bucket;                  /* as a URL, with any Azure account that the catalog names */
    const char *prefix;            /* of the storage credential that applies; empty for none */
    const char *endpoint, *region; /* each may be NULL */
    pq_credential *keys;           /* NULL if none are vended */
} pq_grant;

#define PQ_AUTO_GRANT __attribute__((cleanup(pq_grant_free)))
void pq_grant_free(pq_grant *grant);

/* `written` is the URL of a file or a directory in a bucket. Zero `out` first. */
PQ_CHECKED pq_status pq_grant_find(const pq_table_access *access, const char *written, time_t now,
                                   pq_grant *out, pq_error *err);
