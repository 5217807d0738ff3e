/* The fetcher over a source that computes its bytes, counts them, and can be held up or fail. */
#include "support/folder.h"

#include <unistd.h>

#include "store/fetch/fetcher.h"

#define FILE_BYTES (16 * PQ_MIB)
#define MEMORY_BYTES (2 * PQ_MIB)

typedef struct {
    pq_runtime *runtime;
    char *folder;
    pq_disk_cache *disk;
    pq_fetcher *fetcher;
    pq_fetched_file *file;

    _Atomic uint64_t requests, bytes, cancelled, furthest;
    _Atomic uint64_t held_from; /* a fetch at or past this offset waits */
    atomic_bool failing;
} fixture;

static uint8_t byte_at(uint64_t offset)
{
    return (uint8_t)(offset * 2654435761U >> 13);
}

static pq_status fetch(void *context, const char *path, const pq_stat *stat, pq_range range,
                       const pq_cancel *cancel, bool *worth_saving, pq_error *err)
{
    (void)path, (void)stat, (void)worth_saving;
    fixture *f = context;
    f->requests++;
    f->bytes += range.size;
    for (uint64_t seen = 0; seen < range.offset + range.size;)
        atomic_compare_exchange_weak(&f->furthest, &seen, range.offset + range.size);
    while (range.offset >= f->held_from && !pq_cancel_requested(cancel))
        usleep(200);
    f->cancelled += pq_cancel_requested(cancel);
    PQ_TRY(pq_cancel_check(cancel, err));
    if (f->failing)
        return pq_fail(err, PQ_IO, "the source is down");
    for (uint64_t i = 0; i < range.size; i++)
        range.into[i] = byte_at(range.offset + i);
    return PQ_OK;
}

static pq_fetched_file *open_file(const fixture *f, uint64_t version)
{
    return pq_fetcher_open(f->fetcher, "a",
                           &(pq_stat){.size = FILE_BYTES, .version = {0, version}});
}

static void stop(fixture *f)
{
    if (f->file)
        pq_fetcher_close(PQ_STEAL(f->file));
    pq_fetcher_free(PQ_STEAL(f->fetcher));
}

static void restart(fixture *f, pq_disk_cache *disk)
{
    stop(f);
    f->requests = f->bytes = 0;
    f->fetcher = pq_fetcher_new(MEMORY_BYTES, disk, fetch, f);
    f->file = open_file(f, 0);
}

static int set_up(void **state)
{
    fixture *f = *state = pq_alloc(1, sizeof *f);
    f->runtime = pq_runtime_new((pq_settings){0});
    f->folder = test_folder_new();
    f->disk = pq_disk_cache_open(f->runtime, f->folder, 4 * PQ_MIB);
    f->held_from = FILE_BYTES;
    restart(f, NULL);
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    stop(f);
    pq_disk_cache_close(f->disk);
    pq_runtime_free(f->runtime);
    test_folder_remove(f->folder);
    free(f);
    return 0;
}

static pq_status read_and_check(pq_fetched_file *file, pq_range *ranges, size_t count,
                                const pq_cancel *cancel, pq_error *err)
{
    PQ_AUTO_ARENA pq_arena arena = {0};
    for (size_t r = 0; r < count; r++)
        ranges[r].into = pq_arena_alloc(&arena, ranges[r].size, 1);
    PQ_TRY(pq_fetcher_read(file, ranges, count, cancel, err));
    for (size_t r = 0; r < count; r++)
        for (uint64_t i = 0; i < ranges[r].size; i++)
            if (ranges[r].into[i] != byte_at(ranges[r].offset + i))
                return pq_fail(err, PQ_CORRUPT, "a wrong byte");
    return PQ_OK;
}

static pq_status read_one(const fixture *f, uint64_t offset, uint64_t size, pq_error *err)
{
    return read_and_check(f->file, &(pq_range){offset, size, NULL}, 1, NULL, err);
}

static void merges_neighbours_and_fetches_nothing_twice(void **state)
{
    fixture *f = *state;
    pq_error err;
    pq_range ranges[] = {{1100, 70, NULL}, {1000, 100, NULL}, {900000, 67, NULL}, {5, 0, NULL}};
    assert_ok(read_and_check(f->file, ranges, PQ_COUNT(ranges), NULL, &err));
    assert_int_equal(f->requests, 2);
    assert_int_equal(f->bytes, 237);
    assert_ok(read_one(f, 990, 190, &err));
    assert_int_equal(f->bytes, 257);
}

static void bridges_gaps_only_between_ranges_that_it_lacks(void **state)
{
    fixture *f = *state;
    pq_error err;
    pq_range ranges[] = {{0, 100, NULL}, {10100, 100, NULL}, {20201, 100, NULL}};
    pq_fetcher_prefetch(f->file, ranges, PQ_COUNT(ranges), 10000);
    assert_ok(read_and_check(f->file, ranges, PQ_COUNT(ranges), NULL, &err));
    assert_int_equal(f->requests, 2);
    assert_int_equal(f->bytes, 10200 + 100);
    pq_fetcher_prefetch(f->file, ranges, PQ_COUNT(ranges), 20000);
    assert_ok(read_one(f, 15000, 100, &err));
    assert_int_equal(f->bytes, 10200 + 200);
}

static void a_few_bytes_bring_their_block(void **state)
{
    fixture *f = *state;
    pq_error err;
    for (uint64_t offset = 8192; offset < 8192 + 4096; offset += 32)
        assert_ok(read_one(f, offset, 32, &err));
    assert_int_equal(f->requests, 1);
    assert_int_equal(f->bytes, 4096);
}

