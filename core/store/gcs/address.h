/* Where a bucket is. Nothing here uses the network. */
#pragma once

#include "store/store.h"

typedef struct {
    char *bucket;
    char *key;      /* as SOURCE has it */
    char *endpoint; /* what comes before /storage/v1 */
    char *ca_file;  /* may be NULL */
} pq_gcs_address;

/* From SOURCE, the options, the environment and gcloud's properties. Free it even after a failure.
 */
PQ_CHECKED pq_status pq_gcs_address_find(const char *source, const pq_store_options *options,
                                         pq_bytes properties, pq_gcs_address *out, pq_error *err);
void pq_gcs_address_free(pq_gcs_address *address);

/* Refuses any universe but Google's own, whose hosts are not ours to guess. NULL is Google's. */
PQ_CHECKED pq_status pq_gcs_check_universe(const char *domain, pq_error *err);
