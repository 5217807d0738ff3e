/* hf://: a Hugging Face repository, at the commit that its revision names at the start.
 *
 * A file's URL on the Hub redirects to a signed one on a CDN. Each such resolve spends quota, so it
 * is made once and its answer is used until the CDN refuses it. It carries no Range, because the
 * signature would then be good for that range alone. */
#include <jansson.h>

#include "store/http/url.h"
#include "store/hub/address.h"
#include "store/hub/tree.h"
#include "store/lexer.h"
#include "store/listing.h"
#include "store/path.h"
#include "store/remote/remote.h"

#define RESOLVED_CACHE_BYTES (8 * PQ_MIB)

/* Starts the target of a file, which must be resolved first. Any other target is a URL. */
#define UNRESOLVED "file "

typedef struct {
    pq_remote remote;
    pq_hub_address address;
    char *origin, *commit;
    pq_hub_tree *tree;
    pq_cache *resolved; /* a file's target to the blob of its URL */
} hub_store;

typedef struct {
    hub_store *hub;
    const char *url;
    const pq_cancel *cancel;
} resolution;

/* Redirects within the Hub are for a repository that was renamed, or a small file. */
static bool leads_to_cdn(void *context, const pq_reply *redirect)
{
    const hub_store *hub = context;
    PQ_AUTO_FREE char *origin = pq_url_origin(redirect->redirect);
    return strcmp(origin, hub->origin) != 0 || pq_reply_header(redirect, "X-Linked-Size");
}

static pq_status resolve(void *context, void **object, size_t *bytes, pq_error *err)
{
    const resolution *self = context;
    pq_http_request request = {.target = self->url, .stop_at = leads_to_cdn, .context = self->hub};
    PQ_AUTO_REPLY pq_reply reply = {0};
    PQ_TRY(pq_http_get(self->hub->remote.http, &request, self->cancel, &reply, err));
    if (!reply.redirect && reply.status != 200)
        return pq_reply_fail(&reply, err);
    const char *url = reply.redirect ? reply.redirect : reply.url;
    *bytes = strlen(url) + 1;
    *object = pq_blob_copy((pq_bytes){(const uint8_t *)url, *bytes});
    return PQ_OK;
}

static pq_status prepare(void *context, const char *target, const pq_cancel *cancel,
                         pq_attempt *attempt, pq_error *err)
{
    hub_store *hub = context;
    if (!pq_lex_starts(target, UNRESOLVED))
        return PQ_OK;
    resolution request = {hub, target + strlen(UNRESOLVED), cancel};
    PQ_TRY(pq_cache_get(hub->resolved, pq_bytes_of(target), resolve, &request, cancel,
                        &attempt->basis, err));
    pq_buffer_add_text(&attempt->url, (const char *)((const pq_blob *)attempt->basis)->data);
    return PQ_OK;
}

static bool recover(void *context, const char *target, const pq_attempt *attempt,
                    const pq_reply *reply, const pq_cancel *cancel)
{
    (void)cancel;
    hub_store *hub = context;
    bool expired = reply->status == 400 || reply->status == 403 || reply->status == 410;
    if (!attempt->basis || !expired)
        return false;
    PQ_AUTO pq_blob *current = pq_cache_peek(hub->resolved, pq_bytes_of(target));
    if (current == attempt->basis) /* or else another reader has resolved it again already */
        pq_cache_drop(hub->resolved, pq_bytes_of(target));
    return true;
}

/* The token of a browser login expires, and the Hub's own client then rewrites the file. */
static pq_status load_token(void *address, const pq_cancel *cancel, pq_credential **out,
                            pq_error *err)
{
    (void)cancel;
    PQ_AUTO_FREE char *token = NULL;
    PQ_TRY(pq_hub_token_find(address, &token, err));
    if (token)
        PQ_TRY(pq_credential_token(PQ_BEARER_TOKEN, token, out, err));
    else
        *out = pq_credential_none();
    pq_credential_advise(*out, "the repository is missing, or is private or gated and %s",
                         token ? "the token has no access" : "needs HF_TOKEN");
    return PQ_OK;
}

static bool refuses_token(const pq_reply *reply)
{
    return reply->status == 403;
}

static char *target(const pq_remote *remote, const char *path)
{
    const hub_store *hub = (const hub_store *)remote;
    const pq_hub_address *address = &hub->address;
    bool is_model = strcmp(address->kind, "models") == 0;
    PQ_AUTO_FREE char *repository =
        pq_path_join(is_model ? "" : address->kind, address->repository);
    PQ_AUTO_FREE char *file = pq_path_join(address->path, path);
    PQ_AUTO_BUFFER pq_buffer encoded = {0};
    pq_url_encode(&encoded, file, "/");
    return pq_format(UNRESOLVED "%s/%s/resolve/%s/%s", address->endpoint, repository, hub->commit,
                     pq_buffer_text(&encoded));
}

