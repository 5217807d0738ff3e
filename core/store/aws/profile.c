#include "store/aws/profile.h"

#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include "store/environment.h"
#include "store/ini.h"
#include "store/lexer.h"
#include "store/path.h"
#include "store/settings_file.h"

static char *find_file(const char *variable, const char *usual)
{
    PQ_AUTO_FREE char *chosen = pq_environment_trimmed(variable);
    return chosen ? pq_path_of_setting(chosen) : pq_path_home(usual);
}

static bool may_run_command(const pq_aws_profile *profile, unsigned roles)
{
    if (pq_aws_profile_has(profile, "credential_process"))
        return true;
    PQ_AUTO_FREE char *name = pq_aws_profile_get(profile, "source_profile");
    if (!name || roles == PQ_AWS_MOST_CHAINED_ROLES)
        return false;
    pq_aws_profile source = pq_aws_profile_sibling(profile, name);
    return may_run_command(&source, roles + 1);
}

/* A descriptor and not a path, since our own mount may come to cover the directory. It keeps that
 * file system busy, so it is held only for a profile that has a command to run. */
static int hold_directory(const pq_aws_profile_spec *spec)
{
    PQ_AUTO_PROFILE pq_aws_profile profile = {0};
    pq_error unused; /* the next read meets it again */
    if (pq_aws_profile_read(spec, &profile, &unused) != PQ_OK)
        return -1;
    return may_run_command(&profile, 0) ? open(".", O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
}

pq_aws_profile_spec pq_aws_profile_spec_find(const char *profile_option)
{
    char *name = profile_option ? pq_strdup(profile_option)
                                : pq_environment_either("AWS_PROFILE", "AWS_DEFAULT_PROFILE");
    pq_aws_profile_spec spec = {
        .name = name ? name : pq_strdup("default"),
        .config_path = find_file("AWS_CONFIG_FILE", ".aws/config"),
        .credentials_path = find_file("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials"),
        .home = pq_path_home(""),
        .directory = pq_path_absolute(""),
        .from_option = profile_option != NULL,
        .named = name && (profile_option || strcmp(name, "default") != 0),
    };
    spec.directory_fd = hold_directory(&spec);
    return spec;
}

void pq_aws_profile_spec_free(pq_aws_profile_spec *spec)
{
    if (spec->directory_fd >= 0)
        close(spec->directory_fd);
    free(spec->name);
    free(spec->config_path);
    free(spec->credentials_path);
    free(spec->home);
    free(spec->directory);
}

static char *path_of_setting(const pq_aws_profile_spec *spec, const char *typed)
{
    if (spec->home && pq_lex_starts(typed, "~/"))
        return pq_path_join(spec->home, typed + strlen("~/"));
    return pq_path_join(*typed == '/' ? "" : spec->directory, typed);
}

pq_status pq_aws_token_file_read(const pq_aws_profile_spec *spec, const char *typed, char **out,
                                 pq_error *err)
{
    PQ_AUTO_FREE char *path = path_of_setting(spec, typed);
    PQ_AUTO_BUFFER pq_buffer text = {0};
    PQ_TRY(pq_secret_file_read(path, &text, err));
    *out = pq_lex_trimmed(pq_buffer_bytes(&text));
    return *out ? PQ_OK : pq_fail(err, PQ_IO, "%s: it is empty", path);
}

void pq_aws_profile_free(pq_aws_profile *profile)
{
    pq_buffer_free(&profile->config);
    pq_buffer_free(&profile->credentials);
}

static pq_status read_file(const char *path, pq_buffer *text, pq_aws_profile *profile,
                           pq_error *err)
{
    pq_status status = path ? pq_settings_file_read(path, text, err) : PQ_OK;
    if (status == PQ_DENIED || status == PQ_IO)
        pq_error_set(&profile->unreadable, PQ_IO, "%s", err->message);
    else if (status != PQ_OK && status != PQ_NOT_FOUND)
        return pq_fail(err, PQ_IO, "%s", err->message);
    return PQ_OK;
}

pq_status pq_aws_profile_check_readable(const pq_aws_profile *profile, pq_error *err)
{
    if (profile->unreadable.status != PQ_OK)
        *err = profile->unreadable;
    return profile->unreadable.status;
}

pq_status pq_aws_profile_check_exists(const pq_aws_profile *profile, pq_error *err)
{
    if (pq_aws_profile_has(profile, NULL))
        return PQ_OK;
    PQ_TRY(pq_aws_profile_check_readable(profile, err));
    const pq_aws_profile_spec *spec = profile->spec;
    return pq_fail(err, PQ_INVALID,
                   "the profile %s is in neither %s nor %s; its heading is [profile NAME] in the "
                   "first, and [NAME] in the second",
                   profile->name, spec->config_path ? spec->config_path : "~/.aws/config",
                   spec->credentials_path ? spec->credentials_path : "~/.aws/credentials");
}

pq_status pq_aws_profile_read(const pq_aws_profile_spec *spec, pq_aws_profile *out, pq_error *err)
{
    out->spec = spec;
    out->name = spec->name;
    PQ_TRY(read_file(spec->config_path, &out->config, out, err));
    PQ_TRY(read_file(spec->credentials_path, &out->credentials, out, err));
    return spec->named ? pq_aws_profile_check_exists(out, err) : PQ_OK;
}

pq_aws_profile pq_aws_profile_sibling(const pq_aws_profile *profile, const char *name)
{
    pq_aws_profile sibling = *profile;
    sibling.name = name;
    return sibling;
}

char *pq_aws_profile_credential(const pq_aws_profile *profile, const char *key)
{
    return pq_ini_get(pq_buffer_bytes(&profile->credentials), profile->name, NULL, key);
}

char *pq_aws_profile_config(const pq_aws_profile *profile, const char *parent, const char *key)
{
    pq_bytes text = pq_buffer_bytes(&profile->config);
    PQ_AUTO_FREE char *section = pq_format("profile %s", profile->name);
    char *value = pq_ini_get(text, section, parent, key);
    if (value || strcmp(profile->name, "default") != 0)
        return value;
    return pq_ini_get(text, "default", parent, key);
}

char *pq_aws_profile_get(const pq_aws_profile *profile, const char *key)
{
    char *value = pq_aws_profile_credential(profile, key);
    return value ? value : pq_aws_profile_config(profile, NULL, key);
}

bool pq_aws_profile_has(const pq_aws_profile *profile, const char *key)
{
    PQ_AUTO_FREE char *value = pq_aws_profile_get(profile, key);
    return value != NULL;
}

char *pq_aws_setting(const pq_aws_profile *profile, const char *variable, const char *key)
{
    char *value = variable ? pq_environment_trimmed(variable) : NULL;
    return value ? value : pq_aws_profile_get(profile, key);
}

bool pq_aws_flag(const pq_aws_profile *profile, const char *variable, const char *key)
{
    PQ_AUTO_FREE char *value = pq_aws_setting(profile, variable, key);
    return value && strcasecmp(value, "true") == 0;
}
