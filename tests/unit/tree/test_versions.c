/* A source that changes under the tree. */
#include "browser.h"

enum { FOREVER = 1000000 };

static void a_new_version_has_new_files_in_the_same_directories(void **state)
{
    browser *b = *state;
    browser_open(b, "t.parquet", 0, 0);
    PQ_AUTO pq_node *directory = browser_node(b, "rows/:");
    PQ_AUTO pq_node *before = browser_node(b, "rows/:/data.csv");
    test_folder_copy(b->folder, "t.parquet", "tiny.parquet");

    PQ_AUTO pq_node *after = NULL;
    pq_error err;
    assert_ok(pq_node_lookup(directory, "data.csv", NULL, &after, &err));
    assert_ptr_not_equal(before, after);
    assert_int_equal(pq_node_peek(before).serial, pq_node_peek(after).serial);
    PQ_AUTO_BUFFER pq_buffer text = browser_cat(b, "rows/:/data.csv");
    assert_fixture_text(&text, "expected/tiny.csv");
}

static pq_status read_node(pq_node *node, pq_buffer *out, pq_error *err)
{
    pq_handle *handle;
    PQ_TRY(pq_node_open(node, true, NULL, &handle, err));
    pq_status status = read_all(handle, out, err);
    pq_handle_close(handle);
    return status;
}

static void a_stale_read_ends_the_ttl_early(void **state)
{
    browser *b = *state;
    browser_open(b, "", FOREVER, 0);
    static const char *const paths[] = {"t.parquet/data.csv", "_all/data.csv"};
    pq_node *old[] = {browser_node(b, paths[0]), browser_node(b, paths[1])};
    test_folder_copy(b->folder, "t.parquet", "tiny.parquet");
    for (size_t i = 0; i < PQ_COUNT(paths); i++) {
        PQ_AUTO pq_node *trusted = browser_node(b, paths[i]);
        assert_ptr_equal(trusted, old[i]);
        assert_true(pq_node_peek(trusted).valid_seconds > FOREVER - 600);

        PQ_AUTO_BUFFER pq_buffer nothing = {0};
        pq_error err;
        assert_fails(read_node(old[i], &nothing, &err), PQ_STALE, "t.parquet");
        PQ_AUTO_BUFFER pq_buffer text = browser_cat(b, paths[i]);
        assert_fixture_text(&text, "expected/tiny.csv");
        pq_release(old[i]);
    }
}

static void assert_text(const browser *b, const char *path, const char *expected)
{
    PQ_AUTO_BUFFER pq_buffer text = browser_cat(b, path);
    assert_string_equal(pq_buffer_text(&text), expected);
}

static void a_dataset_gains_files(void **state)
{
    browser *b = *state;
    browser_open(b, "", 0, 0);
    PQ_AUTO pq_node *held = browser_node(b, "_all");
    assert_text(b, "_all/count.txt", "400\n");
    test_folder_copy(b->folder, "k=1/u.parquet", "sample.parquet");
    assert_text(b, "_all/count.txt", "800\n");
    assert_text(b, "_all/where/k=1/count.txt", "400\n");
}

static void a_file_is_broken_and_mended(void **state)
{
    browser *b = *state;
    browser_open(b, "t.parquet", 0, 0);
    test_folder_write(b->folder, "t.parquet", "PAR1 and then it stops");
    PQ_AUTO_BUFFER pq_buffer reason = browser_cat(b, "error.txt");
    assert_non_null(strstr(pq_buffer_text(&reason), "truncated"));
    pq_node *node;
    pq_error err;
    assert_fails(pq_tree_resolve(b->tree, "count.txt", NULL, &node, &err), PQ_CORRUPT, "truncated");

    test_folder_copy(b->folder, "t.parquet", "sample.parquet");
    assert_text(b, "count.txt", "400\n");
    assert_int_equal(pq_tree_resolve(b->tree, "error.txt", NULL, &node, &err), PQ_NOT_FOUND);
}

static void the_log_outlives_the_source(void **state)
{
    browser *b = *state;
    browser_open(b, "t.parquet", 0, 0);
    PQ_AUTO_FREE char *path = pq_format("%s/t.parquet", b->folder);
    assert_int_equal(remove(path), 0);
    pq_node *node;
    pq_error err;
    assert_fails(pq_tree_resolve(b->tree, "data.csv", NULL, &node, &err), PQ_NOT_FOUND, path);
    assert_text(b, ".parquetfs/errors.log", "");
}

typedef struct {
    const browser *browser;
    pq_buffer versions[2];
    atomic_bool stop;
    atomic_int whole, wrong;
} race;

static void *read_while_it_changes(void *context)
{
    race *r = context;
    for (unsigned round = 0; !r->stop; round++) {
        PQ_AUTO pq_node *node = NULL;
        PQ_AUTO_BUFFER pq_buffer text = {0};
        pq_error err;
        const char *path = round % 2 ? "t.parquet/data.csv" : "_all/data.csv";
        pq_status status = pq_tree_resolve(r->browser->tree, path, NULL, &node, &err);
        if (status == PQ_OK)
            status = read_node(node, &text, &err);
        bool whole = status == PQ_OK &&
                     (pq_bytes_equal(pq_buffer_bytes(&text), pq_buffer_bytes(&r->versions[0])) ||
                      pq_bytes_equal(pq_buffer_bytes(&text), pq_buffer_bytes(&r->versions[1])));
        r->whole += whole;
        r->wrong += !whole && status != PQ_STALE;
    }
    return NULL;
}

static void racing_readers_get_one_version_or_none(void **state)
{
    browser *b = *state;
    browser_open(b, "", 0, 0);
    race r = {.browser = b,
              .versions = {test_fixture_bytes("expected/sample.csv"),
                           test_fixture_bytes("expected/tiny.csv")}};
    pthread_t readers[4];
    for (size_t i = 0; i < PQ_COUNT(readers); i++)
        assert_int_equal(pthread_create(&readers[i], NULL, read_while_it_changes, &r), 0);
    for (int round = 0; round < 60 && !r.wrong; round++) {
        test_folder_copy(b->folder, "t.parquet", round % 2 ? "sample.parquet" : "tiny.parquet");
        for (int before = r.whole; r.whole == before && !r.wrong;)
            nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    }
    r.stop = true;
    for (size_t i = 0; i < PQ_COUNT(readers); i++)
        pthread_join(readers[i], NULL);
    pq_buffer_free(&r.versions[0]);
    pq_buffer_free(&r.versions[1]);
    assert_int_equal(r.wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BROWSER_TEST(a_new_version_has_new_files_in_the_same_directories),
        BROWSER_TEST(a_stale_read_ends_the_ttl_early),
        BROWSER_TEST(a_dataset_gains_files),
        BROWSER_TEST(a_file_is_broken_and_mended),
        BROWSER_TEST(the_log_outlives_the_source),
        BROWSER_TEST(racing_readers_get_one_version_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
