/* What a kind of store implements. Private to core/store. */
#pragma once

#include "store/store.h"

/* Each is as the public call of the same name. The caller puts the file's name on errors. */
typedef struct {
    bool remote, is_catalog;
    void (*close)(pq_store *store);
    pq_status (*stat)(pq_store *store, const char *path, const pq_cancel *cancel, pq_stat *out,
                      pq_error *err);
    pq_status (*list)(pq_store *store, unsigned levels_above, const char *path,
                      const pq_cancel *cancel, pq_listing *into, pq_error *err);
    pq_status (*open)(pq_store *store, const char *path, const pq_stat *stat, pq_object **out,
                      pq_error *err);
    pq_status (*read)(pq_object *object, const pq_range *ranges, size_t count,
                      const pq_cancel *cancel, pq_error *err);
    void (*prefetch)(pq_object *object, const pq_range *ranges, size_t count,
                     uint64_t gap_bytes);             /* may be NULL */
    void (*forgo)(pq_object *object, pq_range range); /* likewise */
    pq_status (*hold)(pq_store *store, const char *path, const pq_stat *stat, void **out,
                      pq_error *err); /* may be NULL */
    uint64_t (*review_denials)(pq_store *store, const char *directory,
                               const pq_cancel *cancel); /* likewise */
} pq_backend;

/* The first members of each backend's own store and object. */
struct pq_store {
    const pq_backend *backend;
    pq_runtime *runtime;
    char *name;               /* of the root, fit for messages; freed for the backend */
    char *address;            /* NULL, or the same with its account; likewise */
    char *source;             /* as it was opened, or NULL; likewise */
    pq_store_options options; /* and with what; a catalog's bucket has only disk_cache */
    pq_source_glob glob;
    bool may_hide_names; /* see pq_io_profile */
    _Atomic uint64_t bytes_asked;
};

struct pq_object {
    pq_store *store;
    char *path;
    pq_stat stat;
};

PQ_CHECKED pq_status pq_local_open(pq_runtime *runtime, const char *source,
                                   const pq_store_options *options, pq_store **out, pq_error *err);
PQ_CHECKED pq_status pq_remote_open(pq_runtime *runtime, const char *source,
                                    const pq_store_options *options, const pq_cancel *cancel,
                                    pq_store **out, pq_error *err);
PQ_CHECKED pq_status pq_catalog_open(pq_runtime *runtime, const char *source,
                                     const pq_store_options *options, const pq_cancel *cancel,
                                     pq_store **out, pq_error *err);
