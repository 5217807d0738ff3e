#include "base/pool.h"
#include "support/unit.h"

static pq_status add_index(void *sum, size_t index, pq_error *err)
{
    *(atomic_size_t *)sum += index;
    return PQ_OK;
}

static pq_status fail_from_ten(void *context, size_t index, pq_error *err)
{
    return index < 10 ? PQ_OK : pq_fail(err, PQ_IO, "task %zu.", index);
}

typedef struct {
    pq_pool *pool;
    atomic_size_t sum;
} nest;

static pq_status loop_inside(void *context, size_t index, pq_error *err)
{
    nest *outer = context;
    return pq_pool_for(outer->pool, 100, add_index, &outer->sum, err);
}

static void count_job(void *count)
{
    ++*(atomic_size_t *)count;
}

static void loops_nest_on_a_pool_that_is_full(void **state)
{
    pq_error err;
    nest outer = {.pool = pq_pool_new(2)};
    assert_ok(pq_pool_for(outer.pool, 20, loop_inside, &outer, &err));
    assert_int_equal(outer.sum, 20 * 4950);
    pq_pool_free(outer.pool);
}

static void a_loop_reports_its_lowest_failure(void **state)
{
    pq_error err;
    pq_pool *pool = pq_pool_new(8);
    for (int i = 0; i < 100; i++)
        assert_fails(pq_pool_for(pool, 1000, fail_from_ten, NULL, &err), PQ_IO, "task 10.");
    pq_pool_free(pool);
}

static void draining_waits_for_every_job(void **state)
{
    pq_pool *pool = pq_pool_new(3);
    atomic_size_t count = 0;
    for (int i = 0; i < 1000; i++)
        pq_pool_submit(pool, count_job, &count);
    pq_pool_drain(pool);
    assert_int_equal(count, 1000);
    assert_false(pq_pool_drain(pool));
    pq_pool_free(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_nest_on_a_pool_that_is_full),
        cmocka_unit_test(a_loop_reports_its_lowest_failure),
        cmocka_unit_test(draining_waits_for_every_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
