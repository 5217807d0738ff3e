#include "support/folder.h"

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "store/cache/entry.h"
#include "store/disk_cache.h"

#define CAPACITY_BYTES (256 * PQ_KIB)
enum { VALUE_BYTES = 8000 };

typedef struct {
    pq_runtime *runtime;
    char *folder, *directory;
    pq_disk_cache *cache;
} fixture;

static int set_up(void **state)
{
    fixture *f = *state = pq_alloc(1, sizeof *f);
    f->runtime = pq_runtime_new((pq_settings){0});
    f->folder = test_folder_new();
    f->directory = pq_format("%s/new/cache", f->folder);
    f->cache = pq_disk_cache_open(f->runtime, f->directory, CAPACITY_BYTES);
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    pq_disk_cache_close(f->cache);
    pq_runtime_free(f->runtime);
    test_folder_remove(f->folder);
    free(f->directory);
    free(f);
    return 0;
}

static void put(pq_disk_cache *cache, uint8_t number)
{
    uint8_t value[VALUE_BYTES];
    memset(value, number, sizeof value);
    pq_disk_cache_put(cache, (pq_bytes){&number, 1}, (pq_bytes){value, sizeof value});
}

static bool holds(pq_disk_cache *cache, uint8_t number)
{
    PQ_AUTO pq_blob *value = pq_disk_cache_get(cache, (pq_bytes){&number, 1});
    return value && value->size == VALUE_BYTES && value->data[VALUE_BYTES - 1] == number;
}

static glob_t files_of(const fixture *f)
{
    PQ_AUTO_FREE char *pattern = pq_format("%s/*/*/*", f->directory);
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    return found;
}

/* As du counts them. */
static uint64_t bytes_on_disk(const fixture *f)
{
    PQ_AUTO_FREE char *pattern = pq_format("%s/{*,*/*,*/*/*}", f->directory);
    glob_t found;
    assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &found), 0);
    uint64_t total = 0;
    struct stat status;
    for (size_t i = 0; i < found.gl_pathc; i++)
        total += stat(found.gl_pathv[i], &status) == 0 ? (uint64_t)status.st_blocks * 512 : 0;
    globfree(&found);
    return total;
}

static void is_private_and_made_by_the_first_put(void **state)
{
    fixture *f = *state;
    struct stat status;
    assert_false(holds(f->cache, 1));
    assert_int_not_equal(stat(f->directory, &status), 0);
    put(f->cache, 1);
    assert_true(holds(f->cache, 1));
    assert_int_equal(stat(f->directory, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);
    assert_int_equal(f->runtime->counters.cache_hit_bytes, VALUE_BYTES);
}

static void every_damaged_byte_and_cut_breaks_the_seal(void **state)
{
    (void)state;
    uint8_t file[5 + PQ_CHECKSUM_BYTES] = "value";
    pq_bytes value;
    pq_cache_entry_checksum("name", (pq_bytes){file, 5}, file + 5);
    assert_true(pq_cache_entry_open("name", (pq_bytes){file, sizeof file}, &value));
    assert_true(pq_bytes_is(value, "value"));
    assert_false(pq_cache_entry_open("other", (pq_bytes){file, sizeof file}, &value));
    for (size_t i = 0; i < sizeof file; i++) {
        assert_false(pq_cache_entry_open("name", (pq_bytes){file, i}, &value));
        file[i] ^= 1;
        assert_false(pq_cache_entry_open("name", (pq_bytes){file, sizeof file}, &value));
        file[i] ^= 1;
    }
}

static void a_damaged_file_is_a_miss_and_is_removed(void **state)
{
    fixture *f = *state;
    put(f->cache, 1);
    glob_t found = files_of(f);
    assert_int_equal(truncate(found.gl_pathv[0], 100), 0);
    assert_null(pq_disk_cache_get(f->cache, pq_bytes_of("\1")));
    assert_int_not_equal(access(found.gl_pathv[0], F_OK), 0);
    globfree(&found);
}

/* Makes every file older, since the file system's clock is too coarse to order quick puts. */
static void let_time_pass(const fixture *f)
{
    glob_t found = files_of(f);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        assert_int_equal(stat(found.gl_pathv[i], &status), 0);
        status.st_mtim.tv_sec--;
        utimensat(AT_FDCWD, found.gl_pathv[i], (struct timespec[]){status.st_mtim, status.st_mtim},
                  0);
    }
    globfree(&found);
}

