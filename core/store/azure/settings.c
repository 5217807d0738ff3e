#include "store/azure/settings.h"

#include <strings.h>

#include "store/azure/host.h"
#include "store/environment.h"
#include "store/ini.h"
#include "store/lexer.h"
#include "store/path.h"
#include "store/settings_file.h"

/* A setting's key under [storage], and its variables: the az command's, then those of adlfs and
 * Arrow's object_store. */
typedef struct {
    const char *key, *variables[3];
} setting;

static const setting connection_string = {"connection_string", {"AZURE_STORAGE_CONNECTION_STRING"}},
                     account = {"account", {"AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"}},
                     endpoint = {"service_endpoint",
                                 {"AZURE_STORAGE_SERVICE_ENDPOINT", "AZURE_STORAGE_ENDPOINT"}},
                     key = {"key",
                            {"AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY",
                             "AZURE_STORAGE_ACCESS_KEY"}},
                     sas = {"sas_token", {"AZURE_STORAGE_SAS_TOKEN", "AZURE_STORAGE_SAS_KEY"}},
                     auth_mode = {"auth_mode", {"AZURE_STORAGE_AUTH_MODE"}};

const char *pq_azure_place_name(pq_azure_place place)
{
    static const char *const names[] = {
        [PQ_AZURE_STRING_VARIABLE] = "AZURE_STORAGE_CONNECTION_STRING",
        [PQ_AZURE_VARIABLES] = "the AZURE_STORAGE_ variables",
        [PQ_AZURE_STRING_IN_CONFIG] = "connection_string in the az command's config",
        [PQ_AZURE_CONFIG] = "[storage] in the az command's config",
    };
    return names[place];
}

char *pq_azure_directory(void)
{
    PQ_AUTO_FREE char *typed = pq_environment_trimmed("AZURE_CONFIG_DIR");
    return typed ? pq_path_of_setting(typed) : pq_path_home(".azure");
}

/* In the az command's file, %% means %. */
static char *config_value(pq_bytes config, const char *section, const char *name)
{
    char *value = pq_ini_get(config, section, NULL, name);
    if (!value)
        return NULL;
    char *to = value;
    for (const char *from = value; *from; from += pq_lex_starts(from, "%%") ? 2 : 1)
        *to++ = *from;
    *to = '\0';
    return value;
}

/* From the config, or from the environment if that is NULL. */
static char *look_up(const pq_bytes *config, const setting *wanted)
{
    if (config)
        return config_value(*config, "storage", wanted->key);
    char *value = NULL;
    for (size_t i = 0; !value && i < PQ_COUNT(wanted->variables) && wanted->variables[i]; i++)
        value = pq_environment_trimmed(wanted->variables[i]);
    return value;
}

static pq_status read_string(const pq_bytes *config, pq_azure_connection *out, pq_error *err)
{
    PQ_AUTO_FREE char *text = look_up(config, &connection_string);
    return text ? pq_azure_connection_parse(pq_bytes_of(text), out, err) : PQ_OK;
}

static pq_status read_parts(const pq_bytes *config, bool with_secrets, pq_azure_connection *out,
                            pq_error *err)
{
    PQ_AUTO_FREE char *name = look_up(config, &account);
    PQ_AUTO_FREE char *url = look_up(config, &endpoint);
    if (url)
        PQ_TRY(pq_azure_endpoint(url, &out->endpoint, err));
    if (name)
        PQ_TRY(pq_azure_account(pq_bytes_of(name), &out->account, err));
    else if (url)
        out->account = pq_azure_account_of_endpoint(out->endpoint);
    out->key = with_secrets ? look_up(config, &key) : NULL;
    out->sas = with_secrets ? look_up(config, &sas) : NULL;
    return PQ_OK;
}

static pq_status read_place(pq_azure_place place, const pq_bytes *config, bool with_secrets,
                            pq_azure_connection *out, pq_error *err)
{
    const pq_bytes *from = place < PQ_AZURE_STRING_IN_CONFIG ? NULL : config;
    if (place == PQ_AZURE_VARIABLES || place == PQ_AZURE_CONFIG)
        return read_parts(from, with_secrets, out, err);
    return with_secrets ? read_string(from, out, err) : PQ_OK;
}

/* The az command takes each setting from either place, so a key in one is for the other's account
 * unless it has its own. */
static void inherit_account(pq_azure_connection *heir, const pq_azure_connection *other)
{
    if (!heir->account && other->account && (heir->endpoint || heir->key || heir->sas))
        heir->account = pq_strdup(other->account);
}

pq_status pq_azure_settings_parse(pq_bytes config, pq_azure_settings *out, pq_error *err)
{
    PQ_AUTO_FREE char *mode = look_up(NULL, &auth_mode);
    if (!mode)
        mode = look_up(&config, &auth_mode);
    bool with_secrets = !mode || strcasecmp(mode, "login") != 0;
    for (pq_azure_place place = 0; place < PQ_AZURE_PLACES; place++)
        if (read_place(place, &config, with_secrets, &out->places[place], err) != PQ_OK)
            return pq_fail_at(err, "%s", pq_azure_place_name(place));
    inherit_account(&out->places[PQ_AZURE_VARIABLES], &out->places[PQ_AZURE_CONFIG]);
    inherit_account(&out->places[PQ_AZURE_CONFIG], &out->places[PQ_AZURE_VARIABLES]);

    out->cloud_name = pq_environment_trimmed("AZURE_CLOUD_NAME");
    if (!out->cloud_name)
        out->cloud_name = config_value(config, "cloud", "name");
    if (!out->cloud_name)
        out->cloud_name = pq_strdup(PQ_AZURE_PUBLIC_CLOUD);
    return PQ_OK;
}

pq_status pq_azure_settings_read(const char *directory, pq_azure_settings *out, pq_error *err)
{
    PQ_AUTO_FREE char *config_path = directory ? pq_path_join(directory, "config") : NULL;
    PQ_AUTO_BUFFER pq_buffer config = {0};
    pq_status status = config_path ? pq_settings_file_read(config_path, &config, err) : PQ_OK;
    /* Like the az command, we pass over a file that we may not read. */
    if (status != PQ_OK && status != PQ_NOT_FOUND && status != PQ_DENIED)
        return status;
    return pq_azure_settings_parse(pq_buffer_bytes(&config), out, err);
}

void pq_azure_settings_free(pq_azure_settings *settings)
{
    for (size_t i = 0; i < PQ_AZURE_PLACES; i++)
        pq_azure_connection_free(&settings->places[i]);
    free(settings->cloud_name);
}
