/* The public calls: each checks its arguments, asks the backend, and names the file on failure. */
#include <xxhash.h>

#include "store/backend.h"
#include "store/catalog/catalog.h"
#include "store/listing.h"
#include "store/path.h"
#include "store/source.h"

pq_version pq_version_of(pq_bytes identity)
{
    XXH128_hash_t hash = XXH3_128bits(identity.data, identity.size);
    return (pq_version){hash.high64, hash.low64};
}

static pq_status open_literally(pq_runtime *runtime, const char *source,
                                const pq_store_options *options, const pq_cancel *cancel,
                                pq_store **out, pq_error *err)
{
    bool is_remote = pq_source_is_remote(source);
    PQ_AUTO_FREE char *text = is_remote ? pq_source_url(source) : pq_source_local_path(source);
    PQ_TRY(is_remote ? pq_remote_open(runtime, text, options, cancel, out, err)
                     : pq_local_open(runtime, text, options, out, err));
    (*out)->source = pq_strdup(source);
    (*out)->options = *options;
    return PQ_OK;
}

/* Opens SOURCE if it exists as it is written. If it does not, `*out` is NULL. */
static pq_status open_unless_glob(pq_runtime *runtime, const char *source, const char *pattern,
                                  const pq_store_options *options, const pq_cancel *cancel,
                                  pq_store **out, pq_error *err)
{
    *out = NULL;
    pq_status status = open_literally(runtime, source, options, cancel, out, err);
    if (status == PQ_OK)
        status = pq_store_stat(*out, "", cancel, &(pq_stat){0}, err);
    if (status != PQ_OK)
        pq_store_close(PQ_STEAL(*out));
    /* A server may deny what it lacks. A star matches itself, so it cannot pass over such a file.
     */
    bool is_absent = status == PQ_NOT_FOUND || (status == PQ_DENIED && strchr(pattern, '*'));
    return is_absent ? PQ_OK : status;
}

/* As in a local path, a directory such as run[1] that exists is no pattern. This moves the start of
 * the glob past each, and leaves `*directory` NULL if no wildcard follows. */
static pq_status enter_bracketed(pq_runtime *runtime, const char *source,
                                 const pq_store_options *options, const pq_cancel *cancel,
                                 char **directory, pq_source_glob *glob, pq_error *err)
{
    while (*directory && pq_source_has_bare_paths(source)) {
        size_t length = strcspn(glob->pattern, "*?/");
        if (glob->pattern[length] != '/')
            break;
        PQ_AUTO_FREE char *inner = pq_format("%s%.*s/", *directory, (int)length, glob->pattern);
        pq_store *store;
        PQ_TRY(open_unless_glob(runtime, inner, glob->pattern, options, cancel, &store, err));
        if (!store)
            break;
        pq_store_close(store);
        free(*directory);
        pq_source_glob_free(glob);
        *glob = (pq_source_glob){0};
        *directory = pq_source_split_glob(source, strlen(inner), glob);
    }
    return PQ_OK;
}

pq_status pq_store_open(pq_runtime *runtime, const char *source, const pq_store_options *options,
                        const pq_cancel *cancel, pq_store **out, pq_error *err)
{
    if (!*source)
        return pq_fail(err, PQ_INVALID, "SOURCE is empty");
    PQ_TRY(pq_source_check(source, err));
    if (pq_source_is_catalog(source))
        return pq_catalog_open(runtime, source, options, cancel, out, err);
    __attribute__((cleanup(pq_source_glob_free))) pq_source_glob glob = {0};
    PQ_AUTO_FREE char *directory = pq_source_split_glob(source, 0, &glob);
    if (!directory)
        return open_literally(runtime, source, options, cancel, out, err);
    PQ_TRY(open_unless_glob(runtime, source, glob.pattern, options, cancel, out, err));
    if (*out)
        return PQ_OK;
    PQ_TRY(enter_bracketed(runtime, source, options, cancel, &directory, &glob, err));
    if (!directory)
        return open_literally(runtime, source, options, cancel, out, err);
    if (open_literally(runtime, directory, options, cancel, out, err) != PQ_OK)
        return pq_fail_at(err, "cannot look for %s", glob.pattern);
    (*out)->glob = (pq_source_glob){PQ_STEAL(glob.pattern), PQ_STEAL(glob.partitions)};
    /* Messages then name a match as the user would. */
    if (strcmp(directory, ".") == 0)
        *(*out)->name = '\0';
    return PQ_OK;
}

const pq_source_glob *pq_store_glob(const pq_store *store)
{
    return store->glob.pattern ? &store->glob : NULL;
}

void pq_store_close(pq_store *store)
{
    if (!store)
        return;
    PQ_AUTO_FREE char *name = store->name, *address = store->address, *source = store->source;
    pq_source_glob_free(&store->glob);
    store->backend->close(store);
}

pq_disk_cache *pq_store_disk_cache(const pq_store *store)
{
    return store->options.disk_cache;
}

pq_io_profile pq_store_io(const pq_store *store)
{
    if (!store->backend->remote)
        return (pq_io_profile){.files_at_once = 1,
                               .groups_at_once = 1,
                               .reads_per_thread = 1,
                               .ttl_seconds = 1,
                               .pool = store->runtime->scan_pool,
                               .has_real_paths = true,
                               .has_directory_times = true,
                               .has_exact_listings = true};
    return (pq_io_profile){.round_trips = true,
                           .tail_bytes = PQ_TAIL_BYTES,
                           .files_at_once = PQ_MOST_FILES_AT_ONCE,
                           .groups_at_once = PQ_MOST_GROUPS_AT_ONCE,
                           .reads_per_thread = 4,
                           .ttl_seconds = 60,
                           .pool = store->runtime->io_pool,
                           .is_metered = true,
                           .uses_credentials = true,
                           .may_hide_names = store->may_hide_names,
                           .is_catalog = store->backend->is_catalog};
}

