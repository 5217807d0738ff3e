#include "store/gcs/credentials.h"

#include "base/ascii.h"
#include "store/auth/issuer.h"
#include "store/environment.h"
#include "store/gcs/grant.h"
#include "store/gcs/metadata.h"
#include "store/http/headers.h"
#include "store/lexer.h"
#include "store/path.h"
#include "store/settings_file.h"

#define NEW_TOKEN "a token lasts about an hour, and `gcloud auth print-access-token` gives another"

/* One load. */
typedef struct {
    const pq_google_places *places;
    pq_bytes properties;
    pq_http *http;
    const pq_cancel *cancel;
    pq_credential **out;
} search;

/* A credentials file. */
typedef struct {
    const char *path;
    const char *name;   /* for messages */
    const char *remedy; /* for when Google gives no token for it */
    bool is_gclouds;    /* so gcloud's quota project goes with it */
} key_file;

/* Takes the text. */
static char *path_of(char *typed)
{
    PQ_AUTO_FREE char *own = typed;
    return own ? pq_path_of_setting(own) : NULL;
}

pq_google_places pq_google_places_find(const pq_gcloud *gcloud, pq_bytes properties,
                                       const pq_store_options *options)
{
    return (pq_google_places){
        .gcloud = gcloud,
        .token_file = path_of(pq_gcloud_property(properties, "auth", "access_token_file")),
        .named_file = path_of(pq_environment_trimmed("GOOGLE_APPLICATION_CREDENTIALS")),
        .override_file =
            path_of(pq_gcloud_property(properties, "auth", "credential_file_override")),
        .withholds_machine_role = pq_machine_role_is_withheld(options),
    };
}

void pq_google_places_free(pq_google_places *places)
{
    free(places->token_file);
    free(places->named_file);
    free(places->override_file);
}

/* `gcloud storage` bills no project unless this property says so. */
static char *gcloud_quota_project(const search *self, bool is_user)
{
    PQ_AUTO_FREE char *project = pq_gcloud_property(self->properties, "billing", "quota_project");
    if (!project || strcmp(project, "LEGACY") == 0)
        return NULL;
    if (strncmp(project, "CURRENT_PROJECT", strlen("CURRENT_PROJECT")) == 0)
        return is_user ? pq_gcloud_property(self->properties, "core", "project") : NULL;
    return PQ_STEAL(project);
}

/* Adds the advice and the quota project to a token that was found. `project` may be NULL. */
static pq_status finish(const search *self, const char *origin, const char *project, pq_error *err)
{
    PQ_AUTO pq_credential *token = PQ_STEAL(*self->out);
    PQ_AUTO_FREE char *chosen = pq_environment_trimmed("GOOGLE_CLOUD_QUOTA_PROJECT");
    project = chosen ? chosen : project;
    if (project && !pq_header_value_is_safe(pq_bytes_of(project)))
        return pq_fail(err, PQ_INVALID, "the quota project has a control character in it");
    token->headers = project ? pq_format("x-goog-user-project: %s\n", project) : NULL;
    pq_credential_advise(token,
                         "the token came from %s; reading needs the role "
                         "storage.objectViewer, and %s%s",
                         origin,
                         project ? "serviceusage.services.use in the quota project "
                                 : "GOOGLE_CLOUD_QUOTA_PROJECT if the requester pays",
                         project ? project : "");
    *self->out = PQ_STEAL(token);
    return PQ_OK;
}

static pq_status from_token(const search *self, pq_bytes text, const char *name, pq_error *err)
{
    pq_bytes trimmed = pq_bytes_trim(text);
    PQ_AUTO_FREE char *token = pq_lex_copy(trimmed);
    /* A key's JSON in its place must not be sent to the server. */
    if (!*token || strcspn(token, " \"\r\n") != trimmed.size)
        return pq_fail(err, PQ_INVALID, "%s must give one access token and nothing else", name);
    if (pq_credential_token(PQ_BEARER_TOKEN, token, self->out, err) != PQ_OK)
        return pq_fail_at(err, "%s", name);
    PQ_AUTO_FREE char *origin = pq_format("%s (" NEW_TOKEN ")", name);
    PQ_AUTO_FREE char *project = gcloud_quota_project(self, false);
    return finish(self, origin, project, err);
}

static pq_status from_token_file(const search *self, pq_error *err)
{
    const char *name = "gcloud's auth/access_token_file";
    PQ_AUTO_BUFFER pq_buffer text = {0};
    if (pq_secret_file_read(self->places->token_file, &text, err) != PQ_OK)
        return pq_fail_at(err, "%s", name);
    return from_token(self, pq_buffer_bytes(&text), name, err);
}

