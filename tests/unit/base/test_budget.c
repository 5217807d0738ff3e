#include <unistd.h>

#include "base/budget.h"
#include "base/pool.h"
#include "support/unit.h"

static pq_lease_size buffers(uint64_t bytes)
{
    return (pq_lease_size){.buffer_bytes = bytes};
}

static void cancel_on_nudge(void *cancel)
{
    pq_cancel_request(cancel);
}

static void one_who_must_wait_nudges_the_holders(void **state)
{
    pq_error err;
    pq_budget *budget = pq_budget_new(100);
    pq_cancel nudged = {0};
    pq_lease first = {.nudge = cancel_on_nudge, .holder = &nudged}, second = {0};
    assert_ok(pq_lease_take(budget, &first, buffers(60), NULL, &err));
    assert_fails(pq_lease_take(budget, &second, buffers(60), &nudged, &err), PQ_CANCELLED,
                 "interrupted");
    pq_lease_end(budget, &second);
    assert_int_equal(pq_budget_look(budget).leased_bytes, 60);
    assert_int_equal(pq_budget_look(budget).waiting, 0);
    pq_lease_end(budget, &first);
    pq_budget_free(budget);
}

static void a_lease_over_the_capacity_is_granted_alone(void **state)
{
    pq_error err;
    pq_budget *budget = pq_budget_new(100);
    pq_lease huge = {0};
    assert_ok(pq_lease_take(budget, &huge, buffers(1000), NULL, &err));
    assert_true(pq_budget_look(budget).oversized);
    assert_false(pq_lease_resize(budget, &huge, buffers(1001), false));
    assert_true(pq_lease_resize(budget, &huge, buffers(999), false));
    pq_lease_end(budget, &huge);
    assert_false(pq_budget_look(budget).oversized);
    pq_budget_free(budget);
}

static void one_express_lease_at_a_time_need_not_wait(void **state)
{
    pq_error err;
    pq_budget *budget = pq_budget_new(100);
    pq_cancel impatient = {.requested = true};
    pq_lease full = {0}, first = {.is_express = true}, second = {.is_express = true};
    assert_ok(pq_lease_take(budget, &full, buffers(100), NULL, &err));
    assert_fails(pq_lease_take(budget, &first, buffers(100 * PQ_MIB), &impatient, &err),
                 PQ_CANCELLED, "interrupted");
    assert_ok(pq_lease_take(budget, &first, buffers(10), &impatient, &err));
    assert_fails(pq_lease_take(budget, &second, buffers(10), &impatient, &err), PQ_CANCELLED,
                 "interrupted");
    pq_lease_end(budget, &first);
    assert_ok(pq_lease_take(budget, &second, buffers(10), &impatient, &err));
    pq_lease_end(budget, &second);
    pq_lease_end(budget, &full);
    pq_budget_free(budget);
}

static void pins_beyond_what_was_leased_count(void **state)
{
    pq_error err;
    pq_budget *budget = pq_budget_new(100);
    pq_cancel impatient = {.requested = true};
    pq_lease first = {0}, second = {0};
    assert_ok(pq_lease_take(budget, &first, (pq_lease_size){10, 20, 0}, NULL, &err));
    assert_int_equal(pq_budget_page_room(budget, 70), 90);
    assert_fails(pq_lease_take(budget, &second, buffers(21), &impatient, &err), PQ_CANCELLED,
                 "interrupted");
    assert_ok(pq_lease_take(budget, &second, buffers(20), &impatient, &err));
    pq_lease_end(budget, &first);
    pq_lease_end(budget, &second);
    pq_budget_free(budget);
}

/* A lease that is taken on a thread of its own. */
typedef struct {
    pq_budget *budget;
    pq_lease lease;
    pq_lease_size size;
    pthread_t thread;
    atomic_bool granted, has_shed;
} taker;

static void *take(void *context)
{
    taker *self = context;
    pq_error err;
    self->granted = pq_lease_take(self->budget, &self->lease, self->size, NULL, &err) == PQ_OK;
    return NULL;
}

static void join_line(taker *self)
{
    size_t before = pq_budget_look(self->budget).waiting;
    pthread_create(&self->thread, NULL, take, self);
    while (pq_budget_look(self->budget).waiting == before && !self->granted)
        usleep(1000);
}

