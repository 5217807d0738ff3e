/* The remote backend: a service for the names, and the fetcher for the bytes. */
#include "store/remote/remote.h"

#include "store/cloud.h"
#include "store/lexer.h"
#include "store/listing.h"
#include "store/path.h"

typedef struct {
    pq_object base;
    pq_fetched_file *file;
} remote_object;

uint64_t pq_remote_validator_hash(const pq_remote *remote, const pq_reply *reply)
{
    const char *name = remote->service->version_header;
    const char *version = name ? pq_reply_header(reply, name) : NULL;
    return version ? pq_etag_hash(version) : pq_reply_validator_hash(reply);
}

pq_stat pq_remote_file_stat(const pq_remote *remote, const char *path, uint64_t size,
                            uint64_t validator_hash, time_t mtime, pq_bytes evidence)
{
    bool immutable = remote->service->versioning == PQ_VERSIONS_IMMUTABLE;
    const uint64_t numbers[] = {size, immutable ? 0 : validator_hash};
    PQ_AUTO_BUFFER pq_buffer identity = {0};
    pq_buffer_printf(&identity, "%s%c%s%c", remote->identity, '\0', path, '\0');
    pq_buffer_add(&identity, numbers, sizeof numbers);
    if (!immutable)
        pq_buffer_add(&identity, evidence.data, evidence.size);
    /* With no validator, what an earlier mount cached cannot be trusted. */
    if (!immutable && !validator_hash)
        pq_buffer_add(&identity, &remote->opened, sizeof remote->opened);
    return (pq_stat){
        .size = size,
        .mtime = mtime && !immutable ? (struct timespec){.tv_sec = mtime} : remote->time,
        .version = {numbers[1], pq_version_of(pq_buffer_bytes(&identity)).low},
    };
}

pq_stat pq_remote_directory_stat(const pq_remote *remote)
{
    return (pq_stat){.is_directory = true, .mtime = remote->time};
}

static void warn_of_omission(const pq_remote *remote, const char *path, pq_listing *listing)
{
    pq_listing_finish(listing);
    PQ_AUTO_FREE char *name = pq_store_describe(&remote->base, path);
    if (listing->omission)
        pq_log_add(remote->base.runtime->log, "%s: not all is listed: %s", name, listing->omission);
}

static pq_status stat_path(pq_store *store, const char *path, const pq_cancel *cancel, pq_stat *out,
                           pq_error *err)
{
    pq_remote *remote = (pq_remote *)store;
    pq_status status = remote->service->stat(remote, path, cancel, out, err);
    return pq_remote_classify(remote, PQ_ASKED_FILE, path, status, cancel, err);
}

static pq_status list(pq_store *store, unsigned levels_above, const char *path,
                      const pq_cancel *cancel, pq_listing *into, pq_error *err)
{
    pq_remote *remote = (pq_remote *)store;
    pq_status status = remote->service->list(remote, levels_above, path, cancel, into, err);
    if (status == PQ_OK && !levels_above)
        warn_of_omission(remote, path, into);
    for (size_t i = 0; i < into->count; i++) {
        pq_entry *entry = &into->entries[i];
        if (!entry->stat.mtime.tv_sec)
            entry->stat.mtime = remote->time;
        if (entry->stat.is_directory)
            continue;
        entry->partial |= levels_above || remote->listed_tags_differ;
        PQ_AUTO_FREE char *child = pq_path_join(path, entry->name);
        if (!levels_above && (entry->stat.size || entry->partial))
            pq_canaries_add_listed(remote->canaries, child);
    }
    return pq_remote_classify(remote, levels_above ? PQ_ASKED_ABOVE : PQ_ASKED_DIRECTORY, path,
                              status, cancel, err);
}

static void destroy_object(void *shared)
{
    remote_object *object = shared;
    pq_fetcher_close(object->file);
    free(object->base.path);
}

static pq_status open_object(pq_store *store, const char *path, const pq_stat *stat,
                             pq_object **out, pq_error *err)
{
    (void)err;
    remote_object *object = pq_shared_new(sizeof *object, destroy_object);
    object->base = (pq_object){store, pq_strdup(path), *stat};
    object->file = pq_fetcher_open(((pq_remote *)store)->fetcher, path, stat);
    *out = &object->base;
    return PQ_OK;
}

