/* Tokens for the identity that Azure gives a machine or an app. Each kind of host has a server of
 * its own, and tells which by the variables that it sets. */
#include "store/auth/issuer.h"
#include "store/auth/machine.h"
#include "store/azure/credentials.h"
#include "store/environment.h"
#include "store/http/headers.h"
#include "store/http/url.h"

#define IMDS_ADDRESS "http://169.254.169.254"
enum { IMDS_TRIES = 2, IMDS_STALL_MS = 5000 };

typedef struct {
    const char *name;
    const char *url_variable;
    const char *other_variable; /* that must be set too; or NULL */
    const char *path;           /* after the URL; NULL if we do not support this kind */
    const char *secret_header;  /* whose value is `other_variable`; or NULL */
    const char *version;        /* NULL where the request is a POST */
    const char *client_field;   /* that chooses among identities; or NULL */
} identity_server;

/* In the order of the SDKs. A virtual machine's is last. */
static const identity_server servers[] = {
    {"Service Fabric", "IDENTITY_ENDPOINT", "IDENTITY_SERVER_THUMBPRINT", .path = NULL},
    {"App Service", "IDENTITY_ENDPOINT", "IDENTITY_HEADER", "", "X-IDENTITY-HEADER", "2019-08-01",
     "client_id"},
    {"Azure Arc", "IDENTITY_ENDPOINT", "IMDS_ENDPOINT", .path = NULL},
    {"Azure ML", "MSI_ENDPOINT", "MSI_SECRET", "", "secret", "2017-09-01", "clientid"},
    {"Cloud Shell", "MSI_ENDPOINT", .path = ""},
    {"the virtual machine", "AZURE_POD_IDENTITY_AUTHORITY_HOST", NULL,
     "/metadata/identity/oauth2/token", NULL, "2018-02-01", "client_id"},
};
static const identity_server *const imds = &servers[PQ_COUNT(servers) - 1];

static bool is_set(const char *variable)
{
    PQ_AUTO_FREE char *value = pq_environment_trimmed(variable);
    return value != NULL;
}

static const identity_server *find_server(void)
{
    for (size_t i = 0; i < PQ_COUNT(servers); i++)
        if (is_set(servers[i].url_variable) &&
            (!servers[i].other_variable || is_set(servers[i].other_variable)))
            return &servers[i];
    return pq_machine_cloud() == PQ_AZURE_CLOUD ? imds : NULL;
}

typedef struct {
    pq_buffer url, headers, fields;
} question;

static void free_question(question *self)
{
    pq_buffer_free(&self->url);
    pq_buffer_free(&self->headers);
    pq_buffer_free(&self->fields);
}

static pq_status write_question(const identity_server *server, question *out, pq_error *err)
{
    PQ_AUTO_FREE char *typed = pq_environment_trimmed(server->url_variable);
    PQ_AUTO_FREE char *root = NULL;
    if (pq_url_endpoint(typed ? typed : IMDS_ADDRESS, &root, err) != PQ_OK)
        return pq_fail_at(err, "%s", server->url_variable);
    pq_buffer_add_text(&out->headers, "Metadata: true\n");
    if (server->secret_header) {
        PQ_AUTO_FREE char *secret = pq_environment_trimmed(server->other_variable);
        if (!pq_header_value_is_safe(pq_bytes_of(secret)))
            return pq_fail(err, PQ_INVALID, "%s has a control character", server->other_variable);
        pq_buffer_printf(&out->headers, "%s: %s\n", server->secret_header, secret);
    }
    PQ_AUTO_FREE char *client = pq_environment_trimmed("AZURE_CLIENT_ID");
    pq_url_add_field(&out->fields, "api-version", server->version);
    pq_url_add_field(&out->fields, "resource", PQ_AZURE_RESOURCE);
    if (server->client_field)
        pq_url_add_field(&out->fields, server->client_field, client);
    pq_buffer_printf(&out->url, "%s%s", server == imds || !typed ? root : typed, server->path);
    if (server->version)
        pq_buffer_printf(&out->url, "?%s", pq_buffer_text(&out->fields));
    return PQ_OK;
}

static pq_status ask_server(pq_azure_search *search, const identity_server *server,
                            pq_credential **out, pq_error *err)
{
    __attribute__((cleanup(free_question))) question asked = {0};
    PQ_TRY(write_question(server, &asked, err));
    pq_issuer_request request = {.url = pq_buffer_text(&asked.url),
                                 .headers = pq_buffer_text(&asked.headers),
                                 .body = server->version ? NULL : pq_buffer_text(&asked.fields),
                                 .is_metadata = true,
                                 .tries = server == imds ? IMDS_TRIES : 0,
                                 .stall_ms = server == imds ? IMDS_STALL_MS : 0};
    PQ_AUTO_REPLY pq_reply reply = {0};
    pq_status status = pq_issuer_get(search->chain->http, &request, search->cancel, &reply, err);
    if (status == PQ_OK)
        return pq_oauth_token_parse(pq_buffer_bytes(&reply.body), time(NULL), out, err);
    /* Every virtual machine has the server. It says 400 if it has no identity, and a firewall may
     * keep a container from it. */
    bool has_none = !reply.status || reply.status == 400 || reply.status == 403;
    if (server != imds || !has_none || status == PQ_CANCELLED)
        return status;
    pq_buffer_printf(&search->passed, "; the virtual machine gave no identity (%.200s)",
                     err->message);
    return PQ_OK;
}

pq_status pq_azure_use_managed_identity(pq_azure_search *search, pq_credential **out, pq_error *err)
{
    const identity_server *server = find_server();
    if (search->chain->withholds_machine_role) {
        if (server || search->chain->federated_token_path)
            pq_buffer_add_text(&search->passed, "; " PQ_MACHINE_ROLE_WITHHELD);
        return PQ_OK;
    }
    if (!server)
        return PQ_OK;
    /* The host sets those variables for everyone, so they must not stand in the way of az login. */
    if (!server->path) {
        pq_buffer_printf(&search->passed, "; the managed identity of %s is not supported",
                         server->name);
        return PQ_OK;
    }
    if (ask_server(search, server, out, err) != PQ_OK)
        return pq_fail_at(err, "no token for the managed identity of %s", server->name);
    if (*out)
        pq_credential_advise(*out, "the token was for the managed identity of %s, %s", server->name,
                             PQ_AZURE_NEEDS_ROLE);
    return PQ_OK;
}
