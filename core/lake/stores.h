/* The stores that a mount's tables are read from. Private to core/lake. */
#pragma once

#include "base/array.h"
#include "lake/address.h"
#include "lake/locations.h"

typedef struct {
    char *root; /* as a SOURCE */
    pq_store *store;
    pq_error failure; /* if there is no store */
    uint64_t retry_ms;
} external_store;

struct pq_lake {
    pq_runtime *runtime;
    pq_store_options options;
    char *header_file, *ca_file;
    pq_store *own;   /* the mount's */
    pq_address root; /* of that */
    bool external_paths;

    pthread_mutex_t lock;
    PQ_ARRAY(external_store) stores;
};

/* The store of all of an address's file system, bucket or host; or NULL, with `err` set. */
pq_store *pq_lake_store_for(pq_lake *lake, const pq_address *address, pq_error *err);
