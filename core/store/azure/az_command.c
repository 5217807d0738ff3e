/* The token of whoever has run `az login`. */
#include "store/auth/command.h"
#include "store/azure/credentials.h"
#include "store/json.h"
#include "store/path.h"
#include "store/settings_file.h"

#define COMMAND "az account get-access-token --output json --resource " PQ_AZURE_RESOURCE

/* Older versions give only expiresOn, which is in local time. 0 if there is neither. */
static time_t expiry_of(const json_t *answer)
{
    uint64_t seconds;
    if (pq_json_member_count(answer, "expires_on", &seconds))
        return (time_t)seconds;
    const char *text = pq_json_member_text(answer, "expiresOn");
    struct tm local = {.tm_isdst = -1};
    return text && strptime(text, "%Y-%m-%d %H:%M:%S", &local) ? mktime(&local) : 0;
}

pq_status pq_azure_az_token_parse(pq_bytes json, time_t now, pq_credential **out, pq_error *err)
{
    json_auto_t *answer = pq_json_load(json);
    const char *token = pq_json_member_text(answer, "accessToken");
    if (!token)
        return pq_fail(err, PQ_IO, "az: its output is not JSON with an accessToken");
    PQ_TRY(pq_credential_token(PQ_BEARER_TOKEN, token, out, err));
    time_t expires_at = expiry_of(answer);
    if (expires_at > 0)
        pq_credential_set_expiry(*out, now, expires_at);
    return PQ_OK;
}

/* The command takes a second to say so, which a public container should not wait for. */
static bool is_logged_out(const char *directory)
{
    PQ_AUTO_FREE char *path = directory ? pq_path_join(directory, "azureProfile.json") : NULL;
    PQ_AUTO_BUFFER pq_buffer text = {0};
    if (!path || pq_settings_file_read(path, &text, &(pq_error){0}) != PQ_OK)
        return false;
    json_auto_t *profile = pq_json_load(pq_buffer_bytes(&text));
    return profile && !json_array_size(json_object_get(profile, "subscriptions"));
}

pq_status pq_azure_use_az_command(pq_azure_search *search, pq_credential **out, pq_error *err)
{
    if (is_logged_out(search->chain->directory))
        return PQ_OK;
    PQ_AUTO_BUFFER pq_buffer output = {0};
    pq_command_line line = {
        .line = COMMAND, .directory_fd = -1, .timeout_ms = pq_http_timeout_ms(search->chain->http)};
    pq_status status = pq_command_output(line, search->cancel, &output, err);
    if (status == PQ_OK)
        status = pq_azure_az_token_parse(pq_buffer_bytes(&output), time(NULL), out, err);
    if (status == PQ_CANCELLED)
        return status;
    if (status == PQ_OK)
        pq_credential_advise(*out, "the token was for the account of az login, %s",
                             PQ_AZURE_NEEDS_ROLE);
    else
        pq_buffer_printf(&search->passed, "; %.100s", err->message);
    return PQ_OK;
}
