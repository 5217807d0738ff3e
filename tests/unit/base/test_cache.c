#include <unistd.h>

#include "base/cache.h"
#include "base/pool.h"
#include "support/unit.h"

typedef struct {
    pq_cache *cache;
    atomic_int loads;
    int failures; /* the first so many loads fail */
} source;

static pq_status load_slowly(void *context, void **object, size_t *bytes, pq_error *err)
{
    source *from = context;
    usleep(5000);
    if (from->loads++ < from->failures)
        return pq_fail(err, PQ_IO, "down");
    *object = pq_blob_copy(pq_bytes_of("value"));
    *bytes = 1;
    return PQ_OK;
}

static pq_status get(void *context, size_t index, pq_error *err)
{
    source *from = context;
    PQ_AUTO void *object = NULL;
    return pq_cache_get(from->cache, pq_bytes_of("key"), load_slowly, from, NULL, &object, err);
}

static bool holds(pq_cache *cache, const char *key)
{
    PQ_AUTO void *object = pq_cache_peek(cache, pq_bytes_of(key));
    return object != NULL;
}

static void misses_at_one_time_share_a_load(void **state)
{
    pq_error err;
    source from = {.cache = pq_cache_new(PQ_MIB)};
    pq_pool *pool = pq_pool_new(8);
    assert_ok(pq_pool_for(pool, 8, get, &from, &err));
    assert_int_equal(from.loads, 1);
    pq_pool_free(pool);
    pq_cache_free(from.cache);
}

static void a_failure_is_not_remembered(void **state)
{
    pq_error err;
    source from = {.cache = pq_cache_new(PQ_MIB), .failures = 1};
    assert_fails(get(&from, 0, &err), PQ_IO, "down");
    assert_ok(get(&from, 0, &err));
    pq_cache_free(from.cache);
}

static void the_least_recently_used_goes_first(void **state)
{
    pq_cache *cache = pq_cache_new(25 * PQ_KIB);
    PQ_AUTO pq_blob *object = pq_blob_copy(pq_bytes_of(""));
    pq_cache_put(cache, pq_bytes_of("a"), object, 10 * PQ_KIB);
    pq_cache_put(cache, pq_bytes_of("b"), object, 10 * PQ_KIB);
    assert_true(holds(cache, "a"));
    pq_cache_put(cache, pq_bytes_of("c"), object, 10 * PQ_KIB);
    assert_true(holds(cache, "a") && holds(cache, "c"));
    assert_false(holds(cache, "b"));

    pq_cache_put(cache, pq_bytes_of("huge"), object, PQ_MIB);
    assert_true(holds(cache, "huge"));
    assert_false(holds(cache, "c"));
    pq_cache_free(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(misses_at_one_time_share_a_load),
        cmocka_unit_test(a_failure_is_not_remembered),
        cmocka_unit_test(the_least_recently_used_goes_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
