/* Bytes that must wait to be written: in memory while there is room, then on disk. */
#pragma once

#include "base/array.h"
#include "store/disk_cache.h"

/* The room that several spools share. Safe for any thread. */
typedef struct pq_spill pq_spill;

/* The scratch file is made when it is first needed. `cache` may be NULL. */
PQ_FRESH pq_spill *pq_spill_new(const pq_runtime *runtime, pq_disk_cache *cache,
                                uint64_t memory_bytes);
void pq_spill_free(pq_spill *spill); /* after its spools; accepts NULL */

typedef struct {
    pq_blob *blob;   /* NULL if it is on disk */
    uint64_t offset; /* if so */
    size_t size;
} pq_spool_piece;

/* Set `spill` and zero the rest. For one thread at a time. */
typedef struct {
    pq_spill *spill;
    uint64_t size;
    PQ_ARRAY(pq_spool_piece) pieces;
} pq_spool;

PQ_CHECKED pq_status pq_spool_add(pq_spool *spool, pq_bytes bytes, pq_error *err);

typedef pq_status pq_spool_visit(void *context, pq_bytes piece, pq_error *err);

/* Shows each piece as it was added, in order, and leaves the spool empty. */
PQ_CHECKED pq_status pq_spool_drain(pq_spool *spool, pq_spool_visit *visit, void *context,
                                    pq_error *err);
void pq_spool_free(pq_spool *spool); /* and leaves it empty */

/* Moves to disk what it has in memory. */
PQ_CHECKED pq_status pq_spool_shed(pq_spool *spool, pq_error *err);