static pq_status read_ranges(pq_object *object, const pq_range *ranges, size_t count,
                             const pq_cancel *cancel, pq_error *err)
{
    PQ_TRY(pq_cancel_check(cancel, err));
    pq_status status = pq_fetcher_read(((remote_object *)object)->file, ranges, count, cancel, err);
    pq_remote *remote = (pq_remote *)object->store;
    status = pq_remote_classify(remote, PQ_ASKED_FILE, object->path, status, cancel, err);
    if (status == PQ_DENIED)
        pq_denials_add(remote->denials, object->path);
    return status;
}

typedef struct {
    pq_remote *remote;
    const pq_cancel *cancel;
} asker;

static bool is_still_denied(void *context, const char *path)
{
    const asker *self = context;
    PQ_AUTO_REPLY pq_reply reply = {0};
    if (pq_remote_get_first_byte(self->remote, path, true, self->cancel, &reply, &(pq_error){0}) !=
        PQ_OK)
        return true;
    return !pq_reply_succeeded(&reply) && reply.status != 404;
}

static uint64_t review_denials(pq_store *store, const char *directory, const pq_cancel *cancel)
{
    pq_remote *remote = (pq_remote *)store;
    return pq_denials_review(remote->denials, directory, store->runtime->io_pool, is_still_denied,
                             &(asker){remote, cancel});
}

static void prefetch(pq_object *object, const pq_range *ranges, size_t count, uint64_t gap_bytes)
{
    pq_fetcher_prefetch(((remote_object *)object)->file, ranges, count, gap_bytes);
}

static void forgo(pq_object *object, pq_range range)
{
    pq_fetcher_forgo(((remote_object *)object)->file, range);
}

static void close_store(pq_store *store)
{
    pq_remote *remote = (pq_remote *)store;
    pq_fetcher_free(remote->fetcher);
    pq_http_free(remote->http);
    remote->service->close(remote);
    pq_cache_free(remote->downloads);
    pq_canaries_free(remote->canaries);
    pq_denials_free(remote->denials);
    free(remote->identity);
    free(remote);
}

static const pq_backend backend = {
    .remote = true,
    .close = close_store,
    .stat = stat_path,
    .list = list,
    .open = open_object,
    .read = read_ranges,
    .prefetch = prefetch,
    .forgo = forgo,
    .review_denials = review_denials,
};

static const pq_service *service_for(const char *source)
{
    static const pq_service *const of_clouds[] = {[PQ_AWS_CLOUD] = &pq_s3_service,
                                                  [PQ_GOOGLE_CLOUD] = &pq_gcs_service,
                                                  [PQ_AZURE_CLOUD] = &pq_azure_service};
    if (pq_lex_starts(source, "http://") || pq_lex_starts(source, "https://"))
        return &pq_web_service;
    return pq_lex_starts(source, "hf://") ? &pq_hub_service : of_clouds[pq_cloud_of_url(source)];
}

pq_status pq_remote_open(pq_runtime *runtime, const char *source, const pq_store_options *options,
                         const pq_cancel *cancel, pq_store **out, pq_error *err)
{
    const pq_service *service = service_for(source);
    if (!service)
        return pq_fail(err, PQ_UNSUPPORTED,
                       "%.*s:// is not supported: SOURCE is a path, or starts with http://, "
                       "https://, s3://, gs://, az://, abfss://, hf:// or iceberg+https://",
                       (int)strcspn(source, ":"), source);
    pq_remote *remote = pq_alloc(1, service->size);
    remote->base = (pq_store){.backend = &backend, .runtime = runtime, .name = NULL};
    remote->service = service;
    remote->disk = options->disk_cache;
    remote->canaries = pq_canaries_new();
    remote->denials = pq_denials_new();
    remote->downloads = pq_cache_new(0);
    remote->fetcher =
        pq_fetcher_new(runtime->fetch_limit_bytes, remote->disk, pq_remote_fetch, remote);
    clock_gettime(CLOCK_REALTIME, &remote->opened);
    remote->time.tv_sec = remote->opened.tv_sec;

    pq_status status = service->open(remote, source, options, cancel, err);
    if (pq_remote_classify(remote, PQ_ASKED_DIRECTORY, "", status, cancel, err) != PQ_OK) {
        if (remote->base.name)
            pq_error_prefix(err, "%s", remote->base.name);
        pq_store_close(&remote->base);
        return pq_error_status(err);
    }
    *out = &remote->base;
    return PQ_OK;
}
