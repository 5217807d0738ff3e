/* A from_ function that finds its place empty succeeds, and leaves `*out` NULL. */
#include "store/aws/chain.h"

#include "store/auth/command.h"
#include "store/auth/machine.h"
#include "store/aws/container.h"
#include "store/aws/instance.h"
#include "store/aws/keys.h"
#include "store/aws/sso.h"
#include "store/aws/sts.h"
#include "store/environment.h"

enum { INSTANCE_RETRY_SECONDS = 60 };

/* A profile that has a role, and those that are waiting for its keys to assume theirs. */
typedef struct role_link {
    const pq_aws_profile *profile;
    const struct role_link *waiting;
} role_link;

/* Takes the strings. */
static pq_status make(char *id, char *secret, char *token, const char *where, pq_credential **out,
                      pq_error *err)
{
    PQ_AUTO_FREE char *own_id = id, *own_secret = secret, *own_token = token;
    if (!own_id)
        return PQ_OK;
    if (!own_secret)
        return pq_fail(err, PQ_INVALID, "%s has an access key ID but no secret access key", where);
    if (pq_credential_keys(id, secret, own_token, out, err) != PQ_OK)
        return pq_fail_at(err, "%s", where);
    pq_credential_advise(*out, "the keys came from %s", where);
    return PQ_OK;
}

static pq_status from_environment(pq_credential **out, pq_error *err)
{
    return make(pq_environment_trimmed("AWS_ACCESS_KEY_ID"),
                pq_environment_trimmed("AWS_SECRET_ACCESS_KEY"),
                pq_environment_either("AWS_SECURITY_TOKEN", "AWS_SESSION_TOKEN"), "the environment",
                out, err);
}

typedef char *file_reader(const pq_aws_profile *profile, const char *key);

static char *in_config(const pq_aws_profile *profile, const char *key)
{
    return pq_aws_profile_config(profile, NULL, key);
}

static pq_status from_file(const pq_aws_profile *profile, file_reader *get, const char *file,
                           pq_credential **out, pq_error *err)
{
    PQ_AUTO_FREE char *where = pq_format("the profile %s in the %s file", profile->name, file);
    char *token = get(profile, "aws_security_token");
    return make(get(profile, "aws_access_key_id"), get(profile, "aws_secret_access_key"),
                token ? token : get(profile, "aws_session_token"), where, out, err);
}

static pq_status from_process(const pq_aws_search *search, const pq_aws_profile *profile,
                              pq_credential **out, pq_error *err)
{
    PQ_AUTO_FREE char *command = pq_aws_profile_get(profile, "credential_process");
    if (!command)
        return PQ_OK;
    PQ_AUTO_BUFFER pq_buffer output = {0};
    pq_command_line line = {.line = command,
                            .directory_fd = profile->spec->directory_fd,
                            .timeout_ms = pq_http_timeout_ms(search->http)};
    if (pq_command_output(line, search->cancel, &output, err) != PQ_OK ||
        pq_aws_process_keys_parse(pq_buffer_bytes(&output), time(NULL), out, err) != PQ_OK)
        return pq_fail_at(err, "the profile %s: credential_process", profile->name);
    pq_credential_advise(*out, "the keys came from the credential_process of the profile %s",
                         profile->name);
    return PQ_OK;
}

static pq_status refuse_setting(const pq_aws_profile *profile, const char *setting,
                                const char *feature, pq_error *err)
{
    if (!pq_aws_profile_has(profile, setting))
        return PQ_OK;
    return pq_fail(err, PQ_UNSUPPORTED,
                   "the profile %s uses %s (%s), which is left to the AWS CLI: name a second "
                   "profile that has `credential_process = aws configure export-credentials "
                   "--profile %s --format process`, or use -o no_sign_request",
                   profile->name, feature, setting, profile->name);
}

/* Every kind of keys that a profile can have without another's. */
static pq_status from_profile(const pq_aws_search *search, const pq_aws_profile *profile,
                              bool reads_environment, pq_credential **out, pq_error *err)
{
    PQ_TRY(pq_aws_web_identity_load(search, profile, reads_environment, out, err));
    if (!*out)
        PQ_TRY(pq_aws_sso_load(search, profile, out, err));
    if (!*out)
        PQ_TRY(from_file(profile, pq_aws_profile_credential, "credentials", out, err));
    if (!*out)
        PQ_TRY(refuse_setting(profile, "login_session", "`aws login`", err));
    if (!*out)
        PQ_TRY(from_process(search, profile, out, err));
    return *out ? PQ_OK : from_file(profile, in_config, "config", out, err);
}

static bool has_role(const pq_aws_profile *profile)
{
    return pq_aws_profile_has(profile, "role_arn") &&
           !pq_aws_profile_has(profile, "web_identity_token_file");
}

static pq_status load_credential_source(const pq_aws_search *search, const char *name,
                                        pq_credential **out, pq_error *err)
{
    if (strcmp(name, "EcsContainer") == 0)
        return pq_aws_container_load(search, out, err);
    if (strcmp(name, "Ec2InstanceMetadata") == 0)
        return pq_aws_instance_load(search, out, err);
    if (strcmp(name, "Environment") != 0)
        return pq_fail(err, PQ_INVALID,
                       "it must be Environment, EcsContainer or Ec2InstanceMetadata");
    PQ_TRY(from_environment(out, err));
    return *out ? PQ_OK : pq_fail(err, PQ_INVALID, "AWS_ACCESS_KEY_ID is not set");
}

