#include "store/bucket/bucket.h"

#include "store/http/url.h"
#include "store/path.h"

void pq_bucket_set_root(pq_bucket *bucket, const char *bucket_name, const char *key)
{
    size_t length = strlen(key);
    bucket->is_prefix = !length || key[length - 1] == '/';
    while (length && key[length - 1] == '/')
        length--;
    bucket->key = pq_format("%.*s", (int)length, key);
    bucket->remote.base.name = pq_format("%s%s%s", bucket_name, length ? "/" : "", bucket->key);
}

pq_status pq_bucket_connect(pq_bucket *bucket, const char *place, const pq_store_options *options,
                            pq_http_service service, pq_error *err)
{
    pq_remote *remote = &bucket->remote;
    remote->identity = pq_format("%s %s", place, remote->base.name);
    bucket->compared = pq_cache_new(0);
    if (options->no_sign_request)
        service.credentials =
            pq_credential_loader_of_none("the request was unsigned (-o no_sign_request)");
    else if (options->vended.load)
        service.credentials = options->vended;
    return pq_http_new(remote->base.runtime, options, &service, &remote->http, err);
}

void pq_bucket_close(pq_bucket *bucket)
{
    pq_cache_free(bucket->compared);
    free(bucket->key);
}

char *pq_bucket_escaped_key(const pq_bucket *bucket, const char *path, const char *keep)
{
    PQ_AUTO_FREE char *key = pq_path_join(bucket->key, path);
    PQ_AUTO_BUFFER pq_buffer escaped = {0};
    pq_url_encode(&escaped, key, keep);
    return pq_strdup(pq_buffer_text(&escaped));
}

static char *prefix_of(const char *root, const char *path)
{
    PQ_AUTO_FREE char *key = pq_path_join(root, path);
    return pq_format("%s%s", key, *key ? "/" : "");
}

static pq_status list_page(pq_bucket *bucket, const char *token, unsigned most_keys,
                           const pq_cancel *cancel, pq_bucket_page *page, pq_error *err)
{
    PQ_AUTO_FREE char *target =
        bucket->page_target(bucket, &(pq_page_request){page->prefix, token, most_keys});
    PQ_AUTO_REPLY pq_reply reply = {0};
    pq_status status = pq_http_get_document(bucket->remote.http, target, cancel, &reply, err);
    if (status == PQ_NOT_FOUND &&
        pq_reply_has_error_code(&reply, (const char *const[]){bucket->code_of_hiding, NULL}))
        return err->status = PQ_DENIED;
    PQ_TRY(status);
    return bucket->parse_page(pq_buffer_bytes(&reply.body), page, err);
}

/* A page may be empty and yet not the last, as where keys were deleted. */
static pq_status list_pages(pq_bucket *bucket, const char *prefix, bool one_key_suffices,
                            const pq_cancel *cancel, pq_listing *into, pq_error *err)
{
    PQ_AUTO_FREE char *token = NULL;
    size_t keys = 0;
    for (unsigned pages = 0; !pages || (token && !(keys && one_key_suffices)); pages++) {
        pq_bucket_page page = {.prefix = prefix, .into = into};
        PQ_TRY(list_page(bucket, token, one_key_suffices && !pages ? 1 : 0, cancel, &page, err));
        bool endless =
            (token && page.next && strcmp(token, page.next) == 0) || pages == PQ_MOST_LISTING_PAGES;
        free(token);
        token = page.next;
        if (endless)
            return pq_fail(err, PQ_LIMIT, "the listing repeats a page, or has over 10,000");
        keys += page.keys;
    }
    return keys || !*prefix ? PQ_OK
                            : pq_fail(err, PQ_NOT_FOUND, "no key in the bucket starts with it");
}

