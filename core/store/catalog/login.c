#include "store/catalog/login.h"

#include "store/auth/issuer.h"
#include "store/environment.h"
#include "store/http/url.h"
#include "store/lexer.h"

pq_status pq_login_read(pq_login *out, pq_error *err)
{
    out->token = pq_environment_trimmed("ICEBERG_TOKEN");
    out->credential = pq_environment_trimmed("ICEBERG_CREDENTIAL");
    out->scope = pq_environment_trimmed("ICEBERG_SCOPE");
    out->token_url = pq_environment_trimmed("ICEBERG_TOKEN_URL");
    PQ_AUTO_FREE char *origin = out->token_url ? pq_url_origin(out->token_url) : NULL;
    if (out->token_url && !origin)
        return pq_fail(err, PQ_INVALID, "ICEBERG_TOKEN_URL must start with http:// or https://");
    return PQ_OK;
}

void pq_login_free(pq_login *login)
{
    free(login->token);
    free(login->credential);
    free(login->scope);
    free(login->token_url);
}

/* As in Iceberg's own clients, a credential with no colon is a secret alone. Gives the secret. */
static const char *write_form(const pq_login *login, pq_buffer *form)
{
    const char *colon = strchr(login->credential, ':');
    PQ_AUTO_FREE char *id =
        colon ? pq_format("%.*s", (int)(colon - login->credential), login->credential) : NULL;
    pq_url_add_field(form, "grant_type", "client_credentials");
    pq_url_add_field(form, "client_id", id);
    const char *secret = colon ? colon + 1 : login->credential;
    pq_url_add_field(form, "client_secret", secret);
    pq_url_add_field(form, "scope", login->scope ? login->scope : "catalog");
    return secret;
}

/* A token URL that the catalog's configuration names is never used. */
static pq_status ask_for_token(pq_login *login, const pq_cancel *cancel, pq_credential **out,
                               pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer form = {0};
    const char *secret = write_form(login, &form);
    PQ_AUTO_FREE char *own_url = pq_format("%s/v1/oauth/tokens", login->catalog_url);
    pq_issuer_request request = {.url = login->token_url ? login->token_url : own_url,
                                 .body = pq_buffer_text(&form),
                                 .secret = secret};
    pq_status status = pq_issuer_get_bearer(login->http, &request, cancel, out, err);
    login->lacks_token_route = status == PQ_NOT_FOUND && !login->token_url;
    if (status != PQ_OK)
        return pq_fail(err, status, "%s gave no token for ICEBERG_CREDENTIAL: %s; %s",
                       login->token_url ? "ICEBERG_TOKEN_URL" : "the catalog", err->message,
                       login->lacks_token_route
                           ? "set ICEBERG_TOKEN_URL to the server that issues its tokens"
                           : "check that it is ID:SECRET, and check ICEBERG_SCOPE");
    pq_credential_advise(*out, "the token was issued for ICEBERG_CREDENTIAL; check that client's "
                               "rights, and ICEBERG_SCOPE");
    return PQ_OK;
}

static pq_status load(void *context, const pq_cancel *cancel, pq_credential **out, pq_error *err)
{
    pq_login *login = context;
    if (login->credential)
        return ask_for_token(login, cancel, out, err);
    if (!login->token) {
        *out = pq_credential_none();
        pq_credential_advise(*out, "the request had no token; set ICEBERG_TOKEN, or "
                                   "ICEBERG_CREDENTIAL to a client's ID:SECRET");
        return PQ_OK;
    }
    const char *token = login->token;
    if (pq_lex_starts(token, "Bearer ")) /* as it is pasted from a header */
        token += strlen("Bearer ");
    if (pq_credential_token(PQ_BEARER_TOKEN, token, out, err) != PQ_OK)
        return pq_fail_at(err, "ICEBERG_TOKEN");
    pq_credential_advise(*out, "the token was ICEBERG_TOKEN, which cannot be renewed; set a new "
                               "one, or ICEBERG_CREDENTIAL to a client's ID:SECRET");
    return PQ_OK;
}

pq_credential_loader pq_login_loader(pq_login *login)
{
    return (pq_credential_loader){load, login};
}
