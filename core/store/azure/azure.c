/* az:// and abfss://. Everything is asked of the blob host, which serves accounts with and without
 * a hierarchical namespace. A request's target is what follows the container's URL. */
#include <strings.h>

#include "store/auth/issuer.h"
#include "store/azure/credentials.h"
#include "store/azure/page.h"
#include "store/azure/shared_key.h"
#include "store/bucket/bucket.h"
#include "store/http/url.h"
#include "store/lexer.h"

/* New enough for ResourceType and Encoded in a listing, and old enough for emulators. */
#define API_VERSION "2021-12-02"

/* Azure may hide a container from an anonymous caller. A missing blob has another code. */
#define HIDDEN "ResourceNotFound"

typedef struct {
    pq_bucket bucket;
    pq_azure_address address;
    pq_azure_chain chain;
    atomic_bool is_public; /* and refuses our token, which is therefore not sent */
} azure_store;

static pq_status sign(const azure_store *azure, pq_attempt *attempt, pq_error *err)
{
    const char *account = azure->address.account;
    if (account && strcasecmp(account, attempt->credential->id) != 0)
        return pq_fail(err, PQ_REFUSED, "the key is not one of account %s", account);
    char date[40];
    time_t now = time(NULL);
    strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&now, &(struct tm){0}));
    pq_buffer_printf(&attempt->signature, "x-ms-date: %s\n", date);

    PQ_AUTO_BUFFER pq_buffer headers = {0};
    pq_buffer_printf(&headers, "%s%s", pq_buffer_text(&attempt->signature),
                     pq_http_headers(azure->bucket.remote.http));
    if (attempt->range)
        pq_buffer_printf(&headers, "Range: bytes=%s\n", attempt->range);
    return pq_azure_sign(attempt->credential, pq_buffer_text(&attempt->url),
                         pq_buffer_text(&headers), &attempt->signature, err);
}

static pq_status prepare(void *context, const char *target, const pq_cancel *cancel,
                         pq_attempt *attempt, pq_error *err)
{
    (void)cancel;
    const azure_store *azure = context;
    if (azure->is_public && attempt->credential->kind == PQ_BEARER_TOKEN) {
        pq_release(attempt->credential);
        attempt->credential = pq_credential_none();
    }
    const pq_credential *credential = attempt->credential;
    pq_buffer_printf(&attempt->url, "%s/%s%s", azure->address.endpoint, azure->address.container,
                     target);
    if (!pq_azure_header(pq_http_headers(azure->bucket.remote.http), "x-ms-version").size)
        pq_buffer_add_text(&attempt->signature, "x-ms-version: " API_VERSION "\n");
    if (credential->kind == PQ_SIGNED_QUERY) {
        pq_buffer_add_byte(&attempt->url, *target == '?' ? '&' : '?');
        pq_url_encode_typed(&attempt->url, credential->token + (*credential->token == '?'));
    }
    return credential->kind == PQ_SIGNING_KEYS ? sign(azure, attempt, err) : PQ_OK;
}

/* Azure refuses a token that has no role in the account, even where it serves strangers. What
 * strangers may not do, such as listing, goes back to the token. */
static bool find_public(void *context, const char *target, const pq_attempt *attempt,
                        const pq_reply *reply, const pq_cancel *cancel)
{
    (void)target;
    azure_store *azure = context;
    static const char *const hidden[] = {HIDDEN, NULL};
    if (reply->status != 401 && reply->status != 403 && !pq_reply_has_error_code(reply, hidden))
        return false;
    if (attempt->credential->kind != PQ_BEARER_TOKEN)
        return atomic_exchange(&azure->is_public, false);
    PQ_AUTO_REPLY pq_reply answer = {0};
    pq_issuer_request unsigned_request = {.url = reply->url,
                                          .headers =
                                              "x-ms-version: " API_VERSION "\nRange: bytes=0-0\n",
                                          .tries = 1};
    if (pq_issuer_ask(azure->bucket.remote.http, &unsigned_request, cancel, &answer,
                      &(pq_error){0}) == PQ_OK &&
        pq_reply_succeeded(&answer))
        azure->is_public = true;
    return azure->is_public;
}

/* A SAS that has expired, or a key that was rotated, gets a 403. So does a token from Azurite. An
 * anonymous request may get a 404 or a 409. */
static bool refuses_credential(const pq_reply *reply)
{
    static const char *const codes[] = {"AuthenticationFailed", "InvalidAuthenticationInfo", HIDDEN,
                                        "PublicAccessNotPermitted", NULL};
    return pq_reply_has_error_code(reply, codes);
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
    PQ_AUTO_FREE char *most_keys = pq_format("%u", request->most_keys);
    PQ_AUTO_BUFFER pq_buffer query = {0};
    pq_url_add_field(&query, "comp", "list");
    pq_url_add_field(&query, "delimiter", "/");
    pq_url_add_field(&query, "include", "metadata");
    pq_url_add_field(&query, "marker", request->token);
    pq_url_add_field(&query, "maxresults", request->most_keys ? most_keys : NULL);
    pq_url_add_field(&query, "prefix", *request->prefix ? request->prefix : NULL);
    pq_url_add_field(&query, "restype", "container");
    return pq_format("?%s", pq_buffer_text(&query));
}

static bool has_header(const pq_reply *reply, const char *name, const char *value)
{
    const char *found = pq_reply_header(reply, name);
    return found && strcasecmp(found, value) == 0;
}

