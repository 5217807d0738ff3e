#include "store/azure/connection_string.h"

#include "base/ascii.h"
#include "store/azure/host.h"
#include "store/lexer.h"

/* Every emulator has this account, and Microsoft publishes its key. */
#define EMULATOR_ACCOUNT "devstoreaccount1"
#define EMULATOR_KEY                                                                               \
    "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="

static pq_bytes take_field(pq_bytes *text)
{
    pq_bytes field = *text;
    if (!pq_lex_split(*text, ';', &field, text))
        text->size = 0;
    return pq_bytes_trim(field);
}

static bool is_well_formed(pq_bytes text)
{
    if (text.size && (text.data[0] == '"' || text.data[0] == '\''))
        return false;
    while (text.size) {
        pq_bytes field = take_field(&text);
        if (field.size && !memchr(field.data, '=', field.size))
            return false;
    }
    return true;
}

/* The last value of that name, to free; NULL if it is absent or empty. */
static char *value_of(pq_bytes text, const char *wanted)
{
    pq_bytes name, value, found = {0};
    while (text.size)
        if (pq_lex_split(take_field(&text), '=', &name, &value) &&
            pq_bytes_is_any_case(name, wanted))
            found = value;
    return found.size ? pq_lex_copy(found) : NULL;
}

static pq_status use_emulator(pq_bytes text, pq_azure_connection *out, pq_error *err)
{
    PQ_AUTO_FREE char *proxy = value_of(text, "DevelopmentStorageProxyUri");
    PQ_AUTO_FREE char *server = NULL;
    PQ_TRY(pq_azure_endpoint(proxy ? proxy : "http://127.0.0.1", &server, err));
    bool has_port = strrchr(server, ':')[1] != '/';
    out->account = pq_strdup(EMULATOR_ACCOUNT);
    out->endpoint = pq_format("%s%s/" EMULATOR_ACCOUNT, server, has_port ? "" : ":10000");
    out->key = pq_strdup(EMULATOR_KEY);
    return PQ_OK;
}

static pq_status find_endpoint(pq_bytes text, pq_azure_connection *out, pq_error *err)
{
    PQ_AUTO_FREE char *given = value_of(text, "BlobEndpoint");
    if (given)
        return pq_azure_endpoint(given, &out->endpoint, err);
    if (!out->account)
        return pq_fail(err, PQ_INVALID, "it has neither AccountName nor BlobEndpoint");
    PQ_AUTO_FREE char *protocol = value_of(text, "DefaultEndpointsProtocol");
    PQ_AUTO_FREE char *suffix = value_of(text, "EndpointSuffix");
    PQ_AUTO_FREE char *built =
        pq_format("%s://%s.blob.%s", protocol ? protocol : "https", out->account,
                  suffix ? suffix : pq_azure_cloud_named(PQ_AZURE_PUBLIC_CLOUD)->suffix);
    if (pq_azure_endpoint(built, &out->endpoint, err) != PQ_OK)
        return pq_fail(err, PQ_INVALID,
                       "its DefaultEndpointsProtocol and EndpointSuffix make no http(s) URL");
    return PQ_OK;
}

pq_status pq_azure_connection_parse(pq_bytes text, pq_azure_connection *out, pq_error *err)
{
    if (!is_well_formed(text))
        return pq_fail(err, PQ_INVALID,
                       "a connection string is NAME=VALUE;NAME=VALUE, with no quotes around it");
    PQ_AUTO_FREE char *emulator = value_of(text, "UseDevelopmentStorage");
    if (emulator && pq_bytes_is_any_case(pq_bytes_of(emulator), "true"))
        return use_emulator(text, out, err);
    PQ_AUTO_FREE char *account = value_of(text, "AccountName");
    if (account)
        PQ_TRY(pq_azure_account(pq_bytes_of(account), &out->account, err));
    PQ_TRY(find_endpoint(text, out, err));
    if (!out->account)
        out->account = pq_azure_account_of_endpoint(out->endpoint);
    out->key = value_of(text, "AccountKey");
    out->sas = value_of(text, "SharedAccessSignature");
    return PQ_OK;
}

void pq_azure_connection_free(pq_azure_connection *connection)
{
    free(connection->account);
    free(connection->endpoint);
    free(connection->key);
    free(connection->sas);
}
