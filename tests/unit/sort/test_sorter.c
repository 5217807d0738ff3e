/* The sorter against qsort(), with keys that are alike for long, in memory and through many runs.
 */
#include "support/unit.h"

#include "base/arena.h"
#include "sort/sorter.h"

enum { RECORDS = 60000, THREADS = 3, UNIT_BYTES = 2 };

typedef PQ_ARRAY(pq_bytes) key_array;

typedef struct {
    key_array ranges[PQ_MOST_RANGES];
    pq_arena arenas[THREADS];
} result;

static pq_status keep_range(void *context, pq_merge *merge, size_t range, unsigned worker,
                            pq_error *err)
{
    result *found = context;
    for (const pq_record *record;;) {
        PQ_TRY(pq_merge_next(merge, &record, err));
        if (!record)
            return PQ_OK;
        if (!pq_bytes_equal(record->key, record->value))
            return pq_fail(err, PQ_CORRUPT, "a value has left its key");
        pq_array_push(&found->ranges[range], pq_arena_keep(&found->arenas[worker], record->key));
    }
}

static pq_bytes random_key(uint64_t *seed, pq_arena *arena)
{
    size_t size = UNIT_BYTES + test_random(seed) % (test_random(seed) % 5000 ? 70 : 200000);
    uint8_t *key = pq_arena_alloc(arena, size, 1);
    for (size_t i = 0; i < size; i++)
        key[i] = i < UNIT_BYTES || test_random(seed) % 16 == 0 ? 252 + test_random(seed) % 4 : 1;
    return (pq_bytes){key, size};
}

static int by_bytes(const void *a, const void *b)
{
    return pq_bytes_compare(*(const pq_bytes *)a, *(const pq_bytes *)b);
}

static size_t unit_bytes(const pq_record *record)
{
    return UNIT_BYTES;
}

static void check(pq_sorter_options options, uint64_t memory_bytes)
{
    pq_error err;
    options.runtime =
        pq_runtime_new((pq_settings){.memory_bytes = memory_bytes, .threads = THREADS});
    pq_sorter *sorter = pq_sorter_new(options);
    PQ_AUTO_ARENA pq_arena arena = {0};
    pq_bytes *keys = pq_arena_alloc(&arena, RECORDS, sizeof *keys);
    uint64_t seed = memory_bytes;
    for (size_t i = 0; i < RECORDS; i++) {
        uint8_t *value;
        keys[i] = random_key(&seed, &arena);
        assert_ok(
            pq_lane_add(pq_sorter_lane(sorter, i % THREADS), keys[i], keys[i].size, &value, &err));
        if (value)
            memcpy(value, keys[i].data, keys[i].size);
    }
    result found = {0};
    assert_ok(pq_sorter_merge(sorter, (pq_merge_reader){keep_range, &found}, NULL, &err));

    qsort(keys, RECORDS, sizeof *keys, by_bytes);
    size_t next = 0, ranges = 0;
    for (key_array *range = found.ranges; range < found.ranges + PQ_MOST_RANGES; range++) {
        if (next && range->count && options.unit_bytes)
            assert_memory_not_equal(range->items->data, keys[next - 1].data, UNIT_BYTES);
        ranges += range->count > 0;
        PQ_EACH (key, range)
            assert_true(next < RECORDS && pq_bytes_equal(*key, keys[next++]));
        pq_array_free(range);
    }
    assert_int_equal(next, options.limit ? options.limit : RECORDS);
    assert_true(options.limit || ranges > 1);
    for (size_t i = 0; i < THREADS; i++)
        pq_arena_free(&found.arenas[i]);
    pq_release(sorter);
    pq_runtime_free(options.runtime);
}

static void check_in_memory_and_on_disk(pq_sorter_options options)
{
    check(options, 256 * PQ_MIB);
    check(options, 8 * PQ_MIB);
    check(options, PQ_MIB / 2);
}

static void test_records_come_in_order(void **state)
{
    check_in_memory_and_on_disk((pq_sorter_options){0});
}

static void test_no_unit_is_cut(void **state)
{
    check_in_memory_and_on_disk((pq_sorter_options){.unit_bytes = unit_bytes});
}

static void test_a_limit_keeps_the_first(void **state)
{
    check_in_memory_and_on_disk((pq_sorter_options){.limit = 1});
    check_in_memory_and_on_disk((pq_sorter_options){.limit = 5000});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_records_come_in_order),
        cmocka_unit_test(test_no_unit_is_cut),
        cmocka_unit_test(test_a_limit_keeps_the_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
