/* Ranges of slow files: merged, fetched at once and ahead, shared between readers, and kept in
 * memory and in the disk cache. It knows nothing of HTTP. Safe for any thread. */
#pragma once

#include "store/store.h"

typedef struct pq_fetcher pq_fetcher;
typedef struct pq_fetched_file pq_fetched_file; /* one version of one file */

/* Fills `range` from the source, on one of the fetcher's threads. It clears `*worth_saving` if the
 * bytes came from the disk cache after all. */
typedef pq_status pq_fetch(void *context, const char *path, const pq_stat *stat, pq_range range,
                           const pq_cancel *cancel, bool *worth_saving, pq_error *err);

PQ_FRESH pq_fetcher *pq_fetcher_new(uint64_t memory_bytes, pq_disk_cache *disk, pq_fetch *fetch,
                                    void *context);
void pq_fetcher_free(pq_fetcher *fetcher); /* after its files are closed; accepts NULL */

/* For one of `sharers` fetchers that work at once: it has this memory, and its part of the threads
 * that one alone would fetch ahead with. */
void pq_fetcher_share(pq_fetcher *fetcher, uint64_t memory_bytes, size_t sharers);

PQ_FRESH pq_fetched_file *pq_fetcher_open(pq_fetcher *fetcher, const char *path,
                                          const pq_stat *stat);

/* The last close abandons what was asked for ahead. What has arrived stays while there is room. */
void pq_fetcher_close(pq_fetched_file *file);

/* As pq_object_read(), pq_object_prefetch() and pq_object_forgo(). `gap_bytes` is as for
 * pq_fetch_map_cover(). */
PQ_CHECKED pq_status pq_fetcher_read(pq_fetched_file *file, const pq_range *ranges, size_t count,
                                     const pq_cancel *cancel, pq_error *err);
void pq_fetcher_prefetch(pq_fetched_file *file, const pq_range *ranges, size_t count,
                         uint64_t gap_bytes);
void pq_fetcher_forgo(pq_fetched_file *file, pq_range range);

/* Keeps bytes that arrived by another way. */
void pq_fetcher_keep(pq_fetched_file *file, uint64_t offset, pq_bytes bytes);
