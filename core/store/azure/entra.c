/* Tokens that Microsoft Entra gives an application, for its secret or for a federated token. */
#include "store/auth/issuer.h"
#include "store/azure/credentials.h"
#include "store/environment.h"
#include "store/http/url.h"
#include "store/lexer.h"
#include "store/settings_file.h"

static pq_status find_authority(const pq_azure_cloud *cloud, char **out, pq_error *err)
{
    PQ_AUTO_FREE char *typed = pq_environment_trimmed("AZURE_AUTHORITY_HOST");
    if (!typed && !cloud)
        return pq_fail(err, PQ_INVALID, "the az command's cloud needs AZURE_AUTHORITY_HOST");
    const char *host = typed ? typed : cloud->authority;
    PQ_AUTO_FREE char *url = pq_format("%s%s", strstr(host, "://") ? "" : "https://", host);
    return pq_url_endpoint(url, out, err) == PQ_OK ? PQ_OK
                                                   : pq_fail_at(err, "AZURE_AUTHORITY_HOST");
}

/* `form` has the application's proof, and gets the other fields here. */
static pq_status ask_entra(const pq_azure_search *search, pq_buffer *form, pq_credential **out,
                           pq_error *err)
{
    PQ_AUTO_FREE char *client = pq_environment_trimmed("AZURE_CLIENT_ID");
    PQ_AUTO_FREE char *typed = pq_environment_trimmed("AZURE_TENANT_ID");
    if (!client || !typed)
        return pq_fail(err, PQ_INVALID, "it needs %s too",
                       client ? "AZURE_TENANT_ID" : "AZURE_CLIENT_ID");
    PQ_AUTO_FREE char *tenant = pq_azure_lower_case(pq_bytes_of(typed));
    if (*tenant == '.' || tenant[strspn(tenant, PQ_AZURE_HOST_LETTERS)])
        return pq_fail(err, PQ_INVALID, "AZURE_TENANT_ID must be a tenant's ID or domain");
    PQ_AUTO_FREE char *authority = NULL;
    PQ_TRY(find_authority(search->chain->address->cloud, &authority, err));

    pq_url_add_field(form, "client_id", client);
    pq_url_add_field(form, "grant_type", "client_credentials");
    pq_url_add_field(form, "scope", PQ_AZURE_RESOURCE "/.default");
    PQ_AUTO_FREE char *url = pq_format("%s/%s/oauth2/v2.0/token", authority, tenant);
    pq_issuer_request request = {.url = url, .body = pq_buffer_text(form)};
    if (pq_issuer_get_bearer(search->chain->http, &request, search->cancel, out, err) != PQ_OK)
        return pq_fail_at(err, "no token from %s", authority);
    return PQ_OK;
}

/* The SDKs would use these, so to go on would read as someone else. */
static pq_status refuse_other_proofs(pq_error *err)
{
    static const char *const variables[] = {"AZURE_CLIENT_CERTIFICATE_PATH", "AZURE_PASSWORD"};
    PQ_AUTO_FREE char *client = pq_environment_trimmed("AZURE_CLIENT_ID");
    for (size_t i = 0; client && i < PQ_COUNT(variables); i++) {
        PQ_AUTO_FREE char *value = pq_environment_trimmed(variables[i]);
        if (value)
            return pq_fail(err, PQ_UNSUPPORTED,
                           "%s is not supported: give it to az login and unset it, or set "
                           "AZURE_CLIENT_SECRET",
                           variables[i]);
    }
    return PQ_OK;
}

pq_status pq_azure_use_client_secret(pq_azure_search *search, pq_credential **out, pq_error *err)
{
    PQ_AUTO_FREE char *secret = pq_environment_trimmed("AZURE_CLIENT_SECRET");
    if (!secret)
        return refuse_other_proofs(err);
    PQ_AUTO_BUFFER pq_buffer form = {0};
    pq_url_add_field(&form, "client_secret", secret);
    if (ask_entra(search, &form, out, err) != PQ_OK)
        return pq_fail_at(err, "AZURE_CLIENT_SECRET");
    pq_credential_advise(*out, "the token was for the application of AZURE_CLIENT_SECRET, %s",
                         PQ_AZURE_NEEDS_ROLE);
    return PQ_OK;
}

static pq_status add_assertion(const char *path, pq_buffer *form, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer text = {0};
    PQ_TRY(pq_secret_file_read(path, &text, err));
    PQ_AUTO_FREE char *assertion = pq_lex_trimmed(pq_buffer_bytes(&text));
    if (!assertion)
        return pq_fail(err, PQ_INVALID, "%s is empty", path);
    pq_url_add_field(form, "client_assertion", assertion);
    pq_url_add_field(form, "client_assertion_type",
                     "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
    return PQ_OK;
}

pq_status pq_azure_use_workload_identity(pq_azure_search *search, pq_credential **out,
                                         pq_error *err)
{
    const char *path = search->chain->federated_token_path;
    if (!path || search->chain->withholds_machine_role)
        return PQ_OK;
    PQ_AUTO_BUFFER pq_buffer form = {0};
    if (add_assertion(path, &form, err) != PQ_OK || ask_entra(search, &form, out, err) != PQ_OK)
        return pq_fail_at(err, "AZURE_FEDERATED_TOKEN_FILE");
    pq_credential_advise(*out, "the token was for the workload identity, %s", PQ_AZURE_NEEDS_ROLE);
    return PQ_OK;
}
