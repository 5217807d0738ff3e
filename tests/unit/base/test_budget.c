#include "base/budget.h"
#include "base/pool.h"
#include "support/unit.h"

static void cancel_on_eviction(void *cancel, uint64_t idle_ms)
{
    pq_cancel_request(cancel);
}

static void one_who_must_wait_asks_the_holders_to_leave(void **state)
{
    pq_error err;
    pq_budget *budget = pq_budget_new(100);
    pq_cancel asked = {0};
    pq_lease first = {.evict = cancel_on_eviction, .holder = &asked}, second = {0};
    assert_ok(pq_lease_take(budget, &first, 60, NULL, &err));
    assert_fails(pq_lease_take(budget, &second, 60, &asked, &err), PQ_CANCELLED, "interrupted");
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
    assert_ok(pq_lease_take(budget, &huge, 1000, NULL, &err));
    assert_true(pq_budget_look(budget).oversized);
    assert_false(pq_lease_try_grow(budget, &huge, 1));
    pq_lease_end(budget, &huge);
    assert_false(pq_budget_look(budget).oversized);
    pq_budget_free(budget);
}

static void one_brief_lease_at_a_time_need_not_wait(void **state)
{
    pq_error err;
    pq_budget *budget = pq_budget_new(100);
    pq_cancel impatient = {.requested = true};
    pq_lease full = {0}, first = {.brief = true}, second = {.brief = true};
    assert_ok(pq_lease_take(budget, &full, 100, NULL, &err));
    assert_fails(pq_lease_take(budget, &first, 100 * PQ_MIB, &impatient, &err), PQ_CANCELLED,
                 "interrupted");
    assert_ok(pq_lease_take(budget, &first, 10, &impatient, &err));
    assert_fails(pq_lease_take(budget, &second, 10, &impatient, &err), PQ_CANCELLED, "interrupted");
    pq_lease_end(budget, &first);
    assert_ok(pq_lease_take(budget, &second, 10, &impatient, &err));
    pq_lease_end(budget, &second);
    pq_lease_end(budget, &full);
    pq_budget_free(budget);
}

static pq_status take_and_check(void *budget, size_t index, pq_error *err)
{
    pq_lease lease = {0};
    PQ_TRY(pq_lease_take(budget, &lease, 10 + index % 70, NULL, err));
    pq_lease_try_grow(budget, &lease, 20);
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
        cmocka_unit_test(one_who_must_wait_asks_the_holders_to_leave),
        cmocka_unit_test(a_lease_over_the_capacity_is_granted_alone),
        cmocka_unit_test(one_brief_lease_at_a_time_need_not_wait),
        cmocka_unit_test(many_at_once_stay_within_the_capacity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
