/* http:// and https://: a file, or the directory indexes that web servers make. */
#include <openssl/evp.h>

#include "base/ascii.h"
#include "store/filename.h"
#include "store/http/url.h"
#include "store/path.h"
#include "store/remote/remote.h"
#include "store/web/index.h"

typedef struct {
    pq_remote remote;
    char *origin;
    char *root;  /* encoded, from its first slash to before any last one */
    char *query; /* with its "?", or empty; kept byte for byte, since it may be signed */
    bool ends_in_slash;
    atomic_bool root_is_directory;
} web_store;

static char *url_of(const web_store *web, const char *root, const char *path, bool directory)
{
    PQ_AUTO_BUFFER pq_buffer url = {0};
    pq_buffer_printf(&url, "%s%s%s", web->origin, root, *path ? "/" : "");
    pq_url_encode(&url, path, "/");
    return pq_format("%s%s%s", pq_buffer_text(&url), directory ? "/" : "", web->query);
}

static char *target(const pq_remote *remote, const char *path)
{
    const web_store *web = (const web_store *)remote;
    return url_of(web, web->root, path, !*path && web->ends_in_slash);
}

static bool lists_data(const pq_listing *found)
{
    for (size_t i = 0; i < found->count; i++)
        if (found->entries[i].stat.is_directory || pq_filename_means_data(found->entries[i].name))
            return true;
    return false;
}

/* A login page has links too, and would pass for an index with little or nothing in it. */
static bool is_login(const char *asked, pq_reply *reply, const pq_listing *found)
{
    const char *page = pq_buffer_text(&reply->body);
    bool asks_password = strcasestr(page, "<input") && strcasestr(page, "password");
    if (pq_url_same_name(asked, reply->url))
        return asks_password ? !lists_data(found) : !found->count && strcasestr(page, "<form");
    bool gained_query = strchr(reply->url, '?') && !strchr(asked, '?');
    return !found->count || gained_query || strcasestr(page, "<form");
}

static pq_status list(pq_remote *remote, unsigned levels_above, const char *path,
                      const pq_cancel *cancel, pq_listing *into, pq_error *err)
{
    const web_store *web = (const web_store *)remote;
    PQ_AUTO_FREE char *root = pq_strdup(web->root);
    if (!pq_path_climb(root, levels_above))
        return pq_fail(err, PQ_NOT_FOUND, "it is above the top of the site");
    PQ_AUTO_FREE char *url = url_of(web, root, path, true);
    PQ_AUTO_REPLY pq_reply reply = {0};
    PQ_TRY(pq_http_get_document(remote->http, url, cancel, &reply, err));
    PQ_AUTO_FREE char *directory = pq_format("%.*s", (int)strcspn(reply.url, "?#"), reply.url);
    if (directory[strlen(directory) - 1] != '/')
        return pq_fail(err, PQ_REFUSED, "the server redirects to a page that is not its index");
    PQ_TRY(pq_web_index_parse(pq_buffer_bytes(&reply.body), directory, into, err));
    return is_login(url, &reply, into) ? pq_remote_fail_page(err) : PQ_OK;
}

static pq_status check_index(pq_remote *remote, const pq_cancel *cancel, pq_error *err)
{
    PQ_AUTO pq_listing *unused = pq_listing_new();
    return list(remote, 0, "", cancel, unused, err);
}

/* Learns what the root is. A directory with no index fails here, at the start. */
static pq_status stat_root(web_store *web, const pq_cancel *cancel, pq_stat *out, pq_error *err)
{
    pq_remote *remote = &web->remote;
    pq_status status = web->ends_in_slash ? PQ_OK : pq_remote_probe(remote, "", cancel, out, err);
    if (status == PQ_OK && !web->ends_in_slash && !out->is_directory)
        return PQ_OK;
    if (status == PQ_OK)
        status = check_index(remote, cancel, err);
    else if (status == PQ_NOT_FOUND && check_index(remote, cancel, &(pq_error){0}) == PQ_OK)
        status = PQ_OK; /* nginx does not add the slash to the name of an alias */
    *out = pq_remote_directory_stat(remote);
    web->root_is_directory = status == PQ_OK;
    return status;
}

