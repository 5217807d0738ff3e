#include "base/budget.h"

#include <utlist.h>

/* A holder that is being read steadily is left alone at first, because rebuilding its cursors
 * costs more than a short wait. Once a scan has waited this long, holders must take turns. */
enum { POLITE_IDLE_MS = 40, PATIENCE_MS = 300 };
#define MOST_BRIEF_BYTES (16 * PQ_MIB)

struct pq_budget {
    pthread_mutex_t lock;
    pq_cond changed;
    pq_lease *holders, *line;
    const pq_lease *jumper; /* the holder that did not queue */
    uint64_t capacity_bytes, leased_bytes;
};

pq_budget *pq_budget_new(uint64_t capacity_bytes)
{
    pq_budget *budget = pq_alloc(1, sizeof *budget);
    pthread_mutex_init(&budget->lock, NULL);
    pq_cond_init(&budget->changed);
    budget->capacity_bytes = capacity_bytes;
    return budget;
}

void pq_budget_free(pq_budget *budget)
{
    free(budget);
}

pq_budget_state pq_budget_look(pq_budget *budget)
{
    PQ_LOCK(&budget->lock);
    pq_budget_state state = {.capacity_bytes = budget->capacity_bytes,
                             .leased_bytes = budget->leased_bytes};
    pq_lease *lease;
    LL_COUNT(budget->line, lease, state.waiting);
    DL_FOREACH (budget->holders, lease) {
        state.leases++;
        state.oversized |= lease->bytes > budget->capacity_bytes;
    }
    return state;
}

static bool fits(const pq_budget *budget, uint64_t bytes)
{
    return !budget->holders || budget->leased_bytes + bytes <= budget->capacity_bytes;
}

static void evict_idle(pq_budget *budget, uint64_t idle_ms)
{
    pq_lease *lease;
    DL_FOREACH (budget->holders, lease)
        if (lease->evict)
            lease->evict(lease->holder, idle_ms);
}

static pq_status await_turn(pq_budget *budget, pq_lease *lease, const pq_cancel *cancel,
                            pq_error *err)
{
    uint64_t since = pq_clock_ms();
    while (budget->line != lease || !fits(budget, lease->bytes)) {
        if (lease->brief && lease->bytes <= MOST_BRIEF_BYTES && !budget->jumper) {
            budget->jumper = lease;
            break;
        }
        if (budget->line == lease)
            evict_idle(budget, pq_clock_ms() - since < PATIENCE_MS ? POLITE_IDLE_MS : 0);
        PQ_TRY(pq_cancel_wait(cancel, &budget->changed, &budget->lock, err));
    }
    return PQ_OK;
}

pq_status pq_lease_take(pq_budget *budget, pq_lease *lease, uint64_t bytes, const pq_cancel *cancel,
                        pq_error *err)
{
    PQ_LOCK(&budget->lock);
    lease->bytes = bytes;
    LL_APPEND(budget->line, lease);
    pq_status status = await_turn(budget, lease, cancel, err);
    LL_DELETE(budget->line, lease);
    pq_cond_wake(&budget->changed);
    if (status == PQ_OK) {
        DL_APPEND(budget->holders, lease);
        budget->leased_bytes += bytes;
        lease->granted = true;
    }
    return status;
}

bool pq_lease_try_grow(pq_budget *budget, pq_lease *lease, uint64_t more_bytes)
{
    PQ_LOCK(&budget->lock);
    if (budget->line || budget->leased_bytes + more_bytes > budget->capacity_bytes / 4 * 3)
        return false;
    lease->bytes += more_bytes;
    budget->leased_bytes += more_bytes;
    return true;
}

void pq_lease_overdraw(pq_budget *budget, pq_lease *lease, uint64_t more_bytes)
{
    PQ_LOCK(&budget->lock);
    lease->bytes += more_bytes;
    budget->leased_bytes += more_bytes;
}

void pq_lease_end(pq_budget *budget, pq_lease *lease)
{
    PQ_LOCK(&budget->lock);
    if (!lease->granted)
        return;
    DL_DELETE(budget->holders, lease);
    budget->leased_bytes -= lease->bytes;
    lease->granted = false;
    if (budget->jumper == lease)
        budget->jumper = NULL;
    pq_cond_wake(&budget->changed);
}
