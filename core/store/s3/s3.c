/* s3://. A request's target is what follows the bucket's URL, since that URL changes when the
 * bucket turns out to be in another region. Each try is signed afresh. */
#include <stdio.h>

#include "store/auth/machine.h"
#include "store/aws/chain.h"
#include "store/aws/endpoint.h"
#include "store/aws/sigv4.h"
#include "store/bucket/bucket.h"
#include "store/http/url.h"
#include "store/http/xml.h"
#include "store/s3/address.h"
#include "store/s3/page.h"
#include "store/s3/session.h"

typedef struct {
    char name[64];
} region_name;

typedef struct {
    pq_bucket bucket;
    pq_aws_profile_spec spec;
    pq_s3_address address;
    char *region_option;
    bool withholds_machine_role;
    pq_token_holder *base_keys; /* that sessions are made with; NULL if none are */

    pthread_mutex_t lock;
    region_name region;
} s3_store;

static pq_status load_keys(void *context, const pq_cancel *cancel, pq_credential **out,
                           pq_error *err)
{
    const s3_store *s3 = context;
    PQ_AUTO_PROFILE pq_aws_profile profile = {0};
    PQ_TRY(pq_aws_profile_read(&s3->spec, &profile, err));
    pq_aws_search search = {.profile = &profile,
                            .region_option = s3->region_option,
                            .withholds_machine_role = s3->withholds_machine_role,
                            .http = s3->bucket.remote.http,
                            .log = s3->bucket.remote.base.runtime->log,
                            .cancel = cancel};
    return pq_aws_chain_load(&search, out, err);
}

static pq_status load_session(void *context, const pq_cancel *cancel, pq_credential **out,
                              pq_error *err)
{
    const s3_store *s3 = context;
    return pq_s3_session_create(s3->bucket.remote.http, &s3->address, s3->base_keys, cancel, out,
                                err);
}

static void sign(const s3_store *s3, const pq_credential *keys, const char *region,
                 const char *method, const char *url, pq_buffer *headers)
{
    bool is_express = s3->address.name.kind == PQ_S3_DIRECTORY_BUCKET;
    pq_sigv4_request request = {.service = is_express ? PQ_S3_EXPRESS_SERVICE : "s3",
                                .region = region,
                                .method = method,
                                .url = url,
                                .headers = pq_http_headers(s3->bucket.remote.http),
                                .token_header = s3->base_keys ? PQ_S3_SESSION_TOKEN_HEADER : NULL};
    if (keys->kind == PQ_SIGNING_KEYS)
        pq_sigv4_sign(keys, &request, time(NULL), headers);
}

static pq_status prepare(void *context, const char *target, const pq_cancel *cancel,
                         pq_attempt *attempt, pq_error *err)
{
    (void)cancel, (void)err;
    s3_store *s3 = context;
    region_name *region = attempt->basis = pq_shared_new(sizeof *region, NULL);
    pthread_mutex_lock(&s3->lock);
    *region = s3->region;
    pthread_mutex_unlock(&s3->lock);
    pq_s3_bucket_url(&s3->address, region->name, &attempt->url);
    pq_buffer_add_text(&attempt->url, target);
    sign(s3, attempt->credential, region->name, "GET", pq_buffer_text(&attempt->url),
         &attempt->signature);
    return PQ_OK;
}

static char *region_named_by(const pq_reply *reply)
{
    const char *header = pq_reply_header(reply, "x-amz-bucket-region");
    return header ? pq_strdup(header) : pq_xml_find(pq_buffer_bytes(&reply->body), "Region");
}

/* Not every redirect does: some servers send each read to a CDN. */
static bool blames_region(const pq_reply *reply)
{
    static const char *const codes[] = {"PermanentRedirect", "TemporaryRedirect",
                                        "IllegalLocationConstraintException", NULL};
    return (reply->status == 301 && !reply->redirect) || pq_reply_has_error_code(reply, codes);
}

/* The answer to HeadBucket has the region, whatever its status. */
static char *ask_for_region(const s3_store *s3, const pq_credential *keys, const char *region,
                            const pq_cancel *cancel)
{
    pq_http *http = s3->bucket.remote.http;
    PQ_AUTO_BUFFER pq_buffer url = {0}, headers = {0};
    pq_s3_bucket_url(&s3->address, region, &url);
    pq_buffer_add_byte(&url, '/');
    pq_buffer_add_text(&headers, pq_http_headers(http));
    sign(s3, keys, region, "HEAD", pq_buffer_text(&url), &headers);
    pq_issuer_request request = {
        .method = "HEAD", .url = pq_buffer_text(&url), .headers = pq_buffer_text(&headers)};
    PQ_AUTO_REPLY pq_reply reply = {0};
    pq_error unused; /* the redirect is the better message */
    return pq_issuer_ask(http, &request, cancel, &reply, &unused) == PQ_OK ? region_named_by(&reply)
                                                                           : NULL;
}

