/* The cache on disk: disposable, checksummed, versioned, and safe for several mounts and threads.
 * Nothing here fails, since a damaged, full or read-only cache costs only speed. Every function
 * accepts a NULL cache, which keeps nothing. */
#pragma once

#include "base/array.h"
#include "base/runtime.h"

typedef struct pq_disk_cache pq_disk_cache;

/* A NULL `directory` means $XDG_CACHE_HOME/parquetfs, and a capacity of 0 means 2 GiB. The disk is
 * not touched until the first use. Gives NULL if there is no home to put it in. */
pq_disk_cache *pq_disk_cache_open(pq_runtime *runtime, const char *directory,
                                  uint64_t capacity_bytes);
void pq_disk_cache_close(pq_disk_cache *cache);

/* A key is any bytes; only its hash is stored. */
pq_blob *pq_disk_cache_get(pq_disk_cache *cache, pq_bytes key); /* NULL on a miss */
void pq_disk_cache_put(pq_disk_cache *cache, pq_bytes key, pq_bytes value);

/* The same for what was worked out from rows. If the runtime has keys, it is not kept. */
void pq_disk_cache_put_result(pq_disk_cache *cache, pq_bytes key, pq_bytes value);

/* A key can also hold any number of pieces of one large value, which may overlap. */
typedef struct {
    uint64_t offset, size;
} pq_piece;
typedef PQ_ARRAY(pq_piece) pq_pieces;

/* Adds to `pieces` each one that the key holds now, in no order. */
void pq_disk_cache_pieces(pq_disk_cache *cache, pq_bytes key, pq_pieces *pieces);
pq_blob *pq_disk_cache_get_piece(pq_disk_cache *cache, pq_bytes key, pq_piece piece);
void pq_disk_cache_put_piece(pq_disk_cache *cache, pq_bytes key, uint64_t offset, pq_bytes value);

uint64_t pq_disk_cache_capacity(const pq_disk_cache *cache); /* 0 for a NULL cache */

/* For scratch.h alone. An unlinked file for bytes that do not fit in memory: beside the cache if
 * its disk has as much room as the cache may take, or else in $TMPDIR. */
PQ_CHECKED pq_status pq_disk_cache_scratch(pq_disk_cache *cache, int *fd, pq_error *err);
