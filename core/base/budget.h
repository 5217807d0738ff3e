/* The memory that scans share. A scan takes a lease on its whole working set, or waits its turn;
 * since none waits while holding a part, none can deadlock. Safe for any thread. */
#pragma once

#include "base/cancel.h"
#include "base/memory.h"

typedef struct pq_budget pq_budget;

/* Zero it, and set the first two members if the holder can be evicted. */
typedef struct pq_lease {
    /* Asks the holder to end its lease soon, if it has been idle this long; 0 asks even a busy one
     * to take its turn. It is called under the budget's lock, so it may neither wait nor call the
     * budget. */
    void (*evict)(void *holder, uint64_t idle_ms);
    void *holder;

    /* It will end in a moment. If it is small too, it need not queue: one such lease at a time is
     * granted past the capacity. */
    bool brief;

    uint64_t bytes;
    bool granted;
    struct pq_lease *prev, *next;
} pq_lease;

typedef struct {
    uint64_t capacity_bytes, leased_bytes;
    size_t leases, waiting;
    bool oversized; /* one scan needs more than the capacity, and runs alone */
} pq_budget_state;

PQ_FRESH pq_budget *pq_budget_new(uint64_t capacity_bytes);
void pq_budget_free(pq_budget *budget);
pq_budget_state pq_budget_look(pq_budget *budget);

/* Waits, first come first served. More than the capacity is granted when no other lease is out.
 * A thread that holds a lease must not take another, and the scan pool's threads take none. */
PQ_CHECKED pq_status pq_lease_take(pq_budget *budget, pq_lease *lease, uint64_t bytes,
                                   const pq_cancel *cancel, pq_error *err);

/* Grows a lease by memory that would merely be useful, if plenty is free and nobody waits. */
bool pq_lease_try_grow(pq_budget *budget, pq_lease *lease, uint64_t more_bytes);

/* Grows a lease by memory that is needed now, even past the capacity: later scans then wait. */
void pq_lease_overdraw(pq_budget *budget, pq_lease *lease, uint64_t more_bytes);

void pq_lease_end(pq_budget *budget, pq_lease *lease); /* accepts one that was never granted */
