#include "store/aws/sso.h"

#include "store/aws/endpoint.h"
#include "store/aws/keys.h"
#include "store/aws/sso_token.h"
#include "store/http/url.h"
#include "store/ini.h"

typedef struct {
    char *session; /* NULL in the legacy form, where the profile has all the rest */
    char *start_url, *region, *account, *role;
} sso_settings;

static void free_settings(sso_settings *settings)
{
    free(settings->session);
    free(settings->start_url);
    free(settings->region);
    free(settings->account);
    free(settings->role);
}

static char *in_session(const pq_aws_profile *profile, const char *session, const char *key)
{
    PQ_AUTO_FREE char *section = pq_format("sso-session %s", session);
    return pq_ini_get(pq_buffer_bytes(&profile->config), section, NULL, key);
}

static pq_status read_setting(const pq_aws_profile *profile, const char *session, const char *key,
                              char **out, pq_error *err)
{
    PQ_AUTO_FREE char *own = pq_aws_profile_get(profile, key);
    PQ_AUTO_FREE char *shared = session ? in_session(profile, session, key) : NULL;
    if (own && shared && strcmp(own, shared) != 0)
        return pq_fail(err, PQ_INVALID, "its %s is not that of [sso-session %s]", key, session);
    *out = own ? PQ_STEAL(own) : PQ_STEAL(shared);
    return *out ? PQ_OK : pq_fail(err, PQ_INVALID, "it lacks %s; run `aws configure sso`", key);
}

static pq_status read_settings(const pq_aws_profile *profile, sso_settings *out, pq_error *err)
{
    const char *session = out->session = pq_aws_profile_get(profile, "sso_session");
    PQ_AUTO_FREE char *section = session ? in_session(profile, session, NULL) : NULL;
    if (session && !section)
        return pq_fail(err, PQ_INVALID, "the config file lacks [sso-session %s]", session);
    PQ_TRY(read_setting(profile, session, "sso_start_url", &out->start_url, err));
    PQ_TRY(read_setting(profile, session, "sso_region", &out->region, err));
    PQ_TRY(read_setting(profile, session, "sso_account_id", &out->account, err));
    return read_setting(profile, session, "sso_role_name", &out->role, err);
}

static pq_status ask_portal(const pq_aws_search *search, const char *endpoint,
                            const sso_settings *settings, pq_credential **out, pq_error *err)
{
    PQ_AUTO pq_credential *login = NULL;
    PQ_TRY(pq_aws_sso_token_load(search, settings->session, settings->start_url, settings->region,
                                 &login, err));
    PQ_AUTO_BUFFER pq_buffer query = {0};
    pq_url_add_field(&query, "role_name", settings->role);
    pq_url_add_field(&query, "account_id", settings->account);
    PQ_AUTO_FREE char *url =
        pq_format("%s/federation/credentials?%s", endpoint, pq_buffer_text(&query));
    PQ_AUTO_FREE char *headers = pq_format("x-amz-sso_bearer_token: %s\n", login->token);
    pq_issuer_request request = {.url = url, .headers = headers};
    PQ_AUTO_REPLY pq_reply reply = {0};
    if (pq_issuer_get(search->http, &request, search->cancel, &reply, err) != PQ_OK ||
        pq_aws_sso_keys_parse(pq_buffer_bytes(&reply.body), time(NULL), out, err) != PQ_OK)
        return pq_fail_at(err, "%s", endpoint);
    return PQ_OK;
}

pq_status pq_aws_sso_load(const pq_aws_search *search, const pq_aws_profile *profile,
                          pq_credential **out, pq_error *err)
{
    if (!pq_aws_profile_has(profile, "sso_account_id") &&
        !pq_aws_profile_has(profile, "sso_role_name"))
        return PQ_OK;
    __attribute__((cleanup(free_settings))) sso_settings settings = {0};
    PQ_AUTO_FREE char *endpoint = NULL;
    if (read_settings(profile, &settings, err) != PQ_OK ||
        pq_aws_endpoint(search->profile, PQ_AWS_SSO, settings.region, &endpoint, err) != PQ_OK)
        return pq_fail_at(err, "the SSO profile %s", profile->name);
    pq_status status = ask_portal(search, endpoint, &settings, out, err);
    if (status == PQ_UNAVAILABLE)
        return pq_fail_at(err, "SSO is out of reach, for the profile %s", profile->name);
    if (status != PQ_OK)
        return pq_fail(err, status,
                       "SSO gave no keys for the role %s in the account %s: %s; run `aws sso login "
                       "--profile %s`",
                       settings.role, settings.account, err->message, profile->name);
    pq_credential_advise(*out, "the keys came from SSO, for the role %s of the profile %s",
                         settings.role, profile->name);
    return PQ_OK;
}