static void end_when_granted(taker *self)
{
    pthread_join(self->thread, NULL);
    assert_true(self->granted);
    pq_lease_end(self->budget, &self->lease);
}

static void only_as_many_give_way_as_must_and_a_newcomer_goes_first(void **state)
{
    pq_error err;
    pq_budget *budget = pq_budget_new(100);
    pq_lease first = {0}, second = {0};
    assert_ok(pq_lease_take(budget, &first, buffers(50), NULL, &err));
    assert_ok(pq_lease_take(budget, &second, buffers(50), NULL, &err));
    assert_false(pq_lease_must_give_way(budget, &first, false));

    taker back = {budget, {.has_had_turn = true}, buffers(50)}, fresh = {budget, {0}, buffers(50)};
    join_line(&back);
    assert_false(pq_lease_must_give_way(budget, &first, true));
    join_line(&fresh);
    assert_true(pq_lease_must_give_way(budget, &first, true));
    assert_false(pq_lease_must_give_way(budget, &second, false));
    pq_lease_pause(budget, &first);
    pthread_join(fresh.thread, NULL);
    assert_true(fresh.granted && !back.granted);
    pq_lease_end(budget, &fresh.lease);
    end_when_granted(&back);
    pq_lease_end(budget, &second);
    pq_budget_free(budget);
}

static pq_status note_shed(void *holder, pq_error *err)
{
    ((taker *)holder)->has_shed = true;
    return PQ_OK;
}

/* Whether a lease that pauses, and keeps 40 of the 100, has to shed them for one of this size. */
static bool sheds_for(uint64_t bytes)
{
    pq_error err;
    pq_budget *budget = pq_budget_new(100);
    taker keeper = {budget, {.holder = &keeper, .shed = note_shed}, {50, 0, 40}};
    taker other = {budget, {0}, buffers(bytes)};
    assert_ok(pq_lease_take(budget, &keeper.lease, keeper.size, NULL, &err));
    join_line(&other);
    pq_lease_pause(budget, &keeper.lease);
    pthread_create(&keeper.thread, NULL, take, &keeper);
    pthread_join(other.thread, NULL);
    assert_true(pq_budget_look(budget).leased_bytes <= 100);
    pq_lease_end(budget, &other.lease);
    end_when_granted(&keeper);
    assert_int_equal(pq_budget_look(budget).leased_bytes, 0);
    pq_budget_free(budget);
    return keeper.has_shed;
}

static void kept_bytes_are_shed_only_if_a_pause_is_not_enough(void **state)
{
    assert_false(sheds_for(60));
    assert_true(sheds_for(61));
}

static pq_status take_and_check(void *budget, size_t index, pq_error *err)
{
    pq_lease lease = {0};
    PQ_TRY(pq_lease_take(budget, &lease, buffers(10 + index % 70), NULL, err));
    pq_lease_resize(budget, &lease, buffers(30 + index % 70), index % 2);
    uint64_t leased = pq_budget_look(budget).leased_bytes;
    pq_lease_end(budget, &lease);
    return leased <= 100 ? PQ_OK : pq_fail(err, PQ_LIMIT, "over the capacity");
}

static void many_at_once_stay_within_the_capacity(void **state)
{
    pq_error err;
    pq_budget *budget = pq_budget_new(100);
    pq_pool *pool = pq_pool_new(8);
    assert_ok(pq_pool_for(pool, 2000, take_and_check, budget, &err));
    pq_pool_free(pool);
    pq_budget_free(budget);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_who_must_wait_nudges_the_holders),
        cmocka_unit_test(a_lease_over_the_capacity_is_granted_alone),
        cmocka_unit_test(one_express_lease_at_a_time_need_not_wait),
        cmocka_unit_test(pins_beyond_what_was_leased_count),
        cmocka_unit_test(only_as_many_give_way_as_must_and_a_newcomer_goes_first),
        cmocka_unit_test(kept_bytes_are_shed_only_if_a_pause_is_not_enough),
        cmocka_unit_test(many_at_once_stay_within_the_capacity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
