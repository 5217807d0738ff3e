/* gs://, through the JSON API. An object's version is its generation, since its ETag also changes
 * with its metadata. */
#include "store/bucket/bucket.h"
#include "store/gcs/address.h"
#include "store/gcs/credentials.h"
#include "store/gcs/page.h"
#include "store/http/url.h"

typedef struct {
    pq_bucket bucket;
    pq_gcloud gcloud;
    pq_gcs_address address;
    pq_google_places places;
} gcs_store;

static pq_status load_token(void *context, const pq_cancel *cancel, pq_credential **out,
                            pq_error *err)
{
    const gcs_store *gcs = context;
    return pq_google_credential_load(&gcs->places, gcs->bucket.remote.http, cancel, out, err);
}

/* A key is one component of the URL, so its slashes are escaped too. */
static char *target(const pq_remote *remote, const char *path)
{
    const gcs_store *gcs = (const gcs_store *)remote;
    PQ_AUTO_FREE char *key = pq_bucket_escaped_key(&gcs->bucket, path, "");
    return pq_format("%s/download/storage/v1/b/%s/o/%s?alt=media", gcs->address.endpoint,
                     gcs->address.bucket, key);
}

/* includeFoldersAsPrefixes would add only the folders that hold no object, and a listing of one of
 * those could not tell it from a name that is missing. */
static char *page_target(const pq_bucket *bucket, const pq_page_request *request)
{
    const pq_gcs_address *address = &((const gcs_store *)bucket)->address;
    PQ_AUTO_FREE char *most_keys = pq_format("%u", request->most_keys ? request->most_keys : 1000);
    PQ_AUTO_BUFFER pq_buffer query = {0};
    pq_url_add_field(&query, "prefix", request->prefix);
    pq_url_add_field(&query, "delimiter", "/");
    pq_url_add_field(&query, "maxResults", most_keys);
    pq_url_add_field(&query, "pageToken", request->token);
    pq_url_add_field(&query, "fields", PQ_GCS_PAGE_FIELDS);
    pq_url_add_field(&query, "prettyPrint", "false");
    return pq_format("%s/storage/v1/b/%s/o?%s", address->endpoint, address->bucket,
                     pq_buffer_text(&query));
}

static pq_status open_gcs(pq_remote *remote, const char *source, const pq_store_options *options,
                          const pq_cancel *cancel, pq_error *err)
{
    (void)cancel;
    gcs_store *gcs = (gcs_store *)remote;
    const pq_gcs_address *address = &gcs->address;
    PQ_AUTO_BUFFER pq_buffer properties = {0};
    PQ_TRY(pq_gcloud_find(&gcs->gcloud, err));
    PQ_TRY(pq_gcloud_read(&gcs->gcloud, &properties, err));
    PQ_TRY(pq_gcs_address_find(source, options, pq_buffer_bytes(&properties), &gcs->address, err));
    gcs->places = pq_google_places_find(&gcs->gcloud, pq_buffer_bytes(&properties), options);
    PQ_AUTO_FREE char *name = pq_format("gs://%s", address->bucket);
    pq_bucket_set_root(&gcs->bucket, name, address->key);
    gcs->bucket.page_target = page_target;
    gcs->bucket.parse_page = pq_gcs_page_parse;
    pq_http_service service = {.credentials = {load_token, gcs}, .ca_file = address->ca_file};
    return pq_bucket_connect(&gcs->bucket, address->endpoint, options, service, err);
}

static void close_gcs(pq_remote *remote)
{
    gcs_store *gcs = (gcs_store *)remote;
    pq_bucket_close(&gcs->bucket);
    pq_google_places_free(&gcs->places);
    pq_gcs_address_free(&gcs->address);
    pq_gcloud_free(&gcs->gcloud);
}

const pq_service pq_gcs_service = {
    .size = sizeof(gcs_store),
    .versioning = PQ_VERSIONS_TAGGED,
    .version_header = "x-goog-generation",
    .encoding_header = "x-goog-stored-content-encoding",
    .open = open_gcs,
    .close = close_gcs,
    .target = target,
    .stat = pq_bucket_stat,
    .list = pq_bucket_list,
    .check_root = pq_bucket_check_root,
};
