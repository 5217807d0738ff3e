/* s3://. A request's target is what follows the bucket's URL, since that URL changes when the
 * bucket turns out to be in another region. Each try is signed afresh. */
#include <stdio.h>

#include "store/http/url.h"
#include "store/http/xml.h"
#include "store/path.h"
#include "store/remote/remote.h"
#include "store/s3/address.h"
#include "store/s3/keyring.h"
#include "store/s3/page.h"
#include "store/s3/sigv4.h"

typedef struct {
    char name[64];
} region_name;

typedef struct {
    pq_remote remote;
    pq_aws_profile_spec spec;
    pq_s3_address address;
    bool no_sign_request;
    pq_aws_keyring *keys;
    atomic_bool lacks_keys;
    pq_cache *compared; /* has an entry once a listed ETag has been compared with a reply's */

    pthread_mutex_t lock;
    region_name region;
} s3_store;

/* What one try was signed with. */
typedef struct {
    pq_aws_keys *keys; /* NULL under no_sign_request */
    region_name region;
} signing;

static pq_status get_keys(s3_store *s3, const pq_aws_keys *refused, const pq_cancel *cancel,
                          pq_aws_keys **out, pq_error *err)
{
    if (pq_aws_keyring_get(s3->keys, refused, cancel, out, err) != PQ_OK)
        return err->status = err->status == PQ_CANCELLED ? PQ_CANCELLED : PQ_REFUSED;
    s3->lacks_keys = !(*out)->id;
    return PQ_OK;
}

static void destroy_signing(void *object)
{
    pq_release(((signing *)object)->keys);
}

static pq_status prepare(void *context, const char *target, const pq_cancel *cancel,
                         pq_attempt *attempt, pq_error *err)
{
    s3_store *s3 = context;
    signing *used = attempt->basis = pq_shared_new(sizeof *used, destroy_signing);
    pthread_mutex_lock(&s3->lock);
    used->region = s3->region;
    pthread_mutex_unlock(&s3->lock);
    pq_s3_bucket_url(&s3->address, used->region.name, &attempt->url);
    pq_buffer_add_text(&attempt->url, target);
    if (s3->no_sign_request)
        return PQ_OK;
    PQ_TRY(get_keys(s3, NULL, cancel, &used->keys, err));
    if (used->keys->id)
        pq_sigv4_sign(used->keys, used->region.name, time(NULL), pq_buffer_text(&attempt->url),
                      pq_http_headers(s3->remote.http), &attempt->signature);
    return PQ_OK;
}

