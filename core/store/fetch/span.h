/* A remote file as the spans of it that we hold, are fetching, or know to be in the disk cache. */
#pragma once

#include "store/store.h"

typedef enum { PQ_SPAN_IDLE, PQ_SPAN_LOADING, PQ_SPAN_READY } pq_span_state;

/* The unit of a request, of memory, and of the disk cache. */
typedef struct pq_span {
    uint64_t offset, size;
    pq_piece stored; /* the piece in the disk cache that holds it; empty for none */

    /* The rest is the fetcher's. */
    struct pq_fetched_file *file;
    pq_span_state state;
    unsigned readers;    /* who wait for it, or copy from it */
    uint64_t expected;   /* bytes that were asked for ahead, and are not yet read */
    uint64_t touched_ms; /* when it joined its list */
    bool saving;
    pq_blob *bytes;
    pq_error *failure; /* of the latest load, until somebody asks again */
    pq_cancel cancel;
    struct pq_span **list, *prev, *next;
} pq_span;

/* Spans in order, with no overlap. A zeroed map is empty. */
typedef struct {
    pq_span **spans;
    size_t count, capacity;
} pq_span_map;

void pq_span_map_free(pq_span_map *map);

/* The index of the first span that ends after `offset`. */
size_t pq_span_map_find(const pq_span_map *map, uint64_t offset);

/* Fills an empty map from the disk cache's pieces, which it sorts. */
void pq_span_map_restore(pq_span_map *map, pq_piece *pieces, size_t count, uint64_t file_size);

/* Adds spans for whatever the ranges hold that no span does. Neighbours are merged, and then cut
 * to about `span_bytes`. */
void pq_span_map_cover(pq_span_map *map, const pq_range *ranges, size_t count, uint64_t span_bytes,
                       uint64_t file_size);

/* Drops the spans that are idle, unwanted and not on disk, since they were only plans. */
void pq_span_map_prune(pq_span_map *map);

/* The part of a range that lies in a span, with `into` moved along unless it is NULL. */
pq_range pq_span_clip(const pq_span *span, pq_range range);
