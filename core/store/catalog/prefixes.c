#include "store/catalog/prefixes.h"

#include "base/ascii.h"
#include "store/bucket/url.h"
#include "store/catalog/account.h"
#include "store/cloud.h"

/* NULL if the entry is for another cloud than `url`. */
static const char *prefix_of(const json_t *entry, const char *url)
{
    const char *prefix = pq_json_member_text(entry, "prefix");
    return prefix && pq_cloud_of_url(prefix) == pq_cloud_of_url(url) ? prefix : NULL;
}

/* Hosts aside. A prefix may end inside any name but an Azure container's. */
static bool leads_to(const pq_bucket_url *prefix, const pq_bucket_url *url, pq_cloud cloud)
{
    if (cloud == PQ_AZURE_CLOUD && *prefix->bucket && strcmp(prefix->bucket, url->bucket) != 0)
        return false;
    PQ_AUTO_FREE char *start = pq_format("%s%s", prefix->bucket, prefix->path),
                      *whole = pq_format("%s%s/", url->bucket, url->path);
    return pq_bytes_starts(pq_bytes_of(whole), start);
}

static bool lies_below(const pq_bucket_url *prefix, const pq_bucket_url *url)
{
    const char *end = *url->path && url->path[strlen(url->path) - 1] == '/' ? "" : "/";
    PQ_AUTO_FREE char *folder = pq_format("%s%s", url->path, end);
    return strcmp(prefix->bucket, url->bucket) == 0 &&
           pq_bytes_starts(pq_bytes_of(prefix->path), folder);
}

static bool is_for_host(const json_t *entry, const pq_bucket_url *prefix, const char *host)
{
    if (prefix->host)
        return host && pq_account_hosts_agree(prefix->host, host);
    return pq_account_settings_allow(json_object_get(entry, "config"), host);
}

json_t *pq_prefixes_choose(const pq_table_access *access, const char *url, const char **out)
{
    PQ_AUTO_BUCKET_URL pq_bucket_url place = pq_bucket_url_parse(url);
    json_t *best = NULL;
    size_t best_rank = 0;
    for (size_t i = 0; i < json_array_size(access->credentials); i++) {
        const json_t *entry = json_array_get(access->credentials, i);
        const char *text = prefix_of(entry, url);
        if (!text)
            continue;
        PQ_AUTO_BUCKET_URL pq_bucket_url prefix = pq_bucket_url_parse(text);
        size_t rank = 2 * (strlen(prefix.bucket) + strlen(prefix.path)) + (prefix.host ? 2 : 1);
        if (rank > best_rank && leads_to(&prefix, &place, pq_cloud_of_url(url)) &&
            is_for_host(entry, &prefix, place.host)) {
            best = json_object_get(entry, "config");
            *out = text;
            best_rank = rank;
        }
    }
    return best;
}

/* The account of the entries for `url`, or for what is in it. */
static pq_status note_entries(const pq_table_access *access, const char *url,
                              pq_account_search *search, pq_error *err)
{
    PQ_AUTO_BUCKET_URL pq_bucket_url place = pq_bucket_url_parse(url);
    for (size_t i = 0; i < json_array_size(access->credentials); i++) {
        const json_t *entry = json_array_get(access->credentials, i);
        const char *text = prefix_of(entry, url);
        if (!text)
            continue;
        PQ_AUTO_BUCKET_URL pq_bucket_url prefix = pq_bucket_url_parse(text);
        if (leads_to(&prefix, &place, PQ_AZURE_CLOUD) || lies_below(&prefix, &place))
            PQ_TRY(prefix.host
                       ? pq_account_note_host(prefix.host, search, err)
                       : pq_account_note_settings(json_object_get(entry, "config"), search, err));
    }
    return PQ_OK;
}

static pq_status find_host(const pq_table_access *access, const char *url,
                           pq_account_search *search, pq_error *err)
{
    PQ_TRY(note_entries(access, url, search, err));
    bool is_location = strcmp(url, access->location) == 0;
    if (!search->host && !is_location && pq_cloud_of_url(access->location) == PQ_AZURE_CLOUD) {
        PQ_AUTO_BUCKET_URL pq_bucket_url table = pq_bucket_url_parse(access->location);
        if (table.host && (!search->wanted || pq_account_hosts_agree(search->wanted, table.host)))
            search->host = PQ_STEAL(table.host);
    }
    for (size_t i = 0; i < PQ_COUNT(access->settings) && !search->host; i++)
        PQ_TRY(pq_account_note_settings(access->settings[i], search, err));
    return PQ_OK;
}

pq_status pq_prefixes_complete(const pq_table_access *access, const char *url, char **out,
                               pq_error *err)
{
    if (pq_cloud_of_url(url) != PQ_AZURE_CLOUD) {
        *out = pq_strdup(url);
        return PQ_OK;
    }
    PQ_AUTO_BUCKET_URL pq_bucket_url place = pq_bucket_url_parse(url);
    pq_account_search search = {.wanted = place.host};
    bool has_domain = place.host && strchr(place.host, '.');
    pq_status status = has_domain ? PQ_OK : find_host(access, url, &search, err);
    PQ_AUTO_FREE char *host = search.host;
    if (status != PQ_OK && !place.host)
        return pq_fail(err, PQ_IO,
                       "the location names no Azure account, and the catalog no usable one: %s",
                       err->message);
    *out = host ? pq_format("abfss://%s@%s%s", place.bucket, host, place.path) : pq_strdup(url);
    return PQ_OK;
}