static bool move_region(s3_store *s3, const signing *used, const pq_reply *reply)
{
    PQ_AUTO_FREE char *in_body = pq_xml_find(pq_buffer_bytes(&reply->body), "Region");
    const char *in_header = pq_reply_header(reply, "x-amz-bucket-region");
    const char *region = in_header ? in_header : in_body;
    if (!region || !pq_s3_region_is_valid(region) || strcmp(region, used->region.name) == 0)
        return false;
    PQ_LOCK(&s3->lock);
    snprintf(s3->region.name, sizeof s3->region.name, "%s", region);
    return true;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Mounts outlive tokens, and another tool may have written new ones to the files. */
static bool renew_keys(s3_store *s3, const signing *used, const pq_reply *reply,
                       const pq_cancel *cancel)
{
    static const char *const codes[] = {"ExpiredToken", "InvalidToken", "InvalidTokenId",
                                        "TokenRefreshRequired", "InvalidAccessKeyId"};
    PQ_AUTO_FREE char *code = pq_xml_find(pq_buffer_bytes(&reply->body), "Code");
    bool refused = false;
    for (size_t i = 0; i < PQ_COUNT(codes); i++)
        refused |= same_text(code, codes[i]);
    if (!refused || !used->keys)
        return false;
    PQ_AUTO pq_aws_keys *fresh = NULL;
    pq_error unused; /* the next try meets it again, and reports it */
    return get_keys(s3, used->keys, cancel, &fresh, &unused) != PQ_OK ||
           !same_text(fresh->id, used->keys->id) || !same_text(fresh->token, used->keys->token);
}

static bool recover(void *context, const char *target, const pq_attempt *attempt,
                    const pq_reply *reply, const pq_cancel *cancel)
{
    (void)target;
    return reply->status < 404 && (move_region(context, attempt->basis, reply) ||
                                   renew_keys(context, attempt->basis, reply, cancel));
}

static char *target(const pq_remote *remote, const char *path)
{
    PQ_AUTO_FREE char *key = pq_path_join(((const s3_store *)remote)->address.key, path);
    PQ_AUTO_BUFFER pq_buffer encoded = {0};
    pq_url_encode(&encoded, key, "/");
    return pq_format("/%s", pq_buffer_text(&encoded));
}

static char *prefix_of(const char *root, const char *path)
{
    PQ_AUTO_FREE char *key = pq_path_join(root, path);
    return pq_format("%s%s", key, *key ? "/" : "");
}

static pq_status list_page(pq_remote *remote, const char *prefix, const char *token,
                           unsigned most_keys, const pq_cancel *cancel, pq_listing *into,
                           pq_s3_page *summary, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer query = {0};
    pq_buffer_add_text(&query, "/?");
    if (token) {
        pq_buffer_add_text(&query, "continuation-token=");
        pq_url_encode(&query, token, "");
        pq_buffer_add_byte(&query, '&');
    }
    pq_buffer_printf(&query,
                     "delimiter=%%2F&encoding-type=url&list-type=2&max-keys=%u&prefix=", most_keys);
    pq_url_encode(&query, prefix, "");
    PQ_AUTO_REPLY pq_reply reply = {0};
    PQ_TRY(pq_http_get_document(remote->http, pq_buffer_text(&query), cancel, &reply, err));
    return pq_s3_page_parse(pq_buffer_bytes(&reply.body), prefix, into, summary, err);
}

static pq_status fail_absent(pq_error *err)
{
    return pq_fail(err, PQ_NOT_FOUND, "no key in the bucket starts with it");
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
        pq_reply_validator_hash(&reply) != self->listed->version.high)
        self->remote->listed_tags_differ = true;
    *object = pq_shared_new(0, NULL);
    *bytes = 0;
    return PQ_OK;
}

/* AWS lists the ETag that it sends. Other servers may weaken it, or send files through a CDN that
 * has its own; so one file is tried, the largest, since small ones may not go that way. */
static pq_status compare_tags_once(s3_store *s3, const char *path, const pq_listing *listing,
                                   const pq_cancel *cancel, pq_error *err)
{
    const pq_entry *largest = NULL;
    for (size_t i = 0; i < listing->count; i++)
        if (!listing->entries[i].partial &&
            listing->entries[i].stat.size > (largest ? largest->stat.size : 0))
            largest = &listing->entries[i];
    if (!largest || !s3->address.endpoint)
        return PQ_OK;
    PQ_AUTO_FREE char *child = pq_path_join(path, largest->name);
    PQ_AUTO void *done = NULL;
    return pq_cache_get(s3->compared, pq_bytes_of("tags"), compare_tag,
                        &(comparison){&s3->remote, child, &largest->stat, cancel}, cancel, &done,
                        err);
}

static pq_status list(pq_remote *remote, unsigned levels_above, const char *path,
                      const pq_cancel *cancel, pq_listing *into, pq_error *err)
{
    PQ_AUTO_FREE char *root = pq_strdup(((s3_store *)remote)->address.key);
    if (!pq_path_climb(root, levels_above))
        return pq_fail(err, PQ_NOT_FOUND, "it is above the top of the bucket");
    PQ_AUTO_FREE char *prefix = prefix_of(root, path);
    PQ_AUTO_FREE char *token = NULL;
    size_t keys = 0;
    for (unsigned pages = 0; !pages || token; pages++) {
        pq_s3_page page;
        PQ_TRY(list_page(remote, prefix, token, 1000, cancel, into, &page, err));
        bool endless = (token && same_text(token, page.next)) || pages == PQ_MOST_LISTING_PAGES;
        free(token);
        token = page.next;
        if (endless)
            return pq_fail(err, PQ_LIMIT, "the listing repeats a page, or has over 10,000");
        keys += page.keys;
    }
    set_versions(remote, path, into);
    if (!levels_above)
        PQ_TRY(compare_tags_once((s3_store *)remote, path, into, cancel, err));
    return keys || !*prefix ? PQ_OK : fail_absent(err);
}

