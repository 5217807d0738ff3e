/* The fetcher's state, and the half of it that decides what to load and what to drop. Every call
 * here needs the lock. */
#pragma once

#include <uthash.h>

#include "store/fetch/block.h"
#include "store/fetch/fetcher.h"

struct pq_fetched_file {
    UT_hash_handle hh; /* by stat.version */
    pq_fetcher *fetcher;
    char *path;
    pq_stat stat;
    pq_fetch_map map;
    size_t references; /* one for each open, and one for each block that is loading or ready */
    size_t opens;
};

struct pq_fetcher {
    pq_fetch *fetch;
    void *context;
    pq_disk_cache *disk;
    pq_pool *pool;
    uint64_t memory_bytes;

    pthread_mutex_t lock;
    pq_cond loaded;
    pq_fetched_file *files;
    pq_fetch_block *urgent, *ahead; /* idle blocks: those waited for, and those asked for ahead */
    pq_fetch_block *read, *unread;  /* ready blocks that no reader is using */
    uint64_t held_bytes;
    unsigned running, ahead_threads;
};

enum { PQ_FETCH_THREADS = 48 };

/* Puts a block where it now belongs. Call it after any change to the block. */
void pq_fetch_block_requeue(pq_fetch_block *block);

/* Starts what there are threads and memory for. */
void pq_fetcher_advance(pq_fetcher *fetcher);

void pq_fetch_block_fill(pq_fetch_block *idle, pq_blob *bytes); /* takes the reference */
void pq_fetch_block_evict(pq_fetch_block *ready);               /* may free its file */
void pq_fetched_file_drop(pq_fetched_file *file);               /* one hold */

static inline pq_bytes pq_fetched_file_key(const pq_fetched_file *file)
{
    return (pq_bytes){(const uint8_t *)&file->stat.version, sizeof file->stat.version};
}
