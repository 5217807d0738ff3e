#include "store/azure/credentials.h"

#include "base/ascii.h"
#include "store/auth/machine.h"
#include "store/azure/shared_key.h"
#include "store/environment.h"
#include "store/lexer.h"
#include "store/path.h"

pq_azure_chain pq_azure_chain_new(const pq_azure_address *address, const pq_store_options *options)
{
    PQ_AUTO_FREE char *token_file = pq_environment_trimmed("AZURE_FEDERATED_TOKEN_FILE");
    return (pq_azure_chain){
        .address = address,
        .directory = pq_azure_directory(),
        .federated_token_path = token_file ? pq_path_of_setting(token_file) : NULL,
        .withholds_machine_role = pq_machine_role_is_withheld(options),
    };
}

void pq_azure_chain_free(pq_azure_chain *chain)
{
    free(chain->directory);
    free(chain->federated_token_path);
}

static pq_status use_key(const char *key, const char *account, const char *place,
                         pq_credential **out, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer decoded = {0};
    PQ_TRY(pq_azure_key_decode(key, &decoded, err));
    if (!account)
        return pq_fail(err, PQ_INVALID, "a key needs its account's name beside it");
    PQ_TRY(pq_credential_keys(account, key, NULL, out, err));
    pq_credential_advise(*out,
                         "the request was signed with the key from %s: check that it is a current "
                         "key of account %s, and that this machine's clock is right",
                         place, account);
    return PQ_OK;
}

/* The decoded value of a field, such as "&se=", to free; NULL if the SAS has none. */
static char *field_of(const char *sas, const char *start)
{
    PQ_AUTO_FREE char *fields = pq_format("&%s", sas);
    const char *value = strstr(fields, start);
    if (!value)
        return NULL;
    value += strlen(start);
    PQ_AUTO_BUFFER pq_buffer decoded = {0};
    pq_bytes_percent_decode((pq_bytes){(const uint8_t *)value, strcspn(value, "&")}, &decoded);
    return pq_strdup(pq_buffer_text(&decoded));
}

static pq_status use_sas(const char *typed, const char *place, pq_credential **out, pq_error *err)
{
    const char *sas = typed + (*typed == '?');
    PQ_AUTO_FREE char *signature = field_of(sas, "&sig=");
    if (!signature || sas[strspn(sas, "abcdefghijklmnopqrstuvwxyz-")] != '=')
        return pq_fail(err, PQ_INVALID,
                       "a SAS is sv=...&sig=..., with no URL before it and no quotes around it; a "
                       "shell cuts one at & unless it is quoted");
    PQ_TRY(pq_credential_token(PQ_SIGNED_QUERY, sas, out, err));
    PQ_AUTO_FREE char *expiry = field_of(sas, "&se=");
    pq_credential_advise(*out,
                         "the request had the SAS from %s, whose expiry is %.28s: it must allow "
                         "reading and listing here",
                         place, expiry ? expiry : "set by a policy");
    return PQ_OK;
}

static pq_status use_key_or_sas(pq_azure_search *search, pq_credential **out, pq_error *err)
{
    const pq_azure_address *address = search->chain->address;
    PQ_AUTO_AZURE_SETTINGS pq_azure_settings settings = {0};
    PQ_TRY(pq_azure_settings_read(search->chain->directory, &settings, err));
    for (pq_azure_place i = 0; i < PQ_AZURE_PLACES; i++) {
        const pq_azure_connection *connection = &settings.places[i];
        const char *place = pq_azure_place_name(i);
        if (!connection->key && !connection->sas)
            continue;
        if (!pq_azure_connection_serves(connection, address)) {
            pq_buffer_printf(&search->passed, "; the %s from %s is for another account",
                             connection->key ? "key" : "SAS", place);
            continue;
        }
        pq_status status = connection->key
                               ? use_key(connection->key, address->account, place, out, err)
                               : use_sas(connection->sas, place, out, err);
        return status == PQ_OK ? PQ_OK : pq_fail_at(err, "%s", place);
    }
    return PQ_OK;
}

static pq_status load(void *chain, const pq_cancel *cancel, pq_credential **out, pq_error *err)
{
    static pq_azure_link *const links[] = {use_key_or_sas, pq_azure_use_client_secret,
                                           pq_azure_use_workload_identity,
                                           pq_azure_use_managed_identity, pq_azure_use_az_command};
    pq_azure_search search = {.chain = chain, .cancel = cancel};
    pq_status status = PQ_OK;
    *out = NULL;
    for (size_t i = 0; i < PQ_COUNT(links) && status == PQ_OK && !*out; i++)
        status = links[i](&search, out, err);
    if (status == PQ_OK && !*out) {
        *out = pq_credential_none();
        pq_credential_advise(*out,
                             "the request was anonymous, since no key, SAS, client secret, "
                             "workload identity, managed identity or az login was found%s; run az "
                             "login, or set AZURE_STORAGE_SAS_TOKEN or AZURE_STORAGE_KEY",
                             pq_buffer_text(&search.passed));
    }
    pq_buffer_free(&search.passed);
    return status;
}

pq_credential_loader pq_azure_chain_loader(pq_azure_chain *chain)
{
    return (pq_credential_loader){load, chain};
}
