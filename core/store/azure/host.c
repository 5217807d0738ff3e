#include "store/azure/host.h"

#include <ctype.h>
#include <strings.h>

#include "store/http/url.h"
#include "store/lexer.h"

#define ACCOUNT_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789"

static const pq_azure_cloud clouds[] = {
    {PQ_AZURE_PUBLIC_CLOUD, "core.windows.net", "https://login.microsoftonline.com"},
    {"AzureChinaCloud", "core.chinacloudapi.cn", "https://login.chinacloudapi.cn"},
    {"AzureUSGovernment", "core.usgovcloudapi.net", "https://login.microsoftonline.us"},
};

char *pq_azure_lower_case(pq_bytes text)
{
    char *copy = pq_lex_copy(text);
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

const pq_azure_cloud *pq_azure_cloud_named(const char *name)
{
    for (size_t i = 0; i < PQ_COUNT(clouds); i++)
        if (strcasecmp(name, clouds[i].name) == 0)
            return &clouds[i];
    return NULL;
}

static bool skip(const char **text, const char *front)
{
    bool found = pq_lex_starts(*text, front);
    *text += found ? strlen(front) : 0;
    return found;
}

const pq_azure_cloud *pq_azure_cloud_of_host(const char *host)
{
    if (host[strspn(host, PQ_AZURE_HOST_LETTERS)])
        return NULL;
    const char *rest = strchrnul(host, '.');
    /* An account in a DNS zone is at ACCOUNT.z12.blob.storage.azure.net. */
    bool has_zone = skip(&rest, ".z") && pq_lex_number(&rest, &(uint64_t){0});
    if (!skip(&rest, ".blob.") && !skip(&rest, ".dfs."))
        return NULL;
    if (has_zone)
        return strcmp(rest, "storage.azure.net") == 0 ? &clouds[0] : NULL;
    for (size_t i = 0; i < PQ_COUNT(clouds); i++)
        if (strcmp(rest, clouds[i].suffix) == 0)
            return &clouds[i];
    return NULL;
}

char *pq_azure_host_of(const char *endpoint)
{
    const char *host = strstr(endpoint, "://") + strlen("://");
    return pq_format("%.*s", (int)strcspn(host, ":/"), host);
}

const pq_azure_cloud *pq_azure_cloud_of_endpoint(const char *endpoint)
{
    PQ_AUTO_FREE char *host = pq_azure_host_of(endpoint);
    return pq_azure_cloud_of_host(host);
}

char *pq_azure_host_for(const char *host, const char *from, const char *to)
{
    const char *service = strstr(host, from);
    return service ? pq_format("%.*s%s%s", (int)(service - host), host, to, service + strlen(from))
                   : pq_strdup(host);
}

pq_status pq_azure_endpoint(const char *typed, char **out, pq_error *err)
{
    PQ_AUTO_FREE char *endpoint = NULL;
    PQ_TRY(pq_url_endpoint(typed, &endpoint, err));
    if (!pq_azure_cloud_of_endpoint(endpoint))
        *out = PQ_STEAL(endpoint);
    else if (*pq_url_after_host(endpoint))
        return pq_fail(err, PQ_INVALID,
                       "the endpoint must be the account's URL, with no container after it");
    else
        *out = pq_azure_host_for(endpoint, ".dfs.", ".blob.");
    return PQ_OK;
}

pq_status pq_azure_account(pq_bytes typed, char **out, pq_error *err)
{
    PQ_AUTO_FREE char *name = pq_azure_lower_case(typed);
    if (typed.size < 3 || typed.size > 24 || strspn(name, ACCOUNT_LETTERS) != typed.size)
        return pq_fail(err, PQ_INVALID, "a storage account's name has 3 to 24 letters and digits");
    *out = PQ_STEAL(name);
    return PQ_OK;
}

static char *account_in(const char *text, size_t length)
{
    char *name;
    pq_bytes typed = {(const uint8_t *)text, length};
    return pq_azure_account(typed, &name, &(pq_error){0}) == PQ_OK ? name : NULL;
}

/* An account's replica is at ACCOUNT-secondary, and takes the account's own key. */
size_t pq_azure_account_length(const char *host)
{
    size_t length = strcspn(host, ".");
    const char *replica = strcasestr(host, "-secondary.");
    return replica ? PQ_MIN(length, (size_t)(replica - host)) : length;
}

char *pq_azure_account_of_host(const char *host)
{
    return account_in(host, pq_azure_account_length(host));
}

char *pq_azure_account_of_endpoint(const char *endpoint)
{
    PQ_AUTO_FREE char *host = pq_azure_host_of(endpoint);
    if (pq_azure_cloud_of_host(host))
        return pq_azure_account_of_host(host);
    const char *slash = strrchr(pq_url_after_host(endpoint), '/');
    return slash ? account_in(slash + 1, strlen(slash + 1)) : NULL;
}