static void two_mounts_share_one_bound_and_keep_what_is_used(void **state)
{
    fixture *f = *state;
    pq_disk_cache *other = pq_disk_cache_open(f->runtime, f->directory, CAPACITY_BYTES);
    for (uint8_t number = 0; number < 100; number++) {
        put(number % 2 ? other : f->cache, number);
        assert_true(holds(other, 0));
        assert_in_range(bytes_on_disk(f), 1, CAPACITY_BYTES);
        let_time_pass(f);
    }
    assert_in_range(bytes_on_disk(f), CAPACITY_BYTES * 3 / 4, CAPACITY_BYTES);
    assert_false(holds(f->cache, 1));
    assert_true(holds(f->cache, 99));
    pq_disk_cache_close(other);
}

static void small_values_count_as_their_blocks_and_directories(void **state)
{
    fixture *f = *state;
    for (uint32_t number = 0; number < 1000; number++) {
        pq_bytes bytes = {(const uint8_t *)&number, sizeof number};
        pq_disk_cache_put(f->cache, bytes, bytes);
        assert_in_range(bytes_on_disk(f), 1, CAPACITY_BYTES);
    }
}

static void the_bound_survives_a_lost_ledger_and_spares_others_files(void **state)
{
    fixture *f = *state;
    PQ_AUTO_FREE char *ledger = pq_format("%s/v1/ledger", f->directory);
    PQ_AUTO_FREE char *foreign = pq_format("%s/v1/notes/mine", f->directory);
    test_folder_write(f->folder, "new/cache/v1/notes/mine", "");
    for (uint8_t number = 0; number < 60; number++) {
        put(f->cache, number);
        if (number % 10 == 0)
            assert_int_equal(unlink(ledger), 0);
        assert_in_range(bytes_on_disk(f), 1, CAPACITY_BYTES);
    }
    assert_int_equal(access(foreign, F_OK), 0);
}

static pq_status put_and_get(void *context, size_t index, pq_error *err)
{
    const fixture *f = context;
    uint8_t number = index % 50;
    put(f->cache, number);
    PQ_AUTO pq_blob *value = pq_disk_cache_get(f->cache, (pq_bytes){&number, 1});
    if (value && (value->size != VALUE_BYTES || value->data[0] != number))
        return pq_fail(err, PQ_CORRUPT, "another key's value");
    return PQ_OK;
}

static void threads_get_their_own_value_or_none(void **state)
{
    fixture *f = *state;
    pq_error err;
    assert_ok(pq_pool_for(f->runtime->io_pool, 600, put_and_get, f, &err));
    assert_in_range(bytes_on_disk(f), 1, 2 * CAPACITY_BYTES);
}

static void pieces_are_listed_by_key(void **state)
{
    fixture *f = *state;
    pq_bytes key = pq_bytes_of("a");
    pq_disk_cache_put(f->cache, key, pq_bytes_of("whole"));
    pq_disk_cache_put_piece(f->cache, key, 5000000000, pq_bytes_of("abc"));
    pq_disk_cache_put_piece(f->cache, pq_bytes_of("b"), 0, pq_bytes_of("other"));
    PQ_AUTO_ARRAY pq_pieces pieces = {0};
    pq_disk_cache_pieces(f->cache, key, &pieces);
    const pq_piece expected = {5000000000, 3};
    assert_int_equal(pieces.count, 1);
    assert_memory_equal(pieces.items, &expected, sizeof expected);
    PQ_AUTO pq_blob *value = pq_disk_cache_get_piece(f->cache, key, expected);
    assert_true(value && pq_bytes_is(pq_blob_bytes(value), "abc"));
}

static void a_cache_that_cannot_be_written_keeps_nothing(void **state)
{
    fixture *f = *state;
    test_folder_write(f->folder, "new", "a file is in the way");
    put(f->cache, 1);
    assert_false(holds(f->cache, 1));
    pq_error err;
    int fd;
    assert_ok(pq_disk_cache_scratch(f->cache, &fd, &err));
    struct stat status;
    assert_int_equal(fstat(fd, &status), 0);
    assert_int_equal(status.st_nlink, 0);
    close(fd);
}

#define WITH_CACHE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CACHE(is_private_and_made_by_the_first_put),
        cmocka_unit_test(every_damaged_byte_and_cut_breaks_the_seal),
        WITH_CACHE(a_damaged_file_is_a_miss_and_is_removed),
        WITH_CACHE(two_mounts_share_one_bound_and_keep_what_is_used),
        WITH_CACHE(small_values_count_as_their_blocks_and_directories),
        WITH_CACHE(the_bound_survives_a_lost_ledger_and_spares_others_files),
        WITH_CACHE(threads_get_their_own_value_or_none),
        WITH_CACHE(pieces_are_listed_by_key),
        WITH_CACHE(a_cache_that_cannot_be_written_keeps_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
