#include "base/runtime.h"

#include <sched.h>

enum { MOST_SCAN_THREADS = 16, IO_THREADS = 32 };

/* A thread may be a morsel or two behind the one that makes the pieces of their large page. */
#define RECENT_BYTES_PER_THREAD (8 * PQ_MIB)

/* Half of the 64 MiB by which the process may be over -o memory. */
#define HEAP_SLACK_BYTES (32 * PQ_MIB)

static unsigned processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

pq_runtime *pq_runtime_new(pq_settings settings)
{
    if (!settings.memory_bytes)
        settings.memory_bytes = 256 * PQ_MIB;
    if (!settings.max_page_bytes)
        settings.max_page_bytes = 512 * PQ_MIB;
    if (!settings.large_page_bytes)
        settings.large_page_bytes = PQ_LARGE_PAGE_BYTES;
    if (!settings.threads)
        settings.threads = PQ_MIN(processors(), MOST_SCAN_THREADS);

    uint64_t sixteenth = settings.memory_bytes / 16;
    pq_runtime *runtime = pq_alloc(1, sizeof *runtime);
    runtime->settings = settings;
    arc4random_buf(&runtime->identity, sizeof runtime->identity);
    runtime->heap.limit_bytes = settings.memory_bytes + HEAP_SLACK_BYTES;
    runtime->scan_pool = pq_pool_new(settings.threads);
    pq_pool_give_way(runtime->scan_pool);
    runtime->io_pool = pq_pool_new(IO_THREADS);
    runtime->log = pq_log_new(settings.log_sink);
    runtime->budget = pq_budget_new(10 * sixteenth);
    runtime->pages = pq_page_cache_new(
        runtime->budget, PQ_MIN(2 * sixteenth, settings.threads * RECENT_BYTES_PER_THREAD));
    runtime->cache = pq_cache_new(3 * sixteenth);
    runtime->fetch_limit_bytes = 3 * sixteenth;
    return runtime;
}

/* A job in either pool may give the other one a job. */
void pq_runtime_drain(pq_runtime *runtime)
{
    pq_pool_drain(runtime->io_pool);
    while (pq_pool_drain(runtime->scan_pool) + pq_pool_drain(runtime->io_pool))
        continue;
}

void pq_runtime_free(pq_runtime *runtime)
{
    if (!runtime)
        return;
    pq_runtime_drain(runtime);
    pq_pool_free(runtime->scan_pool);
    pq_pool_free(runtime->io_pool);
    pq_cache_free(runtime->cache);
    pq_page_cache_free(runtime->pages);
    pq_budget_free(runtime->budget);
    pq_log_free(runtime->log);
    free(runtime);
}
