/* Objects that are counted from before they are loaded until their last holder lets them go. */
#include "base/cache.h"
#include "base/pool.h"
#include "support/unit.h"

#define CAPACITY (100 * PQ_KIB)

typedef struct {
    pq_cache *cache;
    const char *key;
    size_t bytes;
    const pq_cancel *cancel;
    uint64_t counted_while_loading;
} request;

static pq_status load(void *context, void **object, size_t *bytes, pq_error *err)
{
    request *r = context;
    PQ_TRY(pq_cache_reserve(r->cache, pq_bytes_of(r->key), r->bytes, r->cancel, err));
    r->counted_while_loading = pq_cache_bytes(r->cache);
    *object = pq_shared_new(1, NULL);
    *bytes = r->bytes;
    return PQ_OK;
}

/* Gives NULL if the load would have to wait. */
static void *try_get(pq_cache *cache, const char *key, size_t bytes, bool brief)
{
    request r = {cache, key, bytes, &(pq_cancel){.requested = true}, 0};
    void *object = NULL;
    pq_error err;
    pq_status status = (brief ? pq_cache_get_briefly : pq_cache_get)(cache, pq_bytes_of(key), load,
                                                                     &r, NULL, &object, &err);
    return status == PQ_OK ? object : NULL;
}

static bool holds(pq_cache *cache, const char *key)
{
    PQ_AUTO void *object = pq_cache_peek(cache, pq_bytes_of(key));
    return object != NULL;
}

static void put(pq_cache *cache, const char *key, size_t bytes)
{
    PQ_AUTO void *object = pq_shared_new(1, NULL);
    pq_cache_put(cache, pq_bytes_of(key), object, bytes);
}

static void room_is_made_before_the_load(void **state)
{
    pq_cache *cache = pq_cache_new(CAPACITY);
    pq_release(try_get(cache, "old", 60 * PQ_KIB, false));
    request r = {.cache = cache, .key = "new", .bytes = 70 * PQ_KIB};
    void *object = NULL;
    pq_error err;
    assert_ok(pq_cache_get(cache, pq_bytes_of("new"), load, &r, NULL, &object, &err));
    assert_int_equal(r.counted_while_loading, 70 * PQ_KIB);
    pq_release(object);
    pq_cache_free(cache);
}

static void an_object_in_use_stays_and_blocks_nobody(void **state)
{
    pq_cache *cache = pq_cache_new(CAPACITY);
    void *first = try_get(cache, "a", 2 * CAPACITY, false);
    void *second = try_get(cache, "b", 2 * CAPACITY, false);
    assert_true(first && second && pq_cache_bytes(cache) >= 4 * CAPACITY);
    pq_release(first);
    pq_release(second);
    put(cache, "x", PQ_KIB);
    put(cache, "y", PQ_KIB);
    assert_false(holds(cache, "a"));
    assert_true(holds(cache, "b") && holds(cache, "x") && holds(cache, "y"));
    pq_cache_free(cache);
}

static void a_brief_use_holds_up_large_loads_only(void **state)
{
    pq_cache *cache = pq_cache_new(CAPACITY);
    void *first = try_get(cache, "a", 2 * CAPACITY, true);
    assert_non_null(first);
    assert_null(try_get(cache, "b", CAPACITY / 2, false));
    void *small = try_get(cache, "c", PQ_KIB, false);
    assert_non_null(small);
    pq_release(small);
    pq_release(first);
    pq_cache_end_brief_use(cache, pq_bytes_of("a"));
    void *second = try_get(cache, "b", CAPACITY / 2, false);
    assert_non_null(second);
    assert_false(holds(cache, "a"));
    pq_release(second);
    pq_cache_free(cache);
}

static pq_status use_briefly(void *cache, size_t index, pq_error *err)
{
    PQ_AUTO_FREE char *key = pq_format("%zu", index);
    request r = {.cache = cache, .key = key, .bytes = 2 * CAPACITY};
    void *object;
    PQ_TRY(pq_cache_get_briefly(cache, pq_bytes_of(key), load, &r, NULL, &object, err));
    pq_status status = pq_sleep_until(pq_clock_ms() + 1, NULL, err);
    pq_release(object);
    pq_cache_end_brief_use(cache, pq_bytes_of(key));
    return r.counted_while_loading == r.bytes ? status : pq_fail(err, PQ_LIMIT, "two at once");
}

static void objects_over_the_capacity_take_turns(void **state)
{
    pq_cache *cache = pq_cache_new(CAPACITY);
    pq_pool *pool = pq_pool_new(8);
    pq_error err;
    assert_ok(pq_pool_for(pool, 32, use_briefly, cache, &err));
    pq_pool_free(pool);
    pq_cache_free(cache);
}

static void charges_push_objects_out_and_stop_at_half(void **state)
{
    pq_cache *cache = pq_cache_new(CAPACITY);
    put(cache, "old", 40 * PQ_KIB);
    put(cache, "new", 40 * PQ_KIB);
    assert_true(pq_cache_try_charge(cache, CAPACITY / 2));
    assert_false(holds(cache, "old"));
    assert_false(pq_cache_try_charge(cache, 1));
    pq_cache_refund(cache, CAPACITY / 2);
    assert_true(pq_cache_bytes(cache) < CAPACITY / 2);
    pq_cache_free(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(room_is_made_before_the_load),
        cmocka_unit_test(an_object_in_use_stays_and_blocks_nobody),
        cmocka_unit_test(a_brief_use_holds_up_large_loads_only),
        cmocka_unit_test(objects_over_the_capacity_take_turns),
        cmocka_unit_test(charges_push_objects_out_and_stop_at_half),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
