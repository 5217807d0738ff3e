#include "support/folder.h"

#include <fcntl.h>
#include <unistd.h>

#include "store/store.h"

/* The working directory is a fresh folder. The store's root is "src", and is mounted on "src/mnt".
 */
typedef struct {
    pq_runtime *runtime;
    char *folder;
    pq_store *store;
} fixture;

static int set_up(void **state)
{
    fixture *f = *state = pq_alloc(1, sizeof *f);
    f->runtime = pq_runtime_new((pq_settings){0});
    f->folder = test_folder_new();
    test_folder_write(f->folder, "src/a", "first");
    test_folder_write(f->folder, "src/mnt/hidden", "");
    test_folder_write(f->folder, "beside/b", "");
    pq_error err;
    pq_store_options options = {.mountpoint = "src/mnt"};
    return chdir(f->folder) || pq_store_open(f->runtime, "src", &options, NULL, &f->store, &err);
}

static int tear_down(void **state)
{
    fixture *f = *state;
    pq_store_close(f->store);
    pq_runtime_free(f->runtime);
    int failed = chdir("/");
    test_folder_remove(f->folder);
    free(f);
    return failed;
}

static void assert_names(const fixture *f, unsigned above, const char *path, const char *expected)
{
    pq_error err;
    PQ_AUTO pq_listing *listing = NULL;
    assert_ok(pq_store_list_above(f->store, above, path, NULL, &listing, &err));
    PQ_AUTO_BUFFER pq_buffer names = {0};
    for (size_t i = 0; i < listing->count; i++)
        pq_buffer_printf(&names, "%s%s ", listing->entries[i].name,
                         listing->entries[i].stat.is_directory ? "/"
                         : listing->entries[i].is_broken       ? "?"
                                                               : "");
    assert_string_equal(pq_buffer_text(&names), expected);
}

static void link_to(const char *target, const char *name)
{
    assert_int_equal(symlink(target, name), 0);
}

static void follows_links_but_not_loops(void **state)
{
    fixture *f = *state;
    link_to("a", "src/file");
    link_to("../beside", "src/out");
    link_to("../src", "beside/back");
    link_to("nowhere", "src/dangling");
    link_to("self", "src/self");
    link_to(".", "src/here");
    link_to("..", "src/up");
    assert_int_equal(mkfifo("src/fifo", 0600), 0);
    assert_int_equal(chdir("/"), 0);
    assert_names(f, 0, "", "a dangling? file here? out/ self? up? ");
    assert_names(f, 0, "out", "b back? ");
    assert_names(f, 1, "", "beside/ src/ ");

    pq_error err;
    pq_stat stat;
    assert_fails(pq_store_stat(f->store, "out/back", NULL, &stat, &err), PQ_NOT_FOUND, "loop");
    assert_fails(pq_store_stat(f->store, "fifo", NULL, &stat, &err), PQ_NOT_FOUND, "src/fifo");
    assert_fails(pq_store_stat(f->store, "../beside", NULL, &stat, &err), PQ_NOT_FOUND, "beneath");
    pq_listing *none;
    assert_fails(pq_store_list_above(f->store, 1000, "", NULL, &none, &err), PQ_NOT_FOUND, "");
}

static void never_enters_the_mount_point(void **state)
{
    fixture *f = *state;
    link_to("mnt/hidden", "src/into");
    link_to("mnt/../a", "src/through");
    assert_names(f, 0, "", "a ");
    pq_error err;
    pq_stat stat;
    assert_fails(pq_store_stat(f->store, "mnt/hidden", NULL, &stat, &err), PQ_NOT_FOUND, "mount");
    pq_store *none;
    assert_fails(pq_store_open(f->runtime, "src/a", &(pq_store_options){.mountpoint = "src"}, NULL,
                               &none, &err),
                 PQ_NOT_FOUND, "mount point");
}

static pq_object *open_a(const fixture *f, pq_stat *stat)
{
    pq_error err;
    pq_object *object;
    assert_ok(pq_store_stat(f->store, "a", NULL, stat, &err));
    assert_ok(pq_object_open(f->store, "a", stat, &object, &err));
    return object;
}

static void a_replaced_file_finishes_its_version(void **state)
{
    fixture *f = *state;
    pq_error err;
    pq_stat stat;
    PQ_AUTO pq_object *object = open_a(f, &stat);
    test_folder_write(f->folder, "src/a", "other");
    uint8_t bytes[6] = "";
    assert_ok(
        pq_object_read(object, (pq_range[]){{3, 2, bytes + 3}, {0, 3, bytes}}, 2, NULL, &err));
    assert_string_equal((char *)bytes, "first");
    assert_int_equal(f->runtime->counters.bytes_read, 5);
    assert_fails(pq_object_read(object, &(pq_range){4, 2, bytes}, 1, NULL, &err), PQ_CORRUPT,
                 "end");
    pq_object *none;
    assert_fails(pq_object_open(f->store, "a", &stat, &none, &err), PQ_STALE, "src/a");
}

static void a_rewritten_file_is_stale_even_with_its_old_mtime(void **state)
{
    fixture *f = *state;
    pq_error err;
    pq_stat stat;
    PQ_AUTO pq_object *object = open_a(f, &stat);
    usleep(20000); /* past a tick of the file system's clock */
    int fd = open("src/a", O_WRONLY);
    assert_int_equal(write(fd, "other", 5), 5);
    assert_int_equal(futimens(fd, (struct timespec[]){stat.mtime, stat.mtime}), 0);
    uint8_t bytes[5];
    pq_range all = {0, 5, bytes};
    assert_fails(pq_object_read(object, &all, 1, NULL, &err), PQ_STALE, "changed");
    assert_int_equal(ftruncate(fd, 1), 0);
    assert_fails(pq_object_read(object, &all, 1, NULL, &err), PQ_STALE, "changed");
    close(fd);
}

static void a_pipe_is_refused_unopened(void **state)
{
    fixture *f = *state;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    pq_error err;
    pq_store *none;
    assert_fails(pq_store_open(f->runtime, "pipe", &(pq_store_options){0}, NULL, &none, &err),
                 PQ_INVALID, "pipe or a device");
}

#define WITH_STORE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(follows_links_but_not_loops),
        WITH_STORE(never_enters_the_mount_point),
        WITH_STORE(a_replaced_file_finishes_its_version),
        WITH_STORE(a_rewritten_file_is_stale_even_with_its_old_mtime),
        WITH_STORE(a_pipe_is_refused_unopened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