char *pq_store_describe(const pq_store *store, const char *path)
{
    return pq_path_join(*store->name || *path ? store->name : ".", path);
}

char *pq_store_address(const pq_store *store)
{
    return store->address ? pq_strdup(store->address) : pq_store_describe(store, "");
}

char *pq_store_describe_source(const pq_store *store)
{
    return pq_store_describe(store, store->glob.pattern ? store->glob.pattern : "");
}

static pq_status named(const pq_store *store, const char *path, pq_status status, pq_error *err)
{
    return status == PQ_OK ? PQ_OK : pq_store_blame(store, path, err);
}

/* No path may climb out of the root, whoever made it. */
static pq_status check_path(const char *path, pq_error *err)
{
    for (const char *at = path; *at;) {
        size_t length = strcspn(at, "/");
        if (!pq_name_is_component((pq_bytes){(const uint8_t *)at, length}))
            return pq_fail(err, PQ_NOT_FOUND, "%s is not a path beneath the source", path);
        at += length + (at[length] == '/');
    }
    return PQ_OK;
}

pq_status pq_store_stat(pq_store *store, const char *path, const pq_cancel *cancel, pq_stat *out,
                        pq_error *err)
{
    PQ_TRY(check_path(path, err));
    return named(store, path, store->backend->stat(store, path, cancel, out, err), err);
}

pq_status pq_store_list_above(pq_store *store, unsigned levels, const char *path,
                              const pq_cancel *cancel, pq_listing **out, pq_error *err)
{
    PQ_TRY(check_path(path, err));
    PQ_AUTO pq_listing *listing = pq_listing_new();
    pq_status status = store->backend->list(store, levels, path, cancel, listing, err);
    PQ_TRY(named(store, levels ? ".." : path, status, err));
    pq_listing_finish(listing);
    *out = PQ_STEAL(listing);
    return PQ_OK;
}

pq_status pq_store_list(pq_store *store, const char *path, const pq_cancel *cancel,
                        pq_listing **out, pq_error *err)
{
    return pq_store_list_above(store, 0, path, cancel, out, err);
}

uint64_t pq_store_review_denials(pq_store *store, const char *directory, const pq_cancel *cancel)
{
    return store->backend->review_denials ? store->backend->review_denials(store, directory, cancel)
                                          : 0;
}

pq_status pq_object_open(pq_store *store, const char *path, const pq_stat *stat, pq_object **out,
                         pq_error *err)
{
    PQ_TRY(check_path(path, err));
    pq_status status = stat->is_directory ? pq_fail(err, PQ_INVALID, "it is a directory")
                                          : store->backend->open(store, path, stat, out, err);
    return named(store, path, status, err);
}

pq_status pq_store_hold(pq_store *store, const char *path, const pq_stat *stat, void **out,
                        pq_error *err)
{
    *out = NULL;
    if (!store->backend->hold)
        return PQ_OK;
    PQ_TRY(check_path(path, err));
    return named(store, path, store->backend->hold(store, path, stat, out, err), err);
}

static pq_status check_ranges(uint64_t size, const pq_range *ranges, size_t count, pq_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (ranges[i].offset > size || ranges[i].size > size - ranges[i].offset)
            return pq_fail(err, PQ_CORRUPT, "%llu bytes at offset %llu lie past its end, at %llu",
                           (unsigned long long)ranges[i].size, (unsigned long long)ranges[i].offset,
                           (unsigned long long)size);
    return PQ_OK;
}

pq_status pq_object_read(pq_object *object, const pq_range *ranges, size_t count,
                         const pq_cancel *cancel, pq_error *err)
{
    pq_status status = check_ranges(object->stat.size, ranges, count, err);
    if (status == PQ_OK) {
        uint64_t bytes = 0;
        for (size_t i = 0; i < count; i++)
            bytes += ranges[i].size;
        object->store->bytes_asked += bytes;
        pq_cancel_spend(cancel, bytes);
        status = object->store->backend->read(object, ranges, count, cancel, err);
    }
    return named(object->store, object->path, status, err);
}

uint64_t pq_store_bytes_asked(const pq_store *store)
{
    return store->bytes_asked;
}

static void prefetch(pq_object *object, const pq_range *ranges, size_t count, uint64_t gap_bytes)
{
    const pq_backend *backend = object->store->backend;
    pq_error unused;
    if (backend->prefetch && check_ranges(object->stat.size, ranges, count, &unused) == PQ_OK)
        backend->prefetch(object, ranges, count, gap_bytes);
}

void pq_object_prefetch(pq_object *object, const pq_range *ranges, size_t count)
{
    prefetch(object, ranges, count, 0);
}

void pq_object_prefetch_close(pq_object *object, const pq_range *ranges, size_t count)
{
    prefetch(object, ranges, count, PQ_CLOSE_BYTES);
}

void pq_object_forgo(pq_object *object, pq_range range)
{
    if (object->store->backend->forgo)
        object->store->backend->forgo(object, range);
}
