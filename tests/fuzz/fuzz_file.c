/* A whole file: every report, format and kind of lookup, the writer, and verify. */
#include <unistd.h>
#include <xxhash.h>

#include "browser.h"
#include "fuzz.h"
#include "inspect/verify.h"

static void count_fault(void *faults, const char *message)
{
    FUZZ_CHECK(*message);
    ++*(size_t *)faults;
}

static void ignore_progress(void *context, uint64_t more_bytes)
{
    (void)context;
    (void)more_bytes;
}

static pq_status verify(pq_runtime *runtime, pq_store *store, size_t *faults, pq_error *err)
{
    pq_stat stat;
    PQ_AUTO pq_file *file = NULL;
    PQ_TRY(pq_store_stat(store, "", NULL, &stat, err));
    PQ_TRY(pq_file_open(runtime, store, "", &stat, NULL, &file, err));
    if (file->footer->rows > FUZZ_MOST_ROWS)
        return PQ_OK;
    return pq_verify(file, &(pq_verify_listener){count_fault, ignore_progress, faults}, NULL, err);
}

static bool verifies(pq_runtime *runtime, const char *path)
{
    pq_store *store = NULL;
    pq_error err = {0};
    size_t faults = 0;
    FUZZ_CHECK(pq_store_open(runtime, path, &(pq_store_options){0}, NULL, &store, &err) == PQ_OK);
    bool finished = fuzz_ok(verify(runtime, store, &faults, &err), &err);
    pq_store_close(store);
    return finished && !faults;
}

bool fuzz_one(pq_bytes input)
{
    PQ_AUTO_FREE char *path = fuzz_scratch_file(input);
    FUZZ_AUTO_BROWSER fuzz_browser browser = fuzz_browser_open(path);
    bool sound =
        browser.tree && fuzz_browse_everything(&browser, XXH3_64bits(input.data, input.size));
    sound &= browser.tree && verifies(browser.runtime, path);
    unlink(path);
    return sound;
}

void fuzz_seeds(fuzz_sink *sink)
{
    fuzz_each_fixture_file(sink);
}
