/* The memory that scans share. A scan takes a lease on its whole working set, or waits in line, and
 * gives the lease up when others wait. None waits while it holds a part of a lease that it cannot
 * shed, so none can deadlock. Safe for any thread. */
#pragma once

#include "base/cancel.h"
#include "base/memory.h"

typedef struct pq_budget pq_budget;

typedef struct {
    uint64_t buffer_bytes; /* the holder's own */
    uint64_t page_bytes;   /* that it expects to pin in the page cache */
    uint64_t kept_bytes;   /* its own too, and still held while it is paused */
} pq_lease_size;

/* Zero it, and set what applies of the members above the blank line. */
typedef struct pq_lease {
    void *holder;
    /* Tells the holder that somebody waits. The budget's lock is held, so it may neither wait nor
     * call the budget. It is called again every tick. */
    void (*nudge)(void *holder);
    /* Moves the kept bytes to disk. It is called from pq_lease_take(), with no lock held. */
    pq_status (*shed)(void *holder, pq_error *err);
    /* It will end in a moment. If it is small too, it need not queue: one such lease at a time is
     * granted past the capacity. */
    bool is_express;

    pq_lease_size held, wanted;
    bool granted, leaving;
    bool has_had_turn;
    unsigned times_passed; /* in line, by newcomers */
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

/* These take no lock. The second counts those who hold a lease or wait for one. */
bool pq_budget_has_waiters(const pq_budget *budget);
size_t pq_budget_user_count(const pq_budget *budget);

/* For the page cache, which says how much is pinned, and learns how much it may hold in all: what
 * the leases leave for pages. Pins beyond what was leased for them count as leased. It takes no
 * lock. */
uint64_t pq_budget_page_room(pq_budget *budget, uint64_t pinned_bytes);

/* Waits in line, where a newcomer goes ahead of those who have had a turn. More than the capacity
 * is granted when no other lease is out. A thread that holds a lease must not take another, and the
 * scan pool's threads take none. */
PQ_CHECKED pq_status pq_lease_take(pq_budget *budget, pq_lease *lease, pq_lease_size size,
                                   const pq_cancel *cancel, pq_error *err);

/* Changes the size of a lease that is granted, unless it would grow past the capacity. If the
 * growth is `optional`, nobody may be waiting, and a quarter of the capacity must stay free. */
bool pq_lease_resize(pq_budget *budget, pq_lease *lease, pq_lease_size size, bool optional);

/* Whether the first in line needs this lease's memory, after that of all who have been told so
 * already. If so, the holder must soon pause. With `newcomer_only`, nobody else counts. */
bool pq_lease_must_give_way(pq_budget *budget, pq_lease *lease, bool newcomer_only);

/* These accept a lease that is not granted. */
void pq_lease_pause(pq_budget *budget, pq_lease *lease); /* gives up all but the kept bytes */
void pq_lease_end(pq_budget *budget, pq_lease *lease);