static void set_versions(const pq_remote *remote, const char *path, pq_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++) {
        pq_stat *stat = &listing->entries[i].stat;
        PQ_AUTO_FREE char *child = pq_path_join(path, listing->entries[i].name);
        listing->entries[i].is_prefix = stat->is_directory;
        if (!stat->is_directory)
            *stat = pq_remote_file_stat(remote, child, stat->size, stat->version.high,
                                        stat->mtime.tv_sec, (pq_bytes){0});
    }
}

typedef struct {
    pq_remote *remote;
    const char *path;
    const pq_stat *listed;
    const pq_cancel *cancel;
} comparison;

static pq_status compare_tag(void *context, void **object, size_t *bytes, pq_error *err)
{
    const comparison *self = context;
    PQ_AUTO_REPLY pq_reply reply = {0};
    pq_status status =
        pq_remote_get_first_byte(self->remote, self->path, true, self->cancel, &reply, err);
    if (status == PQ_CANCELLED)
        return status;
    if (status == PQ_OK && pq_reply_succeeded(&reply) &&
        pq_remote_validator_hash(self->remote, &reply) != self->listed->version.high)
        self->remote->listed_tags_differ = true;
    *object = pq_shared_new(0, NULL);
    *bytes = 0;
    return PQ_OK;
}

/* A cloud lists the tag that it sends. Other servers may weaken it, or send files through a CDN
 * that has its own; so one file is tried, the largest, since small ones may not go that way. */
static pq_status compare_tags_once(pq_bucket *bucket, const char *path, const pq_listing *listing,
                                   const pq_cancel *cancel, pq_error *err)
{
    const pq_entry *largest = NULL;
    for (size_t i = 0; i < listing->count; i++)
        if (!listing->entries[i].partial &&
            listing->entries[i].stat.size > (largest ? largest->stat.size : 0))
            largest = &listing->entries[i];
    if (!largest || !bucket->doubts_listed_tags)
        return PQ_OK;
    PQ_AUTO_FREE char *child = pq_path_join(path, largest->name);
    PQ_AUTO void *done = NULL;
    return pq_cache_get(bucket->compared, pq_bytes_of("tags"), compare_tag,
                        &(comparison){&bucket->remote, child, &largest->stat, cancel}, cancel,
                        &done, err);
}

pq_status pq_bucket_list(pq_remote *remote, unsigned levels_above, const char *path,
                         const pq_cancel *cancel, pq_listing *into, pq_error *err)
{
    pq_bucket *bucket = (pq_bucket *)remote;
    PQ_AUTO_FREE char *root = pq_strdup(bucket->key);
    if (!pq_path_climb(root, levels_above))
        return pq_fail(err, PQ_NOT_FOUND, "it is above the top of the bucket");
    PQ_AUTO_FREE char *prefix = prefix_of(root, path);
    PQ_TRY(list_pages(bucket, prefix, false, cancel, into, err));
    set_versions(remote, path, into);
    return levels_above ? PQ_OK : compare_tags_once(bucket, path, into, cancel, err);
}

static pq_status check_prefix(pq_remote *remote, const char *path, const pq_cancel *cancel,
                              pq_error *err)
{
    pq_bucket *bucket = (pq_bucket *)remote;
    PQ_AUTO_FREE char *prefix = prefix_of(bucket->key, path);
    PQ_AUTO pq_listing *unused = pq_listing_new();
    return list_pages(bucket, prefix, true, cancel, unused, err);
}

pq_status pq_bucket_check_root(pq_remote *remote, const pq_cancel *cancel, pq_error *err)
{
    return check_prefix(remote, "", cancel, err);
}

pq_status pq_bucket_stat(pq_remote *remote, const char *path, const pq_cancel *cancel, pq_stat *out,
                         pq_error *err)
{
    if (*path || !((pq_bucket *)remote)->is_prefix)
        return pq_remote_probe_key(remote, path, check_prefix, cancel, out, err);
    *out = pq_remote_directory_stat(remote);
    return check_prefix(remote, path, cancel, err);
}