static pq_status from_file(const search *self, key_file file, pq_error *err)
{
    PQ_AUTO_FREE char *token_url = pq_gcloud_property(self->properties, "auth", "token_host");
    PQ_AUTO_BUFFER pq_buffer text = {0};
    PQ_AUTO_GOOGLE_GRANT pq_google_grant grant = {0};
    if (pq_secret_file_read(file.path, &text, err) != PQ_OK ||
        pq_google_grant_parse(pq_buffer_bytes(&text), token_url, time(NULL), &grant, err) != PQ_OK)
        return pq_fail_at(err, "%s", file.name);

    const char *account = grant.service_account;
    PQ_AUTO_FREE char *origin =
        account ? pq_format("%s, the key of %.100s", file.name, account) : pq_strdup(file.name);
    pq_issuer_request request = {.url = grant.url, .body = pq_buffer_text(&grant.form)};
    pq_status status = pq_issuer_get_bearer(self->http, &request, self->cancel, self->out, err);
    if (status == PQ_UNAVAILABLE)
        return pq_fail_at(err, "no token for %s, since Google's token server is out of reach",
                          origin);
    if (status != PQ_OK)
        return pq_fail(
            err, status, "no token for %s: %s; %s, or use -o no_sign_request for a public bucket",
            origin, err->message, account ? "check the key and this machine's clock" : file.remedy);
    PQ_AUTO_FREE char *project = file.is_gclouds ? gcloud_quota_project(self, !account) : NULL;
    return finish(self, origin, project ? project : grant.quota_project, err);
}

/* `machine` says why the machine's own account was not used. */
static pq_status from_nowhere(const search *self, const char *machine)
{
    PQ_AUTO_FREE char *account = pq_gcloud_property(self->properties, "core", "account");
    *self->out = pq_credential_none();
    pq_credential_advise(*self->out,
                         "the request was anonymous: GOOGLE_APPLICATION_CREDENTIALS is not set, "
                         "gcloud has no application default credentials and no login%s%s, and %s; "
                         "run `gcloud auth login`",
                         account ? " for " : "", account ? account : "", machine);
    return PQ_OK;
}

static pq_status from_machine(const search *self, pq_error *err)
{
    PQ_AUTO_FREE char *url = NULL;
    PQ_TRY(pq_google_metadata_find(pq_machine_cloud(), &url, err));
    if (!url)
        return from_nowhere(self, "no metadata server was asked");
    if (self->places->withholds_machine_role)
        return from_nowhere(self, PQ_MACHINE_ROLE_WITHHELD);
    pq_status status = pq_google_metadata_token(self->http, url, self->cancel, self->out, err);
    if (status == PQ_NOT_FOUND)
        return from_nowhere(self, "this machine has no service account");
    if (status == PQ_UNAVAILABLE)
        return from_nowhere(self, "the metadata server is out of reach");
    if (status != PQ_OK)
        return pq_fail(err, status,
                       "no token from the metadata server: %s; NO_GCE_CHECK=true leaves it out",
                       err->message);
    PQ_AUTO_FREE char *project = gcloud_quota_project(self, false);
    return finish(self, "the metadata server (whose access scopes must allow storage)", project,
                  err);
}

/* On Google's machines the active account may be the machine's own, which has no file. */
static pq_status from_gcloud(const search *self, pq_error *err)
{
    PQ_AUTO_FREE char *other =
        pq_gcloud_property(self->properties, "auth", "impersonate_service_account");
    if (other)
        return pq_fail(
            err, PQ_UNSUPPORTED,
            "gcloud's auth/impersonate_service_account is not supported; " PQ_GOOGLE_GIVE_A_TOKEN);
    if (self->places->override_file)
        return from_file(self,
                         (key_file){self->places->override_file,
                                    "gcloud's auth/credential_file_override", "renew that file",
                                    true},
                         err);
    PQ_AUTO_FREE char *account = pq_gcloud_property(self->properties, "core", "account");
    PQ_AUTO_FREE char *login = account ? pq_gcloud_login_file(self->places->gcloud, account) : NULL;
    if (!login)
        return from_machine(self, err);
    PQ_AUTO_FREE char *name = pq_format("gcloud's account %.100s", account);
    return from_file(self, (key_file){login, name, "run `gcloud auth login`", true}, err);
}

pq_status pq_google_credential_load(const pq_google_places *places, pq_http *http,
                                    const pq_cancel *cancel, pq_credential **out, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer properties = {0};
    PQ_TRY(pq_gcloud_read(places->gcloud, &properties, err));
    const search self = {places, pq_buffer_bytes(&properties), http, cancel, out};

    PQ_AUTO_FREE char *emulator = pq_environment_trimmed("STORAGE_EMULATOR_HOST");
    if (emulator || pq_gcloud_property_is_true(self.properties, "auth", "disable_credentials")) {
        *out = pq_credential_none();
        pq_credential_advise(*out, "the request was anonymous, since %s is set",
                             emulator ? "STORAGE_EMULATOR_HOST"
                                      : "gcloud's auth/disable_credentials");
        return PQ_OK;
    }
    /* A token that is given comes before any file, since it is the way round one that we refuse. */
    PQ_AUTO_FREE char *token = pq_environment_trimmed("CLOUDSDK_AUTH_ACCESS_TOKEN");
    if (token)
        return from_token(&self, pq_bytes_of(token), "CLOUDSDK_AUTH_ACCESS_TOKEN", err);
    if (places->token_file)
        return from_token_file(&self, err);
    if (places->named_file)
        return from_file(&self,
                         (key_file){places->named_file, "GOOGLE_APPLICATION_CREDENTIALS",
                                    "renew that file", false},
                         err);
    PQ_AUTO_FREE char *usual =
        pq_gcloud_file(places->gcloud, "application_default_credentials.json");
    if (usual)
        return from_file(
            &self, (key_file){usual, usual, "run `gcloud auth application-default login`", false},
            err);
    return from_gcloud(&self, err);
}
