#include "store/catalog/account.h"

#include "store/azure/connection_string.h"
#include "store/azure/host.h"
#include "store/lexer.h"

bool pq_account_hosts_agree(const char *a, const char *b)
{
    size_t shared = PQ_MIN(strlen(a), strlen(b));
    return strncmp(a, b, shared) == 0 && strchr(".", a[shared]) && strchr(".", b[shared]);
}

/* The domain is kept, Azure's or not: without it, the name may be a stranger's account. */
static pq_status tidy_host(const char *host, char **out, pq_error *err)
{
    PQ_AUTO_FREE char *lower = pq_azure_lower_case(pq_bytes_of(host));
    PQ_AUTO_FREE char *account = pq_azure_account_of_host(lower);
    if (!account || lower[strspn(lower, PQ_AZURE_HOST_LETTERS)])
        return pq_fail(err, PQ_INVALID, "a storage account's name has 3 to 24 letters and digits");
    *out = pq_azure_host_for(lower, ".blob.", ".dfs.");
    return PQ_OK;
}

pq_status pq_account_note_host(const char *host, char **known, pq_error *err)
{
    PQ_AUTO_FREE char *tidy = NULL;
    PQ_TRY(tidy_host(host, &tidy, err));
    if (*known && !pq_account_hosts_agree(*known, tidy))
        return pq_fail(err, PQ_IO, "it names both %s and %s", *known, tidy);
    if (!*known || strlen(tidy) > strlen(*known)) {
        free(*known);
        *known = PQ_STEAL(tidy);
    }
    return PQ_OK;
}

static pq_status note_connection(const char *text, char **known, pq_error *err)
{
    __attribute__((cleanup(pq_azure_connection_free))) pq_azure_connection connection = {0};
    PQ_TRY(pq_azure_connection_parse(pq_bytes_of(text), &connection, err));
    if (!connection.account)
        return pq_fail(err, PQ_IO, "its connection string has no AccountName");
    PQ_AUTO_FREE char *host = connection.endpoint ? pq_azure_host_of(connection.endpoint) : NULL;
    bool is_its_host = host && pq_account_hosts_agree(connection.account, host);
    return pq_account_note_host(is_its_host ? host : connection.account, known, err);
}

/* Java's library ends these names with the host that they are for. */
static const char *host_in_name(const char *name)
{
    static const char *const stems[] = {"adls.sas-token.", "adls.connection-string."};
    for (size_t i = 0; i < PQ_COUNT(stems); i++)
        if (pq_lex_starts(name, stems[i]))
            return name + strlen(stems[i]);
    return NULL;
}

pq_status pq_account_note_settings(json_t *settings, char **known, pq_error *err)
{
    const char *account = pq_json_member_text(settings, "adls.account-name");
    if (!account)
        account = pq_json_member_text(settings, "adls.auth.shared-key.account.name");
    const char *connection = pq_json_member_text(settings, "adls.connection-string");
    if (account)
        PQ_TRY(pq_account_note_host(account, known, err));
    if (connection)
        PQ_TRY(note_connection(connection, known, err));

    /* Beside an account that is named outright, there may be keys for others. */
    for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at)) {
        const char *host = host_in_name(json_object_iter_key(at));
        if (host && (!(account || connection) || pq_account_hosts_agree(*known, host)))
            PQ_TRY(pq_account_note_host(host, known, err));
    }
    return PQ_OK;
}

bool pq_account_settings_allow(json_t *settings, const char *host)
{
    PQ_AUTO_FREE char *named = NULL;
    return pq_account_note_settings(settings, &named, &(pq_error){0}) != PQ_OK || !named ||
           (host && pq_account_hosts_agree(named, host));
}