static bool move_region(void *context, const char *target, const pq_attempt *attempt,
                        const pq_reply *reply, const pq_cancel *cancel)
{
    (void)target;
    s3_store *s3 = context;
    const region_name *used = attempt->basis;
    if (reply->status >= 404 || s3->address.name.kind != PQ_S3_BUCKET)
        return false;
    PQ_AUTO_FREE char *region = region_named_by(reply);
    if (!region && blames_region(reply))
        region = ask_for_region(s3, attempt->credential, used->name, cancel);
    if (!region || !pq_s3_may_be_in(&s3->address, region) || strcmp(region, used->name) == 0)
        return false;
    PQ_LOCK(&s3->lock);
    snprintf(s3->region.name, sizeof s3->region.name, "%s", region);
    return true;
}

static char *target(const pq_remote *remote, const char *path)
{
    PQ_AUTO_FREE char *key = pq_bucket_escaped_key((const pq_bucket *)remote, path, "/");
    return pq_format("/%s", key);
}

/* The fields are in the order that a signature needs. A directory bucket allows no other delimiter,
 * and only prefixes that end in it. */
static char *page_target(const pq_bucket *bucket, const pq_page_request *request)
{
    (void)bucket;
    PQ_AUTO_FREE char *most_keys = pq_format("%u", request->most_keys ? request->most_keys : 1000);
    PQ_AUTO_BUFFER pq_buffer query = {0};
    pq_url_add_field(&query, "continuation-token", request->token);
    pq_url_add_field(&query, "delimiter", "/");
    pq_url_add_field(&query, "encoding-type", "url");
    pq_url_add_field(&query, "list-type", "2");
    pq_url_add_field(&query, "max-keys", most_keys);
    pq_url_add_field(&query, "prefix", request->prefix);
    return pq_format("/?%s", pq_buffer_text(&query));
}

static pq_status connect_s3(s3_store *s3, pq_store_options options, pq_error *err)
{
    pq_http_service service = {.context = s3,
                               .prepare = prepare,
                               .recover = move_region,
                               .credentials = {load_keys, s3},
                               .refuses_credential = pq_s3_refuses_keys,
                               .ca_file = s3->address.ca_file};
    if (s3->address.uses_sessions) {
        s3->base_keys =
            pq_token_holder_new(options.vended.load ? options.vended : service.credentials,
                                s3->bucket.remote.base.runtime->log);
        service.credentials.load = load_session;
        options.vended.load = NULL;
    }
    return pq_bucket_connect(&s3->bucket, pq_s3_place(&s3->address), &options, service, err);
}

static pq_status open_s3(pq_remote *remote, const char *source, const pq_store_options *options,
                         const pq_cancel *cancel, pq_error *err)
{
    (void)cancel;
    s3_store *s3 = (s3_store *)remote;
    const pq_s3_address *address = &s3->address;
    pthread_mutex_init(&s3->lock, NULL);
    s3->spec = pq_aws_profile_spec_find(options->profile);
    PQ_TRY(pq_s3_address_find(source, options, &s3->spec, &s3->address, err));
    snprintf(s3->region.name, sizeof s3->region.name, "%s", address->region);
    s3->region_option = options->region ? pq_strdup(options->region) : NULL;
    s3->withholds_machine_role = pq_machine_role_is_withheld(options);
    PQ_AUTO_FREE char *name = pq_format("s3://%s", address->name.bucket);
    pq_bucket_set_root(&s3->bucket, name, address->name.key);
    s3->bucket.page_target = page_target;
    s3->bucket.parse_page = pq_s3_page_parse;
    s3->bucket.doubts_listed_tags = address->endpoint != NULL;
    return connect_s3(s3, *options, err);
}

static void close_s3(pq_remote *remote)
{
    s3_store *s3 = (s3_store *)remote;
    pq_bucket_close(&s3->bucket);
    pq_token_holder_free(s3->base_keys);
    free(s3->region_option);
    pq_s3_address_free(&s3->address);
    pq_aws_profile_spec_free(&s3->spec);
}

const pq_service pq_s3_service = {
    .size = sizeof(s3_store),
    .versioning = PQ_VERSIONS_TAGGED,
    .open = open_s3,
    .close = close_s3,
    .target = target,
    .stat = pq_bucket_stat,
    .list = pq_bucket_list,
    .check_root = pq_bucket_check_root,
};
