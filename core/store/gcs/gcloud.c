#include "store/gcs/gcloud.h"

#include <ctype.h>
#include <strings.h>
#include <unistd.h>

#include "store/environment.h"
#include "store/ini.h"
#include "store/lexer.h"
#include "store/path.h"
#include "store/settings_file.h"

/* As in Google's libraries, a file in a directory that is closed to us does not exist. */
static bool exists(const char *path)
{
    return path && access(path, F_OK) == 0;
}

char *pq_gcloud_file(const pq_gcloud *gcloud, const char *name)
{
    PQ_AUTO_FREE char *path = gcloud->directory ? pq_path_join(gcloud->directory, name) : NULL;
    return exists(path) ? PQ_STEAL(path) : NULL;
}

/* gcloud's own store is an SQLite database, but it writes this copy at each login. It leaves the
 * colons out of the account's name. */
char *pq_gcloud_login_file(const pq_gcloud *gcloud, const char *account)
{
    PQ_AUTO_BUFFER pq_buffer name = {0};
    pq_buffer_add_text(&name, "legacy_credentials/");
    for (; *account; account++)
        if (*account != ':')
            pq_buffer_add_byte(&name, (uint8_t)*account);
    pq_buffer_add_text(&name, "/adc.json");
    return pq_gcloud_file(gcloud, pq_buffer_text(&name));
}

pq_status pq_gcloud_find(pq_gcloud *out, pq_error *err)
{
    PQ_AUTO_FREE char *chosen = pq_environment_trimmed("CLOUDSDK_CONFIG");
    out->directory = chosen ? pq_path_of_setting(chosen) : pq_path_home(".config/gcloud");
    if (!out->directory)
        return PQ_OK;
    PQ_AUTO_FREE char *name = pq_environment_trimmed("CLOUDSDK_ACTIVE_CONFIG_NAME");
    PQ_AUTO_FREE char *name_file = pq_gcloud_file(out, "active_config");
    if (!name && name_file) {
        PQ_AUTO_BUFFER pq_buffer text = {0};
        PQ_TRY(pq_settings_file_read(name_file, &text, err));
        name = pq_lex_trimmed(pq_buffer_bytes(&text));
    }
    out->configuration =
        pq_format("%s/configurations/config_%s", out->directory, name ? name : "default");
    return PQ_OK;
}

void pq_gcloud_free(pq_gcloud *gcloud)
{
    free(gcloud->directory);
    free(gcloud->configuration);
}

pq_status pq_gcloud_read(const pq_gcloud *gcloud, pq_buffer *properties, pq_error *err)
{
    if (!exists(gcloud->configuration))
        return PQ_OK;
    return pq_settings_file_read(gcloud->configuration, properties, err);
}

/* A variable that is empty hides the file's value. */
char *pq_gcloud_property(pq_bytes properties, const char *section, const char *name)
{
    PQ_AUTO_FREE char *variable = pq_format("CLOUDSDK_%s_%s", section, name);
    for (char *at = variable; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    const char *value = getenv(variable);
    return value ? pq_lex_trimmed(pq_bytes_of(value)) : pq_ini_get(properties, section, NULL, name);
}

bool pq_gcloud_property_is_true(pq_bytes properties, const char *section, const char *name)
{
    static const char *const words[] = {"1", "true", "on", "yes", "y"};
    PQ_AUTO_FREE char *value = pq_gcloud_property(properties, section, name);
    for (size_t i = 0; value && i < PQ_COUNT(words); i++)
        if (strcasecmp(value, words[i]) == 0)
            return true;
    return false;
}
