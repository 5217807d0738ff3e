#include "store/catalog/account.h"

#include "store/azure/connection_string.h"
#include "store/azure/host.h"
#include "store/lexer.h"

#define SAS_STEM "adls.sas-token."

static pq_status account_of_connection(const char *text, char **out, pq_error *err)
{
    __attribute__((cleanup(pq_azure_connection_free))) pq_azure_connection connection = {0};
    PQ_TRY(pq_azure_connection_parse(pq_bytes_of(text), &connection, err));
    *out = PQ_STEAL(connection.account);
    return *out ? PQ_OK : pq_fail(err, PQ_IO, "its connection string has no AccountName");
}

/* One account's SAS may be given twice, for its blob host and its dfs host. */
static pq_status account_of_signatures(json_t *settings, char **out, pq_error *err)
{
    PQ_AUTO_FREE char *first = NULL, *host = NULL;
    for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at)) {
        const char *name = json_object_iter_key(at);
        if (!pq_lex_starts(name, SAS_STEM))
            continue;
        name += strlen(SAS_STEM);
        PQ_AUTO_FREE char *account = NULL;
        PQ_TRY(
            pq_azure_account((pq_bytes){(const uint8_t *)name, strcspn(name, ".")}, &account, err));
        if (first && strcmp(first, account) != 0)
            return pq_fail(err, PQ_IO, "it has keys for both %s and %s", first, account);
        if (!first)
            first = PQ_STEAL(account);
        if (!host && pq_azure_cloud_of_host(name))
            host = pq_strdup(name);
    }
    *out = host ? PQ_STEAL(host) : PQ_STEAL(first);
    return PQ_OK;
}

pq_status pq_catalog_find_account(json_t *settings, char **out, pq_error *err)
{
    const char *name = pq_json_member_text(settings, "adls.account-name");
    if (!name)
        name = pq_json_member_text(settings, "adls.auth.shared-key.account.name");
    const char *connection = pq_json_member_text(settings, "adls.connection-string");
    pq_status status = name         ? pq_azure_account(pq_bytes_of(name), out, err)
                       : connection ? account_of_connection(connection, out, err)
                                    : account_of_signatures(settings, out, err);
    if (status != PQ_OK)
        return pq_fail(err, PQ_IO,
                       "the location names no Azure account, and the catalog no usable one: %s",
                       err->message);
    return PQ_OK;
}
