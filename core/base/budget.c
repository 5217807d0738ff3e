#include "base/budget.h"

#include <assert.h>
#include <utlist.h>

enum { MOST_TIMES_PASSED = 8 };
#define MOST_EXPRESS_BYTES (16 * PQ_MIB)

struct pq_budget {
    uint64_t capacity_bytes;
    _Atomic uint64_t pinned_bytes, own_bytes; /* the second is all that is held but pages */
    atomic_size_t granted, waiting;

    pthread_mutex_t lock;
    pq_cond changed;
    pq_lease *holders, *line;
    const pq_lease *express; /* the holder that did not queue */
    uint64_t page_bytes, kept_bytes;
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

static uint64_t total(pq_lease_size size)
{
    return size.buffer_bytes + size.page_bytes + size.kept_bytes;
}

pq_budget_state pq_budget_look(pq_budget *budget)
{
    PQ_LOCK(&budget->lock);
    pq_budget_state state = {.capacity_bytes = budget->capacity_bytes,
                             .leased_bytes = budget->own_bytes + budget->page_bytes,
                             .leases = budget->granted,
                             .waiting = budget->waiting};
    const pq_lease *lease;
    DL_FOREACH (budget->holders, lease)
        state.oversized |= total(lease->held) > budget->capacity_bytes;
    return state;
}

bool pq_budget_has_waiters(const pq_budget *budget)
{
    return budget->waiting > 0;
}

size_t pq_budget_user_count(const pq_budget *budget)
{
    return budget->granted + budget->waiting;
}

uint64_t pq_budget_page_room(pq_budget *budget, uint64_t pinned_bytes)
{
    budget->pinned_bytes = pinned_bytes;
    uint64_t own_bytes = budget->own_bytes;
    return budget->capacity_bytes - PQ_MIN(own_bytes, budget->capacity_bytes);
}

static void hold(pq_budget *budget, pq_lease *lease, pq_lease_size size)
{
    pq_lease_size old = lease->held;
    budget->own_bytes += size.buffer_bytes + size.kept_bytes - old.buffer_bytes - old.kept_bytes;
    budget->page_bytes += size.page_bytes - old.page_bytes;
    budget->kept_bytes += size.kept_bytes - old.kept_bytes;
    lease->held = size;
    pq_cond_wake(&budget->changed);
}

/* What would be in use if a lease had this size. */
static uint64_t use_with(const pq_budget *budget, const pq_lease *lease, pq_lease_size size)
{
    uint64_t pinned_bytes = budget->pinned_bytes;
    return budget->own_bytes + PQ_MAX(budget->page_bytes, pinned_bytes) + total(size) -
           total(lease->held);
}

static bool is_turn_of_first(const pq_budget *budget)
{
    const pq_lease *first = budget->line;
    bool alone = !budget->holders && budget->kept_bytes == first->held.kept_bytes;
    return alone || use_with(budget, first, first->wanted) <= budget->capacity_bytes;
}

static void join_line(pq_budget *budget, pq_lease *lease)
{
    pq_lease *ahead = budget->line ? budget->line->prev : NULL;
    while (ahead && !lease->has_had_turn && ahead->has_had_turn &&
           ahead->times_passed < MOST_TIMES_PASSED) {
        ahead->times_passed++;
        ahead = ahead == budget->line ? NULL : ahead->prev;
    }
    DL_APPEND_ELEM(budget->line, ahead, lease); /* after NULL is at the front */
    lease->times_passed = 0;
    budget->waiting++;
}

static void nudge_holders(const pq_budget *budget)
{
    const pq_lease *lease;
    DL_FOREACH (budget->holders, lease)
        if (lease->nudge && !lease->leaving)
            lease->nudge(lease->holder);
}

static pq_status shed(pq_budget *budget, pq_lease *lease, pq_error *err)
{
    pthread_mutex_unlock(&budget->lock);
    pq_status status = lease->shed(lease->holder, err);
    pthread_mutex_lock(&budget->lock);
    if (status == PQ_OK)
        hold(budget, lease, (pq_lease_size){0});
    return status;
}

static pq_status await_turn(pq_budget *budget, pq_lease *lease, const pq_cancel *cancel,
                            pq_error *err)
{
    while (budget->line != lease || !is_turn_of_first(budget)) {
        if (lease->is_express && total(lease->wanted) <= MOST_EXPRESS_BYTES && !budget->express) {
            budget->express = lease;
            break;
        }
        if (budget->line == lease) {
            nudge_holders(budget);
        } else if (lease->held.kept_bytes && !budget->holders && !is_turn_of_first(budget)) {
            /* Every holder has paused, and that was not enough. */
            PQ_TRY(shed(budget, lease, err));
            continue;
        }
        PQ_TRY(pq_cancel_wait(cancel, &budget->changed, &budget->lock, err));
    }
    return PQ_OK;
}

pq_status pq_lease_take(pq_budget *budget, pq_lease *lease, pq_lease_size size,
                        const pq_cancel *cancel, pq_error *err)
{
    assert(lease->shed || !size.kept_bytes);
    PQ_LOCK(&budget->lock);
    assert(!lease->granted);
    lease->wanted = size;
    join_line(budget, lease);
    pq_status status = await_turn(budget, lease, cancel, err);
    DL_DELETE(budget->line, lease);
    budget->waiting--;
    pq_cond_wake(&budget->changed);
    if (status == PQ_OK) {
        DL_APPEND(budget->holders, lease);
        budget->granted++;
        hold(budget, lease, size);
        lease->granted = lease->has_had_turn = true;
    }
    return status;
}

bool pq_lease_resize(pq_budget *budget, pq_lease *lease, pq_lease_size size, bool optional)
{
    PQ_LOCK(&budget->lock);
    assert(lease->granted);
    uint64_t most = budget->capacity_bytes - (optional ? budget->capacity_bytes / 4 : 0);
    if (total(size) > total(lease->held) &&
        ((optional && budget->line) || use_with(budget, lease, size) > most))
        return false;
    hold(budget, lease, size);
    return true;
}

bool pq_lease_must_give_way(pq_budget *budget, pq_lease *lease, bool newcomer_only)
{
    PQ_LOCK(&budget->lock);
    const pq_lease *first = budget->line, *other;
    if (!first || (newcomer_only && first->has_had_turn))
        return false;
    uint64_t room = budget->capacity_bytes;
    DL_FOREACH (budget->holders, other)
        room += other->leaving ? total(other->held) - other->held.kept_bytes : 0;
    lease->leaving |= use_with(budget, first, first->wanted) > room;
    return lease->leaving;
}

static void give_up(pq_budget *budget, pq_lease *lease, bool keeps)
{
    PQ_LOCK(&budget->lock);
    if (lease->granted)
        DL_DELETE(budget->holders, lease);
    budget->granted -= lease->granted;
    if (budget->express == lease)
        budget->express = NULL;
    lease->granted = lease->leaving = false;
    hold(budget, lease, (pq_lease_size){.kept_bytes = keeps ? lease->held.kept_bytes : 0});
}

void pq_lease_pause(pq_budget *budget, pq_lease *lease)
{
    give_up(budget, lease, true);
}

void pq_lease_end(pq_budget *budget, pq_lease *lease)
{
    give_up(budget, lease, false);
}