static pq_status check_new(const role_link *link, const char *name, pq_error *err)
{
    for (unsigned roles = 1; link; link = link->waiting, roles++)
        if (strcmp(link->profile->name, name) == 0 || roles > PQ_AWS_MOST_CHAINED_ROLES)
            return pq_fail(err, PQ_INVALID,
                           "source_profile leads to %s in a loop, or through over %d roles", name,
                           PQ_AWS_MOST_CHAINED_ROLES);
    return PQ_OK;
}

static pq_status load_role(const pq_aws_search *search, const role_link *link, pq_credential **out,
                           pq_error *err);

/* A source's own keys beat its role, so a profile that has keys may name itself. */
static pq_status load_source_profile(const pq_aws_search *search, const role_link *link,
                                     const char *name, pq_credential **out, pq_error *err)
{
    pq_aws_profile source = pq_aws_profile_sibling(link->profile, name);
    PQ_TRY(pq_aws_profile_check_exists(&source, err));
    bool has_keys = pq_aws_profile_has(&source, "aws_access_key_id");
    PQ_TRY(check_new(has_keys ? link->waiting : link, name, err));
    if (!has_keys && has_role(&source))
        return load_role(search, &(role_link){&source, link}, out, err);
    PQ_TRY(from_profile(search, &source, false, out, err));
    if (*out)
        return PQ_OK;
    PQ_TRY(pq_aws_profile_check_readable(&source, err));
    return pq_fail(err, PQ_INVALID, "the source_profile %s has no credentials", name);
}

static pq_status load_role(const pq_aws_search *search, const role_link *link, pq_credential **out,
                           pq_error *err)
{
    const pq_aws_profile *profile = link->profile;
    PQ_TRY(refuse_setting(profile, "mfa_serial", "MFA", err));
    PQ_AUTO_FREE char *source_profile = pq_aws_profile_get(profile, "source_profile");
    PQ_AUTO_FREE char *source = pq_aws_profile_get(profile, "credential_source");
    if (!source_profile == !source)
        return pq_fail(err, PQ_INVALID,
                       "the profile %s has role_arn, so it needs exactly one of source_profile "
                       "and credential_source",
                       profile->name);
    PQ_AUTO pq_credential *keys = NULL;
    if (source_profile)
        PQ_TRY(load_source_profile(search, link, source_profile, &keys, err));
    else if (load_credential_source(search, source, &keys, err) != PQ_OK)
        return pq_fail_at(err, "the profile %s: credential_source %s", profile->name, source);
    return pq_aws_assume_role(search, profile, keys, out, err);
}

/* A public bucket must still open. `err` says why the machine gave no keys. */
static pq_status go_unsigned(const pq_aws_profile *profile, pq_credential **out, pq_error *err)
{
    PQ_TRY(pq_aws_profile_check_readable(profile, err));
    bool has_sso =
        pq_aws_profile_has(profile, "sso_session") || pq_aws_profile_has(profile, "sso_start_url");
    *out = pq_credential_none();
    pq_credential_advise(*out,
                         "the request was unsigned, since no AWS credentials were found in the "
                         "environment or the profile %s, and %s; %s, or name a profile with "
                         "-o profile",
                         profile->name, err->message,
                         has_sso ? "add sso_account_id and sso_role_name to the profile"
                                 : "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    if (err->status != PQ_NOT_FOUND)
        (*out)->renew_at = time(NULL) + INSTANCE_RETRY_SECONDS;
    return PQ_OK;
}

static pq_status load_machine_role(const pq_aws_search *search, pq_credential **out, pq_error *err)
{
    bool in_container = pq_aws_container_is_named();
    PQ_AUTO_FREE char *pod_token = pq_environment_trimmed("AWS_WEB_IDENTITY_TOKEN_FILE");
    if (search->withholds_machine_role && (in_container || pod_token)) {
        pq_error_set(err, PQ_NOT_FOUND, PQ_MACHINE_ROLE_WITHHELD);
        return go_unsigned(search->profile, out, err);
    }
    if (in_container)
        return pq_aws_container_load(search, out, err);
    pq_status status = pq_aws_instance_load(search, out, err);
    if (status == PQ_OK || status == PQ_INVALID || status == PQ_CANCELLED)
        return status;
    return go_unsigned(search->profile, out, err);
}

pq_status pq_aws_chain_load(const pq_aws_search *search, pq_credential **out, pq_error *err)
{
    const pq_aws_profile *profile = search->profile;
    bool reads_environment = !profile->spec->from_option;
    *out = NULL;
    if (reads_environment)
        PQ_TRY(from_environment(out, err));
    if (!*out && has_role(profile))
        PQ_TRY(load_role(search, &(role_link){profile, NULL}, out, err));
    if (!*out)
        PQ_TRY(from_profile(search, profile, reads_environment && !search->withholds_machine_role,
                            out, err));
    if (!*out)
        PQ_TRY(load_machine_role(search, out, err));
    if ((*out)->kind != PQ_ANONYMOUS)
        pq_credential_advise(*out, "%s (-o profile chooses others, and -o no_sign_request none)",
                             (*out)->advice);
    return PQ_OK;
}
