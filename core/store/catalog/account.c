#include "store/catalog/account.h"

#include "store/azure/connection_string.h"
#include "store/azure/host.h"
#include "store/lexer.h"

/* What follows the service's name, or else the account's. Empty for a bare account. */
static const char *domain_of(const char *host)
{
    const char *service = strcasestr(host, ".blob.");
    if (!service)
        service = strcasestr(host, ".dfs.");
    return strchrnul(service ? service + 1 : host, '.');
}

bool pq_account_hosts_agree(const char *a, const char *b)
{
    size_t length = pq_azure_account_length(a);
    return length == pq_azure_account_length(b) && strncasecmp(a, b, length) == 0 &&
           (!*domain_of(a) || !*domain_of(b) || strcasecmp(domain_of(a), domain_of(b)) == 0);
}

/* The domain is kept, Azure's or not: without it, the name may be a stranger's account. A
 * private link is reached by the usual name, which its network resolves. */
static pq_status tidy_host(const char *host, char **out, pq_error *err)
{
    PQ_AUTO_FREE char *lower = pq_azure_lower_case(pq_bytes_of(host));
    PQ_AUTO_FREE char *account = pq_azure_account_of_host(lower);
    if (!account || lower[strspn(lower, PQ_AZURE_HOST_LETTERS)])
        return pq_fail(err, PQ_INVALID, "a storage account's name has 3 to 24 letters and digits");
    PQ_AUTO_FREE char *usual = pq_azure_host_for(lower, ".privatelink.", ".");
    *out = pq_azure_host_for(usual, ".blob.", ".dfs.");
    return PQ_OK;
}

pq_status pq_account_note_host(const char *host, pq_account_search *search, pq_error *err)
{
    if (search->wanted && !pq_account_hosts_agree(search->wanted, host))
        return PQ_OK;
    PQ_AUTO_FREE char *tidy = NULL;
    PQ_TRY(tidy_host(host, &tidy, err));
    if (search->host && !pq_account_hosts_agree(search->host, tidy))
        return pq_fail(err, PQ_IO, "it names both %s and %s", search->host, tidy);
    if (!search->host || (!*domain_of(search->host) && *domain_of(tidy))) {
        free(search->host);
        search->host = PQ_STEAL(tidy);
    }
    return PQ_OK;
}

static pq_status note_connection(const char *text, pq_account_search *search, pq_error *err)
{
    __attribute__((cleanup(pq_azure_connection_free))) pq_azure_connection connection = {0};
    PQ_TRY(pq_azure_connection_parse(pq_bytes_of(text), &connection, err));
    if (!connection.account)
        return pq_fail(err, PQ_IO, "its connection string has no AccountName");
    PQ_AUTO_FREE char *host = connection.endpoint ? pq_azure_host_of(connection.endpoint) : NULL;
    bool is_its_host = host && pq_account_hosts_agree(connection.account, host);
    return pq_account_note_host(is_its_host ? host : connection.account, search, err);
}

/* A bad connection string matters only to a search that has no account yet. */
static pq_status note_outright(json_t *settings, pq_account_search *search, pq_error *err)
{
    const char *account = pq_json_member_text(settings, "adls.account-name");
    if (!account)
        account = pq_json_member_text(settings, "adls.auth.shared-key.account.name");
    if (account)
        PQ_TRY(pq_account_note_host(account, search, err));
    const char *connection = pq_json_member_text(settings, "adls.connection-string");
    pq_status status = connection ? note_connection(connection, search, err) : PQ_OK;
    return search->wanted ? PQ_OK : status;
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

pq_status pq_account_note_settings(json_t *settings, pq_account_search *search, pq_error *err)
{
    pq_account_search own = {.wanted = search->wanted};
    pq_status status = note_outright(settings, &own, err);
    PQ_AUTO_FREE char *named = own.host;
    PQ_TRY(status);
    if (named)
        PQ_TRY(pq_account_note_host(named, search, err));

    /* Beside an account that is named outright, there may be keys for others. */
    for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at)) {
        const char *host = host_in_name(json_object_iter_key(at));
        if (host && (!named || pq_account_hosts_agree(named, host)))
            PQ_TRY(pq_account_note_host(host, search, err));
    }
    return PQ_OK;
}

static bool is_unnamed_or(const char *named, const char *host)
{
    return !named || (host && pq_account_hosts_agree(named, host));
}

bool pq_account_settings_allow(json_t *settings, const char *host)
{
    pq_account_search search = {0};
    bool has_one = pq_account_note_settings(settings, &search, &(pq_error){0}) == PQ_OK;
    PQ_AUTO_FREE char *named = search.host;
    return !has_one || is_unnamed_or(named, host);
}

bool pq_account_may_use_plain_keys(json_t *settings, const char *host)
{
    pq_account_search search = {0};
    note_outright(settings, &search, &(pq_error){0}); /* On a fault, the first name holds. */
    PQ_AUTO_FREE char *named = search.host;
    return is_unnamed_or(named, host);
}
