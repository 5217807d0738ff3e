/* The names of settings are those of Iceberg's Java library, and of pyiceberg where they differ. */
#include "store/catalog/grant.h"

#include "store/bucket/url.h"
#include "store/catalog/account.h"
#include "store/catalog/prefixes.h"
#include "store/cloud.h"

void pq_grant_free(pq_grant *grant)
{
    free(grant->bucket);
    pq_release(grant->keys);
}

/* These leave `*out` NULL if the settings have no keys, and name the setting with their expiry. */

static pq_status read_s3(json_t *settings, pq_credential **out, const char **expiry, pq_error *err)
{
    const char *id = pq_json_member_text(settings, "s3.access-key-id");
    const char *secret = pq_json_member_text(settings, "s3.secret-access-key");
    *expiry = "s3.session-token-expires-at-ms";
    if (!id != !secret)
        return pq_fail(err, PQ_IO, "it has only one of s3.access-key-id and s3.secret-access-key");
    const char *token = pq_json_member_text(settings, "s3.session-token");
    return id ? pq_credential_keys(id, secret, token, out, err) : PQ_OK;
}

static pq_status read_gcs(json_t *settings, pq_credential **out, const char **expiry, pq_error *err)
{
    const char *token = pq_json_member_text(settings, "gcs.oauth2.token");
    *expiry = "gcs.oauth2.token-expires-at";
    return token ? pq_credential_token(PQ_BEARER_TOKEN, token, out, err) : PQ_OK;
}

/* Catalogs write STEM.ACCOUNT, STEM.ACCOUNT.dfs.core.windows.net, or the stem alone. */
static const char *name_for_account(json_t *settings, const char *stem, const char *host)
{
    if (!host)
        return stem;
    size_t length = strlen(stem);
    for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at)) {
        const char *name = json_object_iter_key(at);
        if (strncmp(name, stem, length) == 0 && name[length] == '.' &&
            pq_account_hosts_agree(name + length + 1, host))
            return name;
    }
    return stem;
}

static pq_status read_azure(json_t *settings, const char *url, pq_credential **out,
                            const char **expiry, pq_error *err)
{
    static const char *const shared_keys[][2] = {
        {"adls.auth.shared-key.account.name", "adls.auth.shared-key.account.key"},
        {"adls.account-name", "adls.account-key"},
    };
    PQ_AUTO_BUCKET_URL pq_bucket_url place = pq_bucket_url_parse(url);
    const char *stem = "adls.sas-token", *sas_name = name_for_account(settings, stem, place.host);
    if (sas_name == stem && !pq_account_may_use_plain_keys(settings, place.host))
        return PQ_OK;
    const char *sas = pq_json_member_text(settings, sas_name);
    *expiry = name_for_account(settings, "adls.sas-token-expires-at-ms", place.host);
    if (sas && (sas_name != stem || pq_account_settings_allow(settings, place.host)))
        return pq_credential_token(PQ_SIGNED_QUERY, sas + (*sas == '?'), out, err);
    for (size_t i = 0; i < PQ_COUNT(shared_keys); i++) {
        const char *account = pq_json_member_text(settings, shared_keys[i][0]);
        const char *key = pq_json_member_text(settings, shared_keys[i][1]);
        if (account && key)
            return pq_credential_keys(account, key, NULL, out, err);
    }
    const char *token = pq_json_member_text(settings, "adls.token");
    return token ? pq_credential_token(PQ_BEARER_TOKEN, token, out, err) : PQ_OK;
}

static pq_status read_keys(json_t *settings, const char *url, time_t now, pq_credential **out,
                           pq_error *err)
{
    pq_cloud cloud = pq_cloud_of_url(url);
    const char *expiry = NULL;
    pq_status status = cloud == PQ_AWS_CLOUD      ? read_s3(settings, out, &expiry, err)
                       : cloud == PQ_GOOGLE_CLOUD ? read_gcs(settings, out, &expiry, err)
                                                  : read_azure(settings, url, out, &expiry, err);
    if (status != PQ_OK)
        return pq_fail(err, PQ_IO, "the catalog vends bad keys: %s", err->message);
    if (!*out)
        return PQ_OK;
    uint64_t ms;
    if (pq_json_member_count(settings, expiry, &ms) && ms)
        pq_credential_set_expiry(*out, now, (time_t)(ms / 1000));
    pq_credential_advise(*out, "the keys were those that the catalog vends for this table; check "
                               "the catalog's own rights to the storage");
    return PQ_OK;
}

static const char *setting(const json_t *first, const pq_table_access *access, const char *name)
{
    const char *value = pq_json_member_text(first, name);
    return value ? value : pq_table_access_setting(access, name);
}

pq_status pq_grant_find(const pq_table_access *access, const char *written, time_t now,
                        pq_grant *out, pq_error *err)
{
    PQ_AUTO_FREE char *url = NULL;
    PQ_TRY(pq_prefixes_complete(access, written, &url, err));
    PQ_AUTO_BUCKET_URL pq_bucket_url place = pq_bucket_url_parse(url);
    out->bucket = PQ_STEAL(place.name);
    out->prefix = "";
    json_t *chosen = pq_prefixes_choose(access, url, &out->prefix);
    if (pq_cloud_of_url(url) == PQ_AWS_CLOUD) {
        out->endpoint = setting(chosen, access, "s3.endpoint");
        out->region = setting(chosen, access, "s3.region");
        if (!out->region)
            out->region = setting(chosen, access, "client.region");
    } else if (pq_cloud_of_url(url) == PQ_GOOGLE_CLOUD) {
        out->endpoint = setting(chosen, access, "gcs.service.host");
    }
    /* The parts of a key all come from one place. */
    PQ_TRY(read_keys(chosen, url, now, &out->keys, err));
    for (size_t i = 0; i < PQ_COUNT(access->settings) && !out->keys; i++)
        PQ_TRY(read_keys(access->settings[i], url, now, &out->keys, err));
    return PQ_OK;
}
