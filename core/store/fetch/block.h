/* A remote file as blocks: the ranges of it that are in memory, are being fetched, or are in the
 * disk cache. Their sizes vary. */
#pragma once

#include "store/store.h"

typedef enum { PQ_FETCH_IDLE, PQ_FETCH_LOADING, PQ_FETCH_READY } pq_fetch_block_state;

/* The unit of a request, of memory, and of the disk cache. */
typedef struct pq_fetch_block {
    uint64_t offset, size;
    pq_piece stored; /* the piece in the disk cache that holds it; empty for none */

    /* The rest is the fetcher's. */
    struct pq_fetched_file *file;
    pq_fetch_block_state state;
    unsigned readers;    /* who wait for it, or copy from it */
    uint64_t expected;   /* bytes that were asked for ahead, and are not yet read */
    uint64_t touched_ms; /* when it joined its list */
    bool saving;
    pq_blob *bytes;
    pq_error *failure; /* of the latest load, until somebody asks again */
    pq_cancel cancel;
    struct pq_fetch_block **list, *prev, *next;
} pq_fetch_block;

/* Blocks in order, with no overlap. A zeroed map is empty. */
typedef PQ_ARRAY(pq_fetch_block *) pq_fetch_map;

void pq_fetch_map_free(pq_fetch_map *map);

/* The index of the first block that ends after `offset`. */
size_t pq_fetch_map_find(const pq_fetch_map *map, uint64_t offset);

/* Fills an empty map from the disk cache's pieces, which it sorts. */
void pq_fetch_map_restore(pq_fetch_map *map, pq_piece *pieces, size_t count, uint64_t file_size);

/* Adds blocks for whatever the ranges hold that no block does. Neighbours are merged, and then cut
 * to about `block_bytes`. Ranges up to `gap_bytes` apart always count as neighbours. */
void pq_fetch_map_cover(pq_fetch_map *map, const pq_range *ranges, size_t count, uint64_t gap_bytes,
                        uint64_t block_bytes, uint64_t file_size);

/* Drops the blocks that are idle, unwanted and not on disk, since they were only plans. */
void pq_fetch_map_prune(pq_fetch_map *map);

/* The part of a range that lies in a block, with `into` moved along unless it is NULL. */
pq_range pq_fetch_block_clip(const pq_fetch_block *block, pq_range range);
