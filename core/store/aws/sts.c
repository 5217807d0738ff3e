#include "store/aws/sts.h"

#include "store/aws/endpoint.h"
#include "store/aws/keys.h"
#include "store/aws/sigv4.h"
#include "store/http/url.h"
#include "store/lexer.h"

#define FORM_HEADER "Content-Type: application/x-www-form-urlencoded; charset=utf-8\n"

static void start_form(pq_buffer *form, const char *action, const char *role, const char *session)
{
    PQ_AUTO_FREE char *usual_session = pq_format("parquetfs-%lld", (long long)time(NULL));
    pq_url_add_field(form, "Action", action);
    pq_url_add_field(form, "Version", "2011-06-15");
    pq_url_add_field(form, "RoleArn", role);
    pq_url_add_field(form, "RoleSessionName", session ? session : usual_session);
}

/* With no `keys`, the request is unsigned. */
static pq_status ask(const pq_aws_search *search, const pq_credential *keys, const char *form,
                     pq_credential **out, pq_error *err)
{
    PQ_AUTO_FREE char *chosen = pq_aws_region_find(search->region_option, search->profile);
    const char *region = chosen ? chosen : PQ_AWS_GLOBAL;
    PQ_AUTO_FREE char *endpoint = NULL;
    PQ_TRY(pq_aws_endpoint(search->profile, PQ_AWS_STS, region, &endpoint, err));
    PQ_AUTO_FREE char *url = pq_format("%s/", endpoint);
    PQ_AUTO_BUFFER pq_buffer headers = {0};
    pq_buffer_add_text(&headers, FORM_HEADER);
    if (keys)
        pq_sigv4_sign(keys,
                      &(pq_sigv4_request){"sts", region, "POST", url, FORM_HEADER, .body = form},
                      time(NULL), &headers);
    pq_issuer_request request = {.url = url, .headers = pq_buffer_text(&headers), .body = form};
    PQ_AUTO_REPLY pq_reply reply = {0};
    if (pq_issuer_get(search->http, &request, search->cancel, &reply, err) != PQ_OK ||
        pq_aws_session_keys_parse(pq_buffer_bytes(&reply.body), time(NULL), out, err) != PQ_OK)
        return pq_fail_at(err, "%s", endpoint);
    return PQ_OK;
}

pq_status pq_aws_assume_role(const pq_aws_search *search, const pq_aws_profile *profile,
                             const pq_credential *keys, pq_credential **out, pq_error *err)
{
    PQ_AUTO_FREE char *role = pq_aws_profile_get(profile, "role_arn");
    PQ_AUTO_FREE char *session = pq_aws_profile_get(profile, "role_session_name");
    PQ_AUTO_FREE char *external_id = pq_aws_profile_get(profile, "external_id");
    PQ_AUTO_FREE char *duration = pq_aws_profile_get(profile, "duration_seconds");
    PQ_AUTO_BUFFER pq_buffer form = {0};
    start_form(&form, "AssumeRole", role, session);
    pq_url_add_field(&form, "ExternalId", external_id);
    if (pq_lex_is_number(duration, &(uint64_t){0})) /* botocore ignores any other too */
        pq_url_add_field(&form, "DurationSeconds", duration);
    if (ask(search, keys, pq_buffer_text(&form), out, err) != PQ_OK)
        return pq_fail(err, pq_error_status(err),
                       "the profile %s cannot assume %s: %s; %s, and the role must trust them",
                       profile->name, role, err->message, keys->advice);
    pq_credential_advise(*out, "the keys came from the role %s of the profile %s", role,
                         profile->name);
    return PQ_OK;
}

static pq_status exchange_token(const pq_aws_search *search, const char *file, const char *role,
                                const char *session, pq_credential **out, pq_error *err)
{
    if (!role)
        return pq_fail(err, PQ_INVALID, "it needs AWS_ROLE_ARN, or role_arn in the profile");
    PQ_AUTO_FREE char *token = NULL;
    if (pq_aws_token_file_read(search->profile->spec, file, &token, err) != PQ_OK)
        return pq_fail_at(err, "its token file");
    PQ_AUTO_BUFFER pq_buffer form = {0};
    start_form(&form, "AssumeRoleWithWebIdentity", role, session);
    pq_url_add_field(&form, "WebIdentityToken", token);
    if (ask(search, NULL, pq_buffer_text(&form), out, err) != PQ_OK)
        return pq_fail(err, pq_error_status(err),
                       "cannot assume %s: %s; the token in %s must be current, and the role must "
                       "trust it",
                       role, err->message, file);
    return PQ_OK;
}

pq_status pq_aws_web_identity_load(const pq_aws_search *search, const pq_aws_profile *profile,
                                   bool reads_environment, pq_credential **out, pq_error *err)
{
    PQ_AUTO_FREE char *file =
        pq_aws_setting(profile, reads_environment ? "AWS_WEB_IDENTITY_TOKEN_FILE" : NULL,
                       "web_identity_token_file");
    if (!file)
        return PQ_OK;
    PQ_AUTO_FREE char *role =
        pq_aws_setting(profile, reads_environment ? "AWS_ROLE_ARN" : NULL, "role_arn");
    PQ_AUTO_FREE char *session = pq_aws_setting(
        profile, reads_environment ? "AWS_ROLE_SESSION_NAME" : NULL, "role_session_name");
    if (exchange_token(search, file, role, session, out, err) != PQ_OK)
        return pq_fail_at(err, "web identity");
    pq_credential_advise(*out, "the keys came from the role %s, by web identity", role);
    return PQ_OK;
}