static pq_status check_prefix(pq_remote *remote, const char *path, const pq_cancel *cancel,
                              pq_error *err)
{
    PQ_AUTO_FREE char *prefix = prefix_of(((s3_store *)remote)->address.key, path);
    PQ_AUTO pq_listing *unused = pq_listing_new();
    pq_s3_page page;
    PQ_TRY(list_page(remote, prefix, NULL, 1, cancel, unused, &page, err));
    PQ_AUTO_FREE char *more = page.next;
    return page.keys || more || !*prefix ? PQ_OK : fail_absent(err);
}

static pq_status check_root(pq_remote *remote, const pq_cancel *cancel, pq_error *err)
{
    return check_prefix(remote, "", cancel, err);
}

static pq_status stat_path(pq_remote *remote, const char *path, const pq_cancel *cancel,
                           pq_stat *out, pq_error *err)
{
    s3_store *s3 = (s3_store *)remote;
    if (*path || !s3->address.is_prefix)
        return pq_remote_probe_key(remote, path, check_prefix, cancel, out, err);
    *out = pq_remote_directory_stat(remote);
    return check_prefix(remote, path, cancel, err);
}

static const char *advice(const pq_remote *remote)
{
    const s3_store *s3 = (const s3_store *)remote;
    if (s3->no_sign_request)
        return "the request was unsigned (-o no_sign_request)";
    return s3->lacks_keys ? "the request was unsigned, since no AWS credentials were found in the "
                            "environment or the profile"
                          : NULL;
}

static pq_status open_s3(pq_remote *remote, const char *source, const pq_store_options *options,
                         const pq_cancel *cancel, pq_error *err)
{
    (void)cancel;
    s3_store *s3 = (s3_store *)remote;
    const pq_s3_address *address = &s3->address;
    pthread_mutex_init(&s3->lock, NULL);
    s3->spec = pq_aws_profile_spec_find(options->profile);
    s3->compared = pq_cache_new(0);
    s3->no_sign_request = options->no_sign_request;
    s3->keys =
        pq_aws_keyring_new(&s3->spec, pq_http_timeout_ms(options), remote->base.runtime->log);
    PQ_TRY(pq_s3_address_find(source, options, &s3->spec, &s3->address, err));
    snprintf(s3->region.name, sizeof s3->region.name, "%s", address->region);
    remote->base.name =
        pq_format("s3://%s%s%s", address->bucket, *address->key ? "/" : "", address->key);
    remote->identity =
        pq_format("%s %s", address->endpoint ? address->endpoint : "aws", remote->base.name);
    pq_http_service service = {
        .context = s3, .prepare = prepare, .recover = recover, .ca_file = address->ca_file};
    return pq_http_new(remote->base.runtime, options, &service, &remote->http, err);
}

static void close_s3(pq_remote *remote)
{
    s3_store *s3 = (s3_store *)remote;
    pq_aws_keyring_free(s3->keys);
    pq_cache_free(s3->compared);
    pq_s3_address_free(&s3->address);
    pq_aws_profile_spec_free(&s3->spec);
}

const pq_service pq_s3_service = {
    .size = sizeof(s3_store),
    .versioning = PQ_VERSIONS_TAGGED,
    .open = open_s3,
    .close = close_s3,
    .target = target,
    .stat = stat_path,
    .list = list,
    .check_root = check_root,
    .advice = advice,
};
