#include "store/gcs/grant.h"

#include "store/gcs/address.h"
#include "store/gcs/jwt.h"
#include "store/http/url.h"

#define GOOGLE_TOKEN_URL "https://oauth2.googleapis.com/token"
#define READ_ONLY_SCOPE "https://www.googleapis.com/auth/devstorage.read_only"
enum { ASSERTION_SECONDS = 3600 };

void pq_google_grant_free(pq_google_grant *grant)
{
    free(grant->url);
    pq_buffer_free(&grant->form);
    free(grant->service_account);
    free(grant->quota_project);
}

static pq_status require(const json_t *file, const char *name, const char **out, pq_error *err)
{
    *out = pq_json_member_text(file, name);
    return *out ? PQ_OK : pq_fail(err, PQ_INVALID, "it has no %s", name);
}

static pq_status from_user(const json_t *file, pq_google_grant *out, pq_error *err)
{
    static const char *const fields[] = {"client_id", "client_secret", "refresh_token"};
    pq_url_add_field(&out->form, "grant_type", "refresh_token");
    for (size_t i = 0; i < PQ_COUNT(fields); i++) {
        const char *value;
        PQ_TRY(require(file, fields[i], &value, err));
        pq_url_add_field(&out->form, fields[i], value);
    }
    /* The proof of a recent login, which an organisation may demand. */
    pq_url_add_field(&out->form, "rapt", pq_json_member_text(file, "rapt_token"));
    return PQ_OK;
}

/* The audience is Google's URL, wherever the request goes. */
static pq_status from_service_account(const json_t *file, time_t now, pq_google_grant *out,
                                      pq_error *err)
{
    const char *email, *key;
    PQ_TRY(require(file, "client_email", &email, err));
    PQ_TRY(require(file, "private_key", &key, err));
    out->service_account = pq_strdup(email);
    json_auto_t *claims = json_pack("{s:s, s:s, s:s, s:I, s:I}", "iss", email, "scope",
                                    READ_ONLY_SCOPE, "aud", GOOGLE_TOKEN_URL, "iat",
                                    (json_int_t)now, "exp", (json_int_t)now + ASSERTION_SECONDS);
    PQ_AUTO_BUFFER pq_buffer token = {0};
    if (pq_jwt_sign(claims, key, pq_json_member_text(file, "private_key_id"), &token, err) != PQ_OK)
        return pq_fail_at(err, "private_key");
    pq_url_add_field(&out->form, "grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer");
    pq_url_add_field(&out->form, "assertion", pq_buffer_text(&token));
    return PQ_OK;
}

pq_status pq_google_grant_parse(pq_bytes json, const char *token_url, time_t now,
                                pq_google_grant *out, pq_error *err)
{
    json_auto_t *file = pq_json_load(json);
    const char *type = pq_json_member_text(file, "type");
    if (!type)
        return pq_fail(
            err, PQ_INVALID,
            "it is not JSON with a type, as a service account's key or a user's login is");
    PQ_TRY(pq_gcs_check_universe(pq_json_member_text(file, "universe_domain"), err));
    if (strcmp(type, "authorized_user") == 0)
        PQ_TRY(from_user(file, out, err));
    else if (strcmp(type, "service_account") == 0)
        PQ_TRY(from_service_account(file, now, out, err));
    else
        return pq_fail(err, PQ_UNSUPPORTED,
                       "the type %.64s is not supported; " PQ_GOOGLE_GIVE_A_TOKEN, type);

    const char *project = pq_json_member_text(file, "quota_project_id");
    out->quota_project = project ? pq_strdup(project) : NULL;
    if (!token_url && out->service_account) /* Google's libraries ignore a user's */
        token_url = pq_json_member_text(file, "token_uri");
    if (pq_url_endpoint(token_url ? token_url : GOOGLE_TOKEN_URL, &out->url, err) != PQ_OK)
        return pq_fail_at(err, "token_uri or gcloud's auth/token_host");
    return PQ_OK;
}