static char *api_url(const hub_store *hub, const char *call, const char *revision)
{
    const pq_hub_address *address = &hub->address;
    PQ_AUTO_BUFFER pq_buffer encoded = {0};
    pq_url_encode(&encoded, revision, "");
    return pq_format("%s/api/%s/%s/%s/%s", address->endpoint, address->kind, address->repository,
                     call, pq_buffer_text(&encoded));
}

static pq_status list(pq_remote *remote, unsigned levels_above, const char *path,
                      const pq_cancel *cancel, pq_listing *into, pq_error *err)
{
    hub_store *hub = (hub_store *)remote;
    PQ_AUTO_FREE char *root = pq_strdup(hub->address.path);
    if (!pq_path_climb(root, levels_above))
        return pq_fail(err, PQ_NOT_FOUND, "it is above the top of the repository");
    PQ_AUTO_FREE char *directory = pq_path_join(root, path);
    PQ_AUTO pq_listing *kept = NULL;
    PQ_TRY(pq_hub_tree_list(hub->tree, directory, cancel, &kept, err));
    if (kept->omission)
        into->omission = pq_arena_copy(&into->arena, pq_bytes_of(kept->omission));
    for (size_t i = 0; i < kept->count; i++) {
        const pq_entry *from = &kept->entries[i];
        PQ_AUTO_FREE char *child = pq_path_join(path, from->name);
        pq_entry *entry = pq_listing_add(into, pq_bytes_of(from->name));
        entry->partial = from->partial;
        entry->stat = from->stat.is_directory ? from->stat
                                              : pq_remote_file_stat(remote, child, from->stat.size,
                                                                    0, 0, (pq_bytes){0});
    }
    return PQ_OK;
}

static pq_status check_prefix(pq_remote *remote, const char *path, const pq_cancel *cancel,
                              pq_error *err)
{
    hub_store *hub = (hub_store *)remote;
    PQ_AUTO_FREE char *directory = pq_path_join(hub->address.path, path);
    return pq_hub_tree_find(hub->tree, directory, cancel, err);
}

static pq_status stat_path(pq_remote *remote, const char *path, const pq_cancel *cancel,
                           pq_stat *out, pq_error *err)
{
    const pq_hub_address *address = &((hub_store *)remote)->address;
    if (*path || !address->is_directory)
        return pq_remote_probe_key(remote, path, check_prefix, cancel, out, err);
    *out = pq_remote_directory_stat(remote);
    return *address->path ? check_prefix(remote, path, cancel, err) : PQ_OK;
}

static pq_status find_commit(hub_store *hub, const pq_cancel *cancel, pq_error *err)
{
    PQ_AUTO_FREE char *url = api_url(hub, "revision", hub->address.revision);
    PQ_AUTO_REPLY pq_reply reply = {0};
    PQ_TRY(pq_http_get_document(hub->remote.http, url, cancel, &reply, err));
    json_t *info = json_loadb((const char *)reply.body.data, reply.body.size,
                              JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    const char *commit = json_string_value(json_object_get(info, "sha"));
    if (commit && *commit && !commit[strspn(commit, "0123456789abcdef")])
        hub->commit = pq_strdup(commit);
    time_t modified = pq_lex_time(json_string_value(json_object_get(info, "lastModified")));
    if (modified)
        hub->remote.time.tv_sec = modified;
    json_decref(info);
    return hub->commit ? PQ_OK : pq_fail(err, PQ_CORRUPT, "the server's answer names no commit");
}

static pq_status open_hub(pq_remote *remote, const char *source, const pq_store_options *options,
                          const pq_cancel *cancel, pq_error *err)
{
    hub_store *hub = (hub_store *)remote;
    const pq_hub_address *address = &hub->address;
    PQ_TRY(pq_hub_address_find(source, options, &hub->address, err));
    remote->base.name = pq_strdup(source);
    hub->origin = pq_url_origin(address->endpoint);
    hub->resolved = pq_cache_new(RESOLVED_CACHE_BYTES);
    pq_http_service service = {.context = hub,
                               .prepare = prepare,
                               .recover = recover,
                               .credentials = {load_token, &hub->address},
                               .refuses_credential = refuses_token,
                               .origin = hub->origin};
    PQ_TRY(pq_http_new(remote->base.runtime, options, &service, &remote->http, err));
    PQ_TRY(find_commit(hub, cancel, err));
    PQ_AUTO_FREE char *tree_url = api_url(hub, "tree", hub->commit);
    hub->tree = pq_hub_tree_new(remote->http, tree_url);
    remote->identity = pq_format("%s/%s/%s/%s/%s", address->endpoint, address->kind,
                                 address->repository, hub->commit, address->path);
    return PQ_OK;
}

static void close_hub(pq_remote *remote)
{
    hub_store *hub = (hub_store *)remote;
    pq_hub_address_free(&hub->address);
    pq_hub_tree_free(hub->tree);
    pq_cache_free(hub->resolved);
    free(hub->origin);
    free(hub->commit);
}

const pq_service pq_hub_service = {
    .size = sizeof(hub_store),
    .versioning = PQ_VERSIONS_IMMUTABLE,
    .open = open_hub,
    .close = close_hub,
    .target = target,
    .stat = stat_path,
    .list = list,
};
