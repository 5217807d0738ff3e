/* s3://. A request's target is what follows the bucket's URL, since that URL changes when the
 * bucket turns out to be in another region. Each try is signed afresh. */
#include <stdio.h>

#include "store/aws/keys.h"
#include "store/aws/sigv4.h"
#include "store/bucket/bucket.h"
#include "store/http/url.h"
#include "store/http/xml.h"
#include "store/s3/address.h"
#include "store/s3/page.h"

typedef struct {
    char name[64];
} region_name;

typedef struct {
    pq_bucket bucket;
    pq_aws_profile_spec spec;
    pq_s3_address address;

    pthread_mutex_t lock;
    region_name region;
} s3_store;

static pq_status load_keys(void *context, const pq_cancel *cancel, pq_credential **out,
                           pq_error *err)
{
    s3_store *s3 = context;
    PQ_TRY(
        pq_aws_keys_load(&s3->spec, pq_http_timeout_ms(s3->bucket.remote.http), cancel, out, err));
    if ((*out)->kind == PQ_ANONYMOUS)
        pq_credential_advise(*out, "the request was unsigned, since no AWS credentials were found "
                                   "in the environment or the profile");
    return PQ_OK;
}

static bool refuses_keys(const pq_reply *reply)
{
    static const char *const codes[] = {"ExpiredToken",       "InvalidToken",
                                        "InvalidTokenId",     "TokenRefreshRequired",
                                        "InvalidAccessKeyId", NULL};
    return pq_reply_has_error_code(reply, codes);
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
    if (attempt->credential->kind == PQ_SIGNING_KEYS)
        pq_sigv4_sign(attempt->credential, region->name, time(NULL), pq_buffer_text(&attempt->url),
                      pq_http_headers(s3->bucket.remote.http), &attempt->signature);
    return PQ_OK;
}

static bool move_region(void *context, const char *target, const pq_attempt *attempt,
                        const pq_reply *reply, const pq_cancel *cancel)
{
    (void)target, (void)cancel;
    s3_store *s3 = context;
    const region_name *used = attempt->basis;
    PQ_AUTO_FREE char *in_body = pq_xml_find(pq_buffer_bytes(&reply->body), "Region");
    const char *in_header = pq_reply_header(reply, "x-amz-bucket-region");
    const char *region = in_header ? in_header : in_body;
    if (reply->status >= 404 || !region || !pq_s3_region_is_valid(region) ||
        strcmp(region, used->name) == 0)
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

/* The fields are in the order that a signature needs. */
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
    PQ_AUTO_FREE char *name = pq_format("s3://%s", address->bucket);
    pq_bucket_set_root(&s3->bucket, name, address->key);
    s3->bucket.page_target = page_target;
    s3->bucket.parse_page = pq_s3_page_parse;
    s3->bucket.doubts_listed_tags = address->endpoint != NULL;
    pq_http_service service = {.context = s3,
                               .prepare = prepare,
                               .recover = move_region,
                               .credentials = {load_keys, s3},
                               .refuses_credential = refuses_keys,
                               .ca_file = address->ca_file};
    return pq_bucket_connect(&s3->bucket, address->endpoint ? address->endpoint : "aws", options,
                             service, err);
}

static void close_s3(pq_remote *remote)
{
    s3_store *s3 = (s3_store *)remote;
    pq_bucket_close(&s3->bucket);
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