/* An empty directory is an empty blob with a mark. No range fits such a blob, and the refusal has
 * neither the mark nor the ETag, so this asks for all of it. PQ_NOT_FOUND if it is no empty blob.
 */
static pq_status stat_empty_blob(pq_remote *remote, const char *path, const pq_cancel *cancel,
                                 pq_stat *out, pq_error *err)
{
    PQ_AUTO_FREE char *blob = target(remote, path);
    PQ_AUTO_REPLY pq_reply reply = {0};
    pq_http_request request = {.target = blob, .most_bytes = 1};
    PQ_TRY(pq_http_get(remote->http, &request, cancel, &reply, err));
    if (reply.status != 200 || reply.received)
        return PQ_NOT_FOUND;
    bool is_directory = has_header(&reply, "x-ms-resource-type", "directory") ||
                        has_header(&reply, "x-ms-meta-hdi_isfolder", "true");
    time_t mtime = pq_lex_time(pq_reply_header(&reply, "Last-Modified"));
    *out = is_directory
               ? pq_remote_directory_stat(remote)
               : pq_remote_file_stat(remote, path, 0, pq_remote_validator_hash(remote, &reply),
                                     mtime, (pq_bytes){0});
    return PQ_OK;
}

/* For a prefix with no blob beneath it, of which `err` already tells. */
static pq_status check_empty_directory(pq_remote *remote, const char *path, const pq_cancel *cancel,
                                       pq_error *err)
{
    pq_stat found = {0};
    pq_error failure;
    pq_status status = stat_empty_blob(remote, path, cancel, &found, &failure);
    if (status == PQ_OK || status == PQ_NOT_FOUND)
        return found.is_directory ? PQ_OK : PQ_NOT_FOUND;
    *err = failure;
    return status;
}

static pq_status stat_path(pq_remote *remote, const char *path, const pq_cancel *cancel,
                           pq_stat *out, pq_error *err)
{
    pq_status status = pq_bucket_stat(remote, path, cancel, out, err);
    if (status == PQ_NOT_FOUND && !*path && ((pq_bucket *)remote)->is_prefix)
        return check_empty_directory(remote, path, cancel, err);
    if (status != PQ_OK || out->is_directory || out->size)
        return status;
    status = stat_empty_blob(remote, path, cancel, out, err);
    return status == PQ_NOT_FOUND ? pq_fail(err, PQ_STALE, "the file is changing on the server")
                                  : status;
}

static pq_status list(pq_remote *remote, unsigned levels_above, const char *path,
                      const pq_cancel *cancel, pq_listing *into, pq_error *err)
{
    pq_status status = pq_bucket_list(remote, levels_above, path, cancel, into, err);
    if (status == PQ_NOT_FOUND && !levels_above)
        return check_empty_directory(remote, path, cancel, err);
    return status;
}

/* As a table's log would have it: not on a replica's host, or on a private one. */
static char *full_address(const pq_azure_address *address, const char *key)
{
    bool has_domain = address->host && pq_azure_cloud_of_host(address->host);
    return pq_format("abfss://%s@%s%s/%s", address->container, address->account,
                     has_domain ? strchr(address->host, '.') : "", key);
}

static pq_status open_azure(pq_remote *remote, const char *source, const pq_store_options *options,
                            const pq_cancel *cancel, pq_error *err)
{
    (void)cancel;
    azure_store *azure = (azure_store *)remote;
    pq_azure_address *address = &azure->address;
    azure->chain = pq_azure_chain_new(address, options);
    PQ_AUTO_AZURE_SETTINGS pq_azure_settings settings = {0};
    PQ_TRY(pq_azure_settings_read(azure->chain.directory, &settings, err));
    pq_status status = pq_azure_address_find(source, options->endpoint, &settings, address, err);
    if (address->name)
        pq_bucket_set_root(&azure->bucket, address->name, address->key);
    PQ_TRY(status);
    if (address->account)
        remote->base.address = full_address(address, azure->bucket.key);

    azure->bucket.page_target = page_target;
    azure->bucket.parse_page = pq_azure_page_parse;
    azure->bucket.code_of_hiding = HIDDEN;
    azure->bucket.doubts_listed_tags = !pq_azure_cloud_of_endpoint(address->endpoint);
    pq_http_service service = {.context = azure,
                               .prepare = prepare,
                               .recover = find_public,
                               .credentials = pq_azure_chain_loader(&azure->chain),
                               .refuses_credential = refuses_credential};
    PQ_AUTO_FREE char *place =
        pq_format("%s %s", address->endpoint, address->account ? address->account : "");
    PQ_TRY(pq_bucket_connect(&azure->bucket, place, options, service, err));
    azure->chain.http = remote->http;
    return PQ_OK;
}

static void close_azure(pq_remote *remote)
{
    azure_store *azure = (azure_store *)remote;
    pq_bucket_close(&azure->bucket);
    pq_azure_chain_free(&azure->chain);
    pq_azure_address_free(&azure->address);
}

const pq_service pq_azure_service = {
    .size = sizeof(azure_store),
    .versioning = PQ_VERSIONS_TAGGED,
    .lacks_suffix_ranges = true,
    .open = open_azure,
    .close = close_azure,
    .target = target,
    .stat = stat_path,
    .list = list,
    .check_root = pq_bucket_check_root,
};
