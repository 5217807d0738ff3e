#include "store/gcs/address.h"

#include "store/environment.h"
#include "store/gcs/gcloud.h"
#include "store/http/url.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
#define API_PATH "/storage/v1"

pq_status pq_gcs_check_universe(const char *domain, pq_error *err)
{
    if (!domain || strcmp(domain, "googleapis.com") == 0)
        return PQ_OK;
    return pq_fail(err, PQ_UNSUPPORTED,
                   "the universe domain %.100s is not supported; name its storage host with -o "
                   "endpoint, and a file that holds a token with CLOUDSDK_AUTH_ACCESS_TOKEN_FILE",
                   domain);
}

/* A key is taken as it is written: gs:// has no percent escapes. */
static pq_status parse_source(const char *source, pq_gcs_address *out, pq_error *err)
{
    const char *bucket = strstr(source, "://") + strlen("://");
    size_t length = strcspn(bucket, "/");
    if (!length || strspn(bucket, NAME_LETTERS) != length || *bucket == '.')
        return pq_fail(err, PQ_INVALID,
                       "SOURCE must be gs://BUCKET[/KEY], where a bucket's name has only letters, "
                       "digits, dots, hyphens and underscores");
    out->bucket = pq_format("%.*s", (int)length, bucket);
    out->key = pq_strdup(bucket + length + (bucket[length] == '/'));
    return PQ_OK;
}

/* gcloud's endpoints end in the API's path, and those of the libraries do not. */
static pq_status parse_endpoint(const char *typed, const char *where, char **out, pq_error *err)
{
    if (pq_url_endpoint(typed, out, err) != PQ_OK)
        return pq_fail_at(err, "%s", where);
    size_t length = strlen(pq_url_after_host(*out));
    char *end = strchr(*out, '\0');
    if (length >= strlen(API_PATH) && strcmp(end - strlen(API_PATH), API_PATH) == 0)
        *(end - strlen(API_PATH)) = '\0';
    return PQ_OK;
}

static pq_status choose_endpoint(const char *option, pq_bytes properties, char **out, pq_error *err)
{
    if (option)
        return parse_endpoint(option, "-o endpoint", out, err);
    PQ_AUTO_FREE char *emulator = pq_environment_trimmed("STORAGE_EMULATOR_HOST");
    if (emulator) {
        PQ_AUTO_FREE char *url =
            pq_format("%s%s", strstr(emulator, "://") ? "" : "http://", emulator);
        return parse_endpoint(url, "STORAGE_EMULATOR_HOST", out, err);
    }
    PQ_AUTO_FREE char *override =
        pq_gcloud_property(properties, "api_endpoint_overrides", "storage");
    if (override)
        return parse_endpoint(override, "gcloud's api_endpoint_overrides/storage", out, err);

    PQ_AUTO_FREE char *universe = pq_environment_trimmed("GOOGLE_CLOUD_UNIVERSE_DOMAIN");
    if (!universe)
        universe = pq_gcloud_property(properties, "core", "universe_domain");
    PQ_TRY(pq_gcs_check_universe(universe, err));
    *out = pq_strdup("https://storage.googleapis.com");
    return PQ_OK;
}

pq_status pq_gcs_address_find(const char *source, const pq_store_options *options,
                              pq_bytes properties, pq_gcs_address *out, pq_error *err)
{
    PQ_TRY(parse_source(source, out, err));
    out->ca_file = pq_gcloud_property(properties, "core", "custom_ca_certs_file");
    return choose_endpoint(options->endpoint, properties, &out->endpoint, err);
}

void pq_gcs_address_free(pq_gcs_address *address)
{
    free(address->bucket);
    free(address->key);
    free(address->endpoint);
    free(address->ca_file);
}
