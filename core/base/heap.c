#include "base/heap.h"

#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/memory.h"

enum { LOOK_EVERY_MS = 5 };

/* What a trim gives back must be faulted in again, so there is this much to gain before another. */
#define LEAST_GAIN_BYTES (24 * PQ_MIB)

/* 0 if it cannot be told. */
static uint64_t resident_bytes(void)
{
    char line[128], *second = line;
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return 0;
    bool has_line = fgets(line, sizeof line, file) && (second = strchr(line, ' '));
    fclose(file);
    return has_line ? strtoull(second, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

void pq_heap_trim_if_over(pq_heap *heap)
{
    uint64_t now = pq_clock_ms(), due = heap->next_look_ms;
    if (now < due || !atomic_compare_exchange_strong(&heap->next_look_ms, &due, UINT64_MAX))
        return;
    uint64_t resident = resident_bytes(), in_use = heap->in_use_bytes;
    if (resident > heap->limit_bytes && resident > in_use + LEAST_GAIN_BYTES) {
        malloc_trim(0);
        heap->in_use_bytes = resident_bytes();
    } else if (resident < in_use) {
        heap->in_use_bytes = resident;
    }
    heap->next_look_ms = pq_clock_ms() + LOOK_EVERY_MS;
}