static void small_reads_are_served_from_a_prefetch_larger_than_memory(void **state)
{
    fixture *f = *state;
    pq_error err;
    const uint64_t size = 3 * MEMORY_BYTES, page = 4096;
    pq_fetcher_prefetch(f->file, &(pq_range){0, size, NULL}, 1, 0);
    assert_ok(read_one(f, 0, page, &err));
    assert_in_range(f->bytes, 1, MEMORY_BYTES + 64 * PQ_KIB);
    for (uint64_t offset = page; offset < size; offset += page)
        assert_ok(read_one(f, offset, page, &err));
    assert_int_equal(f->bytes, size);
    assert_in_range(f->requests, 1, size / page / 8);
}

static void what_is_forgone_makes_room_for_what_follows(void **state)
{
    fixture *f = *state;
    pq_fetcher_prefetch(f->file, &(pq_range){0, 2 * MEMORY_BYTES, NULL}, 1, 0);
    pq_fetcher_forgo(f->file, (pq_range){0, MEMORY_BYTES * 3 / 2, NULL});
    pq_fetcher_forgo(f->file, (pq_range){FILE_BYTES - 10, 10, NULL}); /* never asked for */
    while (f->furthest < 2 * MEMORY_BYTES) /* nothing else would ever start those */
        usleep(200);
    assert_in_range(f->bytes, MEMORY_BYTES / 2, MEMORY_BYTES * 3 / 2);
}

static void a_read_passes_stuck_prefetches_and_a_close_abandons_them(void **state)
{
    fixture *f = *state;
    pq_error err;
    f->held_from = PQ_MIB;
    pq_fetcher_prefetch(f->file, &(pq_range){PQ_MIB, FILE_BYTES - PQ_MIB, NULL}, 1, 0);
    assert_ok(read_one(f, 0, 100, &err));
    stop(f);
    assert_in_range(f->cancelled, 1, 32);
    assert_int_equal(f->cancelled, f->requests - 1);
}

static void a_cancelled_or_failed_read_can_be_made_again(void **state)
{
    fixture *f = *state;
    pq_error err;
    pq_cancel cancel = {.requested = true};
    f->held_from = 0;
    assert_fails(read_and_check(f->file, &(pq_range){0, 9, NULL}, 1, &cancel, &err), PQ_CANCELLED,
                 "interrupted");
    f->failing = true;
    f->held_from = FILE_BYTES;
    assert_fails(read_one(f, 0, 9, &err), PQ_IO, "down");
    f->failing = false;
    assert_ok(read_one(f, 0, 9, &err));
}

static void the_disk_serves_other_pieces_of_the_same_version(void **state)
{
    fixture *f = *state;
    pq_error err;
    restart(f, f->disk);
    assert_ok(read_one(f, 1000, 300000, &err));
    uint8_t overlapping[100];
    for (size_t i = 0; i < sizeof overlapping; i++)
        overlapping[i] = byte_at(999 + i);
    pq_fetcher_keep(f->file, 999, (pq_bytes){overlapping, sizeof overlapping});
    restart(f, f->disk);
    for (uint64_t offset = 999; offset < 290000; offset += 7001)
        assert_ok(read_one(f, offset, 9000, &err));
    assert_int_equal(f->requests, 0);

    pq_fetched_file *next_version = open_file(f, 1);
    assert_ok(read_and_check(next_version, &(pq_range){1000, 10, NULL}, 1, NULL, &err));
    pq_fetcher_close(next_version);
    assert_int_equal(f->requests, 1);
}

static pq_range random_range(uint64_t *seed)
{
    uint64_t size = test_random(seed) % ((uint64_t)16 << test_random(seed) % 16);
    return (pq_range){test_random(seed) % (FILE_BYTES / 4 - size), size, NULL};
}

static pq_status read_at_random(void *context, size_t index, pq_error *err)
{
    uint64_t seed = index;
    pq_fetched_file *file = open_file(context, 1 + index % 5);
    pq_range ranges[] = {random_range(&seed), random_range(&seed), random_range(&seed)};
    pq_fetcher_prefetch(file, ranges, 2, 0);
    pq_cancel cancel = {.requested = index % 7 == 0};
    pq_status status = read_and_check(file, ranges + 1, 2, &cancel, err);
    pq_fetcher_close(file);
    return status == PQ_CANCELLED && cancel.requested ? PQ_OK : status;
}

static void many_readers_get_the_right_bytes_as_memory_and_disk_overflow(void **state)
{
    fixture *f = *state;
    pq_error err;
    assert_ok(pq_pool_for(f->runtime->io_pool, 500, read_at_random, f, &err));
    restart(f, f->disk);
    assert_ok(pq_pool_for(f->runtime->io_pool, 500, read_at_random, f, &err));
}

#define WITH_FETCHER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FETCHER(merges_neighbours_and_fetches_nothing_twice),
        WITH_FETCHER(bridges_gaps_only_between_ranges_that_it_lacks),
        WITH_FETCHER(a_few_bytes_bring_their_block),
        WITH_FETCHER(small_reads_are_served_from_a_prefetch_larger_than_memory),
        WITH_FETCHER(what_is_forgone_makes_room_for_what_follows),
        WITH_FETCHER(a_read_passes_stuck_prefetches_and_a_close_abandons_them),
        WITH_FETCHER(a_cancelled_or_failed_read_can_be_made_again),
        WITH_FETCHER(the_disk_serves_other_pieces_of_the_same_version),
        WITH_FETCHER(many_readers_get_the_right_bytes_as_memory_and_disk_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
