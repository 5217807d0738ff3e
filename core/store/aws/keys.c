#include "store/aws/keys.h"

#include <jansson.h>

#include "store/auth/command.h"
#include "store/lexer.h"

/* Takes the strings. */
static pq_status make(char *id, char *secret, char *token, const char *where, pq_credential **out,
                      pq_error *err)
{
    PQ_AUTO_FREE char *own_id = id, *own_secret = secret, *own_token = token;
    if (!own_id != !own_secret)
        return pq_fail(err, PQ_INVALID, "%s has %s", where,
                       id ? "an access key ID but no secret access key"
                          : "a secret access key but no access key ID");
    if (!id)
        *out = pq_credential_none();
    else if (pq_credential_keys(id, secret, own_token, out, err) != PQ_OK)
        return pq_fail_at(err, "%s", where);
    return PQ_OK;
}

static pq_status from_json(json_t *root, time_t now, pq_credential **out, pq_error *err)
{
    const char *id, *secret;
    int version;
    if (json_unpack(root, "{s:i, s:s, s:s}", "Version", &version, "AccessKeyId", &id,
                    "SecretAccessKey", &secret) != 0 ||
        version != 1)
        return pq_fail(err, PQ_IO,
                       "its output is not JSON with Version 1, AccessKeyId and SecretAccessKey");
    const char *token = json_string_value(json_object_get(root, "SessionToken"));
    const char *expiration = json_string_value(json_object_get(root, "Expiration"));
    time_t expires = pq_lex_time(expiration);
    if (expiration && !expires)
        return pq_fail(err, PQ_IO, "its Expiration is not an ISO 8601 time");
    if (expiration && expires <= now)
        return pq_fail(err, PQ_IO, "the keys that it gave have expired");
    PQ_TRY(make(pq_strdup(id), pq_strdup(secret), token && *token ? pq_strdup(token) : NULL,
                "its output", out, err));
    if (expiration)
        pq_credential_set_expiry(*out, now, expires);
    return PQ_OK;
}

pq_status pq_aws_keys_parse(pq_bytes json, time_t now, pq_credential **out, pq_error *err)
{
    json_t *root = json_loadb((const char *)json.data, json.size, 0, NULL);
    pq_status status = from_json(root, now, out, err);
    json_decref(root);
    return status;
}

static pq_status refuse_setting(const pq_aws_profile *profile, const char *setting, pq_error *err)
{
    const char *name = profile->spec->name;
    PQ_AUTO_FREE char *value = pq_aws_profile_get(profile, setting);
    if (!value)
        return PQ_OK;
    return pq_fail(err, PQ_UNSUPPORTED,
                   "the profile %s uses %s, which is not supported; name a second profile "
                   "that has `credential_process = aws configure export-credentials "
                   "--profile %s --format process`, or use -o no_sign_request",
                   name, setting, name);
}

typedef char *file_reader(const pq_aws_profile *profile, const char *key);

static char *in_config(const pq_aws_profile *profile, const char *key)
{
    return pq_aws_profile_config(profile, NULL, key);
}

static bool has_keys(const pq_aws_profile *profile, file_reader *get)
{
    PQ_AUTO_FREE char *id = get(profile, "aws_access_key_id");
    return id != NULL;
}

static pq_status from_file(const pq_aws_profile *profile, file_reader *get, pq_credential **out,
                           pq_error *err)
{
    char *token = get(profile, "aws_security_token");
    return make(get(profile, "aws_access_key_id"), get(profile, "aws_secret_access_key"),
                token ? token : get(profile, "aws_session_token"), "the profile", out, err);
}

static pq_status from_process(const char *command, int directory_fd, uint64_t timeout_ms,
                              const pq_cancel *cancel, pq_credential **out, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer output = {0};
    if (pq_command_output(command, directory_fd, timeout_ms, cancel, &output, err) != PQ_OK ||
        pq_aws_keys_parse(pq_buffer_bytes(&output), time(NULL), out, err) != PQ_OK)
        return pq_fail_at(err, "credential_process");
    return PQ_OK;
}

pq_status pq_aws_keys_load(const pq_aws_profile_spec *spec, uint64_t timeout_ms,
                           const pq_cancel *cancel, pq_credential **out, pq_error *err)
{
    char *id = spec->from_option ? NULL : pq_aws_variable("AWS_ACCESS_KEY_ID", NULL);
    if (id)
        return make(id, pq_aws_variable("AWS_SECRET_ACCESS_KEY", NULL),
                    pq_aws_variable("AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN"), "the environment",
                    out, err);

    PQ_AUTO_PROFILE pq_aws_profile profile = {0};
    PQ_TRY(pq_aws_profile_read(spec, &profile, err));
    /* The order is botocore's, so a source that we lack is refused only where it would win. */
    PQ_TRY(refuse_setting(&profile, "role_arn", err));
    PQ_TRY(refuse_setting(&profile, "sso_account_id", err));
    PQ_TRY(refuse_setting(&profile, "sso_role_name", err));
    if (has_keys(&profile, pq_aws_profile_credential))
        return from_file(&profile, pq_aws_profile_credential, out, err);
    PQ_TRY(refuse_setting(&profile, "login_session", err));
    PQ_AUTO_FREE char *command = pq_aws_profile_get(&profile, "credential_process");
    if (command)
        return from_process(command, spec->directory_fd, timeout_ms, cancel, out, err);
    if (!has_keys(&profile, in_config)) {
        PQ_TRY(pq_aws_profile_check_readable(&profile, err));
        PQ_TRY(refuse_setting(&profile, "sso_session", err));
        PQ_TRY(refuse_setting(&profile, "sso_start_url", err));
    }
    return from_file(&profile, in_config, out, err);
}
