#include "browser.h"

#include <errno.h>
#include <sys/inotify.h>

#include "check.h"
#include "keyring/keyring.h"
#include "reader/large_page.h"

/* Takes the place of libc's, and fails as that does when a user has too many watchers. Closing one
 * takes the kernel up to 10 ms, far longer than browsing a small file, and no file here changes. */
int inotify_init1(int flags)
{
    (void)flags;
    errno = EMFILE;
    return -1;
}

static fuzz_browser open_with(const char *source, uint64_t large_page_bytes)
{
    pq_keyring *keyring;
    pq_keyring_options keys = {.key_file = PQ_TEST_DATA "/encrypted/keys.txt"};
    FUZZ_CHECK(pq_keyring_open(&keys, &keyring, &(pq_error){0}) == PQ_OK);
    fuzz_browser browser = {.runtime = pq_runtime_new((pq_settings){
                                .memory_bytes = 64 * PQ_MIB,
                                .max_page_bytes = PQ_MIB,
                                .large_page_bytes = large_page_bytes,
                                .threads = 1,
                                .keyring = keyring,
                            })};
    const pq_tree_options options = {.writer = PQ_WRITER_DEFAULTS, .ttl_seconds = 3600};
    fuzz_ok(pq_tree_open(browser.runtime, source, &options, NULL, &browser.tree, &browser.err),
            &browser.err);
    return browser;
}

fuzz_browser fuzz_browser_open(const char *source)
{
    return open_with(source, 0);
}

fuzz_browser fuzz_browser_open_in_pieces(const char *source, size_t piece_bytes)
{
    return open_with(source, piece_bytes * PQ_PIECES_IN_A_LARGE_PAGE);
}

void fuzz_browser_close(fuzz_browser *browser)
{
    pq_tree_close(browser->tree);
    pq_keyring *keyring = browser->runtime->settings.keyring;
    pq_runtime_free(browser->runtime);
    pq_keyring_close(keyring);
}

static void add_name(void *names, const char *name, bool is_directory, uint64_t serial)
{
    (void)is_directory;
    (void)serial;
    FUZZ_CHECK(*name && strlen(name) <= 255 && !strchr(name, '/'));
    FUZZ_CHECK(strcmp(name, ".") && strcmp(name, ".."));
    pq_buffer_add(names, name, strlen(name) + 1);
}

static pq_status stream(pq_handle *handle, pq_buffer *out, pq_error *err)
{
    for (size_t before = SIZE_MAX; out->size != before && out->size < PQ_MIB;) {
        before = out->size;
        __attribute__((cleanup(pq_loan_end))) pq_loan loan = {0};
        PQ_TRY(pq_handle_read(handle, out->size, PQ_MIB, true, NULL, &loan, err));
        pq_loan_copy(&loan, out);
    }
    return PQ_OK;
}

static pq_status browse(pq_tree *tree, const char *path, pq_buffer *out, pq_error *err)
{
    PQ_AUTO pq_node *node = NULL;
    PQ_TRY(pq_tree_resolve(tree, path, NULL, &node, err));
    if (pq_node_peek(node).is_directory)
        return pq_node_list(node, NULL, add_name, out, NULL, err);
    pq_handle *handle = NULL;
    PQ_TRY(pq_node_open(node, false, NULL, &handle, err));
    pq_status status = stream(handle, out, err);
    pq_handle_close(handle);
    return status;
}

bool fuzz_browse(fuzz_browser *browser, const char *path, pq_buffer *out)
{
    out->size = 0;
    browser->err.message[0] = '\0';
    return browser->tree && fuzz_ok(browse(browser->tree, path, out, &browser->err), &browser->err);
}

static bool browse_column(fuzz_browser *browser, const char *name)
{
    static const char *const around[][2] = {{"row_groups/0/columns/", "/pages.txt"},
                                            {"row_groups/0/columns/", "/dictionary.csv"},
                                            {"where/", ":notnull/count.txt"},
                                            {"where/", "=3/explain.txt"},
                                            {"where/", ":ge:3/data.csv"},
                                            {"where/", ":has:3/count.txt"},
                                            {"sort/", ":desc/rows/:3/data.csv"},
                                            {"group/", "/data.csv"},
                                            {"group/", ":sum/data.csv"},
                                            {"columns/", "/files"},
                                            {"columns/", "/files/0"},
                                            {"rows/-1/cells/", ""}};
    PQ_AUTO_BUFFER pq_buffer text = {0};
    /* Not every column has these: only a number has a sum, and few types can be 3. */
    for (size_t i = 0; i < PQ_COUNT(around); i++) {
        PQ_AUTO_FREE char *path = pq_format("%s%s%s", around[i][0], name, around[i][1]);
        fuzz_browse(browser, path, &text);
    }
    PQ_AUTO_FREE char *path = pq_format("columns/%s/values.txt", name);
    return fuzz_browse(browser, path, &text);
}

static bool browse_each(fuzz_browser *browser, const char *const *paths)
{
    PQ_AUTO_BUFFER pq_buffer text = {0};
    bool sound = true;
    for (; *paths; paths++)
        sound &= fuzz_browse(browser, *paths, &text);
    return sound;
}

bool fuzz_browse_everything(fuzz_browser *browser, uint64_t choice)
{
    static const char *const bounded[] = {
        ".",        "schema.json",      "stats.txt", "stats.json", "metadata.json", "layout.txt",
        "head.csv", "where/README.txt", "head.txt",  "schema.txt", "README.txt",    NULL};
    static const char *const whole[] = {
        "data.jsonl",   "rows/-2:/data.tsv", "data.parquet",       "profile.txt",
        "profile.json", "sample/3/data.csv", "search/a/count.txt", NULL};
    bool sound = browse_each(browser, bounded);

    PQ_AUTO_BUFFER pq_buffer count = {0}, names = {0};
    if (!fuzz_browse(browser, "count.txt", &count) ||
        strtoull(pq_buffer_text(&count), NULL, 10) > FUZZ_MOST_ROWS)
        return false;
    sound &= browse_each(browser, whole);
    fuzz_browse(browser, "rows/0/cells", &names); /* which a table of no rows lacks */
    if (!fuzz_browse(browser, "columns", &names) || !names.size)
        return false;
    const char *first = (const char *)names.data, *name = first + choice % names.size;
    while (name > first && name[-1])
        name--;
    return browse_column(browser, name) && sound;
}
