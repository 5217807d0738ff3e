#include "store/catalog/prefixes.h"

#include "store/bucket/url.h"
#include "store/catalog/account.h"
#include "store/cloud.h"
#include "store/lexer.h"

/* Whether the prefix has the bucket and the start of the path. Before a host, a container's name
 * is whole. */
static bool has_place(const pq_bucket_url *prefix, const pq_bucket_url *url)
{
    const char *end = prefix->host && *prefix->bucket && !*prefix->path ? "/" : "";
    PQ_AUTO_FREE char *start = pq_format("%s%s%s", prefix->bucket, prefix->path, end),
                      *whole = pq_format("%s%s/", url->bucket, url->path);
    return pq_lex_starts(whole, start);
}

/* An entry of storage-credentials, if its prefix leads to `url` in any spelling, whatever its host.
 */
static bool take_entry(const json_t *entry, const char *url, pq_bucket_url *prefix)
{
    const char *text = pq_json_member_text(entry, "prefix");
    if (!text || pq_cloud_of_url(text) != pq_cloud_of_url(url))
        return false;
    PQ_AUTO_BUCKET_URL pq_bucket_url place = pq_bucket_url_parse(url);
    *prefix = pq_bucket_url_parse(text);
    return has_place(prefix, &place);
}

static pq_status note_entry(const json_t *entry, const pq_bucket_url *prefix, char **host,
                            pq_error *err)
{
    return prefix->host ? pq_account_note_host(prefix->host, host, err)
                        : pq_account_note_settings(json_object_get(entry, "config"), host, err);
}

/* An entry that names no account, or several, may be for any. */
static bool is_for_host(const json_t *entry, const pq_bucket_url *prefix, const char *host)
{
    PQ_AUTO_FREE char *named = NULL;
    return !host || note_entry(entry, prefix, &named, &(pq_error){0}) != PQ_OK || !named ||
           pq_account_hosts_agree(named, host);
}

json_t *pq_prefixes_choose(const pq_table_access *access, const char *url, const char **out)
{
    PQ_AUTO_BUCKET_URL pq_bucket_url place = pq_bucket_url_parse(url);
    json_t *best = NULL;
    size_t best_rank = 0;
    for (size_t i = 0; i < json_array_size(access->credentials); i++) {
        const json_t *entry = json_array_get(access->credentials, i);
        PQ_AUTO_BUCKET_URL pq_bucket_url prefix = {0};
        if (!take_entry(entry, url, &prefix) || !is_for_host(entry, &prefix, place.host))
            continue;
        size_t rank = 2 * (strlen(prefix.bucket) + strlen(prefix.path)) + (prefix.host != NULL);
        if (!best || rank > best_rank) {
            best = json_object_get(entry, "config");
            *out = pq_json_member_text(entry, "prefix");
            best_rank = rank;
        }
    }
    return best;
}

static pq_status find_host(const pq_table_access *access, const char *url, char **host,
                           pq_error *err)
{
    for (size_t i = 0; i < json_array_size(access->credentials); i++) {
        const json_t *entry = json_array_get(access->credentials, i);
        PQ_AUTO_BUCKET_URL pq_bucket_url prefix = {0};
        if (take_entry(entry, url, &prefix))
            PQ_TRY(note_entry(entry, &prefix, host, err));
    }
    for (size_t i = 0; i < PQ_COUNT(access->settings) && !*host; i++)
        PQ_TRY(pq_account_note_settings(access->settings[i], host, err));
    return PQ_OK;
}

pq_status pq_prefixes_complete_location(pq_table_access *access, pq_error *err)
{
    if (pq_cloud_of_url(access->location) != PQ_AZURE_CLOUD)
        return PQ_OK;
    PQ_AUTO_BUCKET_URL pq_bucket_url place = pq_bucket_url_parse(access->location);
    PQ_AUTO_FREE char *host = NULL;
    if (!place.host && find_host(access, access->location, &host, err) != PQ_OK)
        return pq_fail(err, PQ_IO,
                       "the location names no Azure account, and the catalog no usable one: %s",
                       err->message);
    if (host) {
        PQ_AUTO_FREE char *vague = access->location;
        access->location = pq_format("abfss://%s@%s%s", place.bucket, host, place.path);
    }
    return PQ_OK;
}
