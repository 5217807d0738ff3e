/* The cache on disk: disposable, checksummed, versioned, and safe for several mounts and threads.
 * Nothing here fails, since a damaged, full or read-only cache costs only speed. Every function
 * accepts a NULL cache, which keeps nothing. */
#pragma once

#include "base/runtime.h"

typedef struct pq_disk_cache pq_disk_cache;

/* A NULL `directory` means $XDG_CACHE_HOME/parquetfs. */
pq_disk_cache *pq_disk_cache_open(pq_runtime *runtime, const char *directory,
                                  uint64_t capacity_bytes);
void pq_disk_cache_close(pq_disk_cache *cache);

/* A key is any bytes; only its hash is stored. */
pq_blob *pq_disk_cache_get(pq_disk_cache *cache, pq_bytes key); /* NULL on a miss */
void pq_disk_cache_put(pq_disk_cache *cache, pq_bytes key, pq_bytes value);

/* An unlinked file for bytes that do not fit in memory: beside the cache, or else in $TMPDIR. */
PQ_CHECKED pq_status pq_disk_cache_scratch(pq_disk_cache *cache, int *fd, pq_error *err);