static pq_status stat_path(pq_remote *remote, const char *path, const pq_cancel *cancel,
                           pq_stat *out, pq_error *err)
{
    web_store *web = (web_store *)remote;
    if (*path)
        return pq_remote_probe(remote, path, cancel, out, err);
    if (!web->root_is_directory)
        return stat_root(web, cancel, out, err);
    *out = pq_remote_directory_stat(remote);
    return PQ_OK;
}

static bool is_signed(const web_store *web)
{
    return strcasestr(web->query, "Signature=") || strstr(web->query, "&sig=") ||
           strstr(web->query, "?sig=");
}

static const char *advice(const pq_remote *remote)
{
    const web_store *web = (const web_store *)remote;
    if (is_signed(web))
        return "the URL's signature may have expired";
    bool sent_none = remote->http && !*pq_http_headers(remote->http);
    return sent_none ? "-o header_file can send credentials" : NULL;
}

/* From user:password@ in the URL; NULL if it has none. */
static char *basic_authorization(const char *url)
{
    const char *start = strstr(url, "://") + strlen("://");
    const char *at = memrchr(start, '@', (size_t)(pq_url_after_host(url) - start));
    if (!at)
        return NULL;
    pq_bytes typed = {(const uint8_t *)start, (size_t)(at - start)};
    PQ_AUTO_BUFFER pq_buffer pair = {0};
    pq_bytes_percent_decode(typed, &pair);
    if (!memchr(typed.data, ':', typed.size))
        pq_buffer_add_byte(&pair, ':');
    PQ_AUTO_FREE uint8_t *encoded = pq_alloc(2 * pair.size + 4, 1);
    EVP_EncodeBlock(encoded, pair.data, (int)pair.size);
    return pq_format("Basic %s", (const char *)encoded);
}

static pq_status open_web(pq_remote *remote, const char *source, const pq_store_options *options,
                          const pq_cancel *cancel, pq_error *err)
{
    (void)cancel;
    web_store *web = (web_store *)remote;
    remote->base.may_hide_names = true;
    PQ_AUTO_FREE char *typed = pq_format("%.*s", (int)strcspn(source, "#"), source);
    PQ_AUTO_BUFFER pq_buffer encoded = {0};
    const char *after_host = pq_url_after_host(typed);
    pq_buffer_add(&encoded, typed, (size_t)(after_host - typed));
    pq_url_encode_typed(&encoded, after_host);
    const char *url = pq_buffer_text(&encoded);
    web->origin = pq_url_origin(url);
    if (!web->origin) /* which is not quoted, since it may hold a password */
        return pq_fail(err, PQ_INVALID, "SOURCE is not a valid URL: check its host and port");

    const char *path = pq_url_after_host(url);
    size_t length = strcspn(path, "?");
    web->query = pq_strdup(path + length);
    web->ends_in_slash = length ? path[length - 1] == '/' : !*web->query;
    while (length && path[length - 1] == '/')
        length--;
    web->root = pq_format("%.*s", (int)length, path);
    remote->base.name = pq_format("%s%s", web->origin, web->root);
    /* A URL that is signed afresh is the same file, and finds its ranges in the cache. */
    remote->identity = pq_format("%s%s", remote->base.name, is_signed(web) ? "" : web->query);

    PQ_AUTO_FREE char *authorization = basic_authorization(url);
    pq_http_service service = {.origin = web->origin, .authorization = authorization};
    return pq_http_new(remote->base.runtime, options, &service, &remote->http, err);
}

static void close_web(pq_remote *remote)
{
    web_store *web = (web_store *)remote;
    free(web->origin);
    free(web->root);
    free(web->query);
}

const pq_service pq_web_service = {
    .size = sizeof(web_store),
    .versioning = PQ_VERSIONS_GUESSED,
    .open = open_web,
    .close = close_web,
    .target = target,
    .stat = stat_path,
    .list = list,
    .check_root = check_index,
    .advice = advice,
};
