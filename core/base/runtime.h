/* What one mount or command shares: threads, memory, limits, counters and the log. It outlives
 * everything made with it, and starts no thread until there is work. */
#pragma once

#include "base/budget.h"
#include "base/cache.h"
#include "base/heap.h"
#include "base/log.h"
#include "base/page_cache.h"
#include "base/pool.h"

#define PQ_LARGE_PAGE_BYTES (4 * PQ_MIB)

/* A zero means the default. */
typedef struct {
    uint64_t memory_bytes;      /* 256 MiB */
    uint64_t max_page_bytes;    /* of a page or a row: 512 MiB */
    uint64_t large_page_bytes;  /* a page over this is decompressed in pieces */
    uint64_t max_measure_bytes; /* fetched to find a size or an answer: no limit */
    unsigned threads;           /* one for each processor that we may use, up to 16 */
    bool no_prune;
    bool stored_types; /* key-value metadata says nothing of what a column means */
    bool binary_hex;   /* cells show binary as hex, so where/ takes it so */
    bool ignores_logs; /* the folder of a Delta Lake or like table is plain files */
    pq_log_sink log_sink;

    /* Borrowed; NULL if the user gave no keys. With one, nothing is put on disk in the clear but
     * what a source itself holds. */
    struct pq_keyring *keyring;
} pq_settings;

/* For status.json, and for tests that count. */
typedef struct {
    _Atomic uint64_t bytes_read, requests; /* of the source itself: preads, or HTTP */
    _Atomic uint64_t retries, scan_pauses;
    _Atomic uint64_t cache_hit_bytes, cache_written_bytes; /* of the disk cache */
    _Atomic uint64_t rewritten_tables; /* whose data files were found to have changed in place */
} pq_counters;

typedef struct {
    pq_settings settings; /* with the defaults filled in */
    pq_pool *scan_pool;   /* decodes and encodes */
    pq_pool *io_pool;     /* many threads, for work that mostly waits */
    pq_log *log;
    pq_counters counters;
    pq_heap heap;
    uint64_t identity; /* random, for what must not be taken from another process's results */

    /* The memory is divided once, so that no use can starve another. */
    pq_budget *budget;          /* 5/8: scans and writers */
    pq_page_cache *pages;       /* within that budget */
    pq_cache *cache;            /* 3/16: footers, tables and reports, by keys with a prefix each */
    uint64_t fetch_limit_bytes; /* 3/16: remote ranges that were fetched ahead */
} pq_runtime;

PQ_FRESH pq_runtime *pq_runtime_new(pq_settings settings);

/* Waits for work that is winding down, such as a closed stream's, which may still use a store. */
void pq_runtime_drain(pq_runtime *runtime);

void pq_runtime_free(pq_runtime *runtime); /* waits for the pools; accepts NULL */
