#include "base/page_cache.h"
#include "support/unit.h"

/* Pages of a little under 1 MiB, so that a size in MiB is a number of pages. */
#define PAGE_BYTES (PQ_MIB - PQ_KIB)
enum { CAPACITY = 20, RECENT = 5 };

typedef struct {
    pq_budget *budget;
    pq_page_cache *cache;
    size_t loads;
    bool fails, is_costly;
} subject;

static int set_up(void **state)
{
    subject *self = *state = pq_alloc(1, sizeof *self);
    self->budget = pq_budget_new(CAPACITY * PQ_MIB);
    self->cache = pq_page_cache_new(self->budget, RECENT * PQ_MIB);
    return 0;
}

static int tear_down(void **state)
{
    subject *self = *state;
    pq_page_cache_free(self->cache);
    pq_budget_free(self->budget);
    free(self);
    return 0;
}

static pq_status load(void *context, pq_pin *pin, void **object, pq_error *err)
{
    subject *self = context;
    self->loads++;
    pq_pin_resize(pin, PAGE_BYTES);
    if (self->is_costly)
        pq_pin_mark_costly(pin);
    if (self->fails)
        return pq_fail(err, PQ_IO, "no page");
    *object = pq_shared_new(1, NULL);
    return PQ_OK;
}

/* Pins and unpins the pages from `first` up to `end`, and says how many had to be loaded. */
static size_t visit(subject *self, uint8_t first, uint8_t end, void (*unpin)(pq_pin *))
{
    pq_error err;
    self->loads = 0;
    for (uint8_t key = first; key < end; key++) {
        pq_pin *pin;
        assert_ok(
            pq_page_cache_pin(self->cache, (pq_bytes){&key, 1}, load, self, NULL, &pin, &err));
        unpin(pin);
    }
    return self->loads;
}

static void take(subject *self, pq_lease *lease, uint64_t buffer_mib)
{
    pq_error err;
    pq_lease_size size = {.buffer_bytes = buffer_mib * PQ_MIB};
    assert_ok(pq_lease_take(self->budget, lease, size, NULL, &err));
    pq_page_cache_trim(self->cache);
}

static void a_long_scan_keeps_its_recent_pages_and_pushes_out_no_parked_one(void **state)
{
    subject *self = *state;
    assert_int_equal(visit(self, 0, 10, pq_pin_park), 10);
    assert_int_equal(visit(self, 100, 200, pq_pin_pass), 100);
    assert_int_equal(pq_page_cache_bytes(self->cache) / PAGE_BYTES, 10 + 2);
    assert_int_equal(visit(self, 198, 200, pq_pin_pass), 0);
    self->is_costly = true;
    assert_int_equal(visit(self, 200, 250, pq_pin_pass), 50);
    assert_int_equal(pq_page_cache_bytes(self->cache) / PAGE_BYTES, 10 + 1 + RECENT + 1);
    assert_int_equal(visit(self, 250 - RECENT, 250, pq_pin_pass), 0);
    assert_int_equal(visit(self, 0, 10, pq_pin_park), 0);
}

static void passed_pages_are_kept_for_another_scan(void **state)
{
    subject *self = *state;
    pq_lease first = {0}, second = {0};
    take(self, &first, 1);
    take(self, &second, 1);
    assert_int_equal(visit(self, 0, CAPACITY / 2 - 1, pq_pin_pass), CAPACITY / 2 - 1);
    assert_int_equal(visit(self, 0, CAPACITY / 2 - 1, pq_pin_pass), 0);
    pq_lease_end(self->budget, &first);
    pq_lease_end(self->budget, &second);
}

static void a_lease_takes_its_room_from_pages_that_are_not_pinned(void **state)
{
    pq_error err;
    subject *self = *state;
    pq_pin *held;
    pq_lease lease = {0};
    assert_ok(pq_page_cache_pin(self->cache, pq_bytes_of("\1"), load, self, NULL, &held, &err));
    visit(self, 10, 50, pq_pin_park);
    assert_int_equal(pq_page_cache_bytes(self->cache) / PAGE_BYTES, CAPACITY);
    take(self, &lease, 12);
    assert_int_equal(pq_page_cache_bytes(self->cache) / PAGE_BYTES, CAPACITY - 12);
    pq_page_cache_clear(self->cache);
    assert_int_equal(visit(self, 1, 2, pq_pin_pass), 0);
    pq_pin_pass(held);
    pq_lease_end(self->budget, &lease);
}

static void a_failure_is_neither_kept_nor_counted(void **state)
{
    pq_error err;
    subject *self = *state;
    pq_pin *pin;
    self->fails = true;
    assert_fails(pq_page_cache_pin(self->cache, pq_bytes_of("\1"), load, self, NULL, &pin, &err),
                 PQ_IO, "no page");
    assert_int_equal(pq_page_cache_bytes(self->cache), 0);
    self->fails = false;
    assert_int_equal(visit(self, 1, 2, pq_pin_pass), 1);
}

#define with_cache(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_cache(a_long_scan_keeps_its_recent_pages_and_pushes_out_no_parked_one),
        with_cache(passed_pages_are_kept_for_another_scan),
        with_cache(a_lease_takes_its_room_from_pages_that_are_not_pinned),
        with_cache(a_failure_is_neither_kept_nor_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
