#include "store/catalog/rest.h"

#include <strings.h>

#include "base/ascii.h"
#include "store/http/url.h"
#include "store/lexer.h"

#define LARGEST_REPLY_BYTES (64 * PQ_MIB)
#define DELEGATION "X-Iceberg-Access-Delegation:"

enum { TOKEN_EXPIRED = 419 }; /* the specification's own status */

static const char *setting(const pq_rest_config *config, const char *name, const char *otherwise)
{
    const char *value = pq_json_member_text(config->overrides, name);
    if (!value)
        value = pq_json_member_text(config->defaults, name);
    return value ? value : otherwise;
}

static pq_status refuse_sigv4(pq_error *err)
{
    return pq_fail(err, PQ_UNSUPPORTED,
                   "the catalog takes requests signed with AWS SigV4, as Glue and S3 Tables do, "
                   "which is not supported; give a table's metadata file as SOURCE");
}

bool pq_rest_origin_needs_sigv4(const char *origin)
{
    return (pq_lex_starts(origin, "https://glue.") || pq_lex_starts(origin, "https://s3tables.")) &&
           strstr(origin, ".amazonaws.");
}

/* A `uri` on another origin is passed over, since the token may not go there. It is often only the
 * name that the server has behind a proxy. */
static char *choose_url(const pq_rest_config *config, const char *url)
{
    const char *uri = pq_json_member_text(config->overrides, "uri");
    PQ_AUTO_FREE char *moved = NULL;
    if (!uri || pq_url_endpoint(uri, &moved, &(pq_error){0}) != PQ_OK)
        return pq_strdup(url);
    PQ_AUTO_FREE char *from = pq_url_origin(url), *to = pq_url_origin(moved);
    return pq_strdup(to && strcmp(from, to) == 0 ? moved : url);
}

pq_status pq_rest_config_parse(pq_bytes json, const char *url, const char *prefix,
                               pq_rest_config *out, pq_error *err)
{
    json_auto_t *root = pq_json_load(json);
    *out = (pq_rest_config){.defaults = json_incref(json_object_get(root, "defaults")),
                            .overrides = json_incref(json_object_get(root, "overrides"))};
    if (!out->defaults && !out->overrides)
        return pq_fail(err, PQ_NOT_FOUND, "the answer is not JSON with defaults and overrides");
    if (strcasecmp(setting(out, "rest.sigv4-enabled", ""), "true") == 0 ||
        strcasecmp(setting(out, "rest.auth.type", ""), "sigv4") == 0)
        return refuse_sigv4(err);

    /* The prefix and the separator come escaped. */
    PQ_AUTO_FREE char *base = choose_url(out, url);
    PQ_AUTO_BUFFER pq_buffer routes = {0}, separator = {0};
    pq_buffer_printf(&routes, "%s/v1/", base);
    if (!prefix || pq_json_member_text(out->overrides, "prefix"))
        prefix = setting(out, "prefix", "");
    pq_url_encode(&routes, prefix + strspn(prefix, "/"), "/%:");
    routes.size -= routes.data[routes.size - 1] == '/';
    pq_bytes_percent_decode(pq_bytes_of(setting(out, "namespace-separator", "%1F")), &separator);
    out->routes = pq_strdup(pq_buffer_text(&routes));
    out->separator = pq_strdup(pq_buffer_text(&separator));
    return *out->separator ? PQ_OK : pq_fail(err, PQ_IO, "its namespace-separator is a NUL");
}

void pq_rest_config_free(pq_rest_config *config)
{
    json_decref(config->defaults);
    json_decref(config->overrides);
    free(config->routes);
    free(config->separator);
    *config = (pq_rest_config){0};
}

static pq_status get(pq_rest *rest, pq_http_request request, const pq_cancel *cancel,
                     pq_reply *reply, pq_error *err)
{
    request.most_bytes = LARGEST_REPLY_BYTES;
    PQ_TRY(pq_http_get(rest->http, &request, cancel, reply, err));
    if (reply->status == 200)
        return reply->cut ? pq_fail(err, PQ_LIMIT, "the answer is over the limit of 64 MiB")
                          : PQ_OK;
    pq_status status = pq_reply_fail(reply, err);
    if (pq_reply_has_error_code(reply, (const char *const[]){PQ_NO_TABLE_BUCKET, NULL}))
        return pq_fail(err, PQ_REFUSED, "%s; name one with -o catalog_prefix", err->message);
    if (reply->status != 401 && reply->status != 403 && reply->status != TOKEN_EXPIRED)
        return status;
    PQ_AUTO_FREE char *advice = pq_http_advice(rest->http);
    status = reply->status == 403 ? PQ_DENIED : PQ_REFUSED;
    return pq_fail(err, status, "%s%s%s", err->message, advice ? "; " : "", advice ? advice : "");
}

pq_status pq_rest_get(pq_rest *rest, const char *route, const pq_cancel *cancel, pq_reply *reply,
                      pq_error *err)
{
    PQ_AUTO_FREE char *url = pq_format("%s/%s", rest->config.routes, route);
    return get(rest, (pq_http_request){.target = url}, cancel, reply, err);
}

pq_status pq_rest_load_table(pq_rest *rest, const char *route, const pq_cancel *cancel,
                             pq_reply *reply, pq_error *err)
{
    PQ_AUTO_FREE char *url = pq_format("%s/%s", rest->config.routes, route);
    bool user_chose = strcasestr(pq_http_headers(rest->http), DELEGATION);
    pq_http_request request = {.target = url,
                               .headers = user_chose ? NULL : DELEGATION " vended-credentials\n"};
    return get(rest, request, cancel, reply, err);
}

pq_status pq_rest_probe(pq_rest *rest, const char *route, const pq_cancel *cancel, pq_error *err)
{
    PQ_AUTO_FREE char *url = pq_format("%s/%s", rest->config.routes, route);
    PQ_AUTO_REPLY pq_reply reply = {0};
    PQ_TRY(get(rest, (pq_http_request){.target = url, .once = true}, cancel, &reply, err));
    return pq_reply_is_html(&reply) ? pq_fail(err, PQ_IO, "the catalog answers with a web page")
                                    : PQ_OK;
}

/* PQ_NOT_FOUND if there is no catalog at `rest->url`. */
static pq_status configure(pq_rest *rest, const pq_store_options *options, const pq_cancel *cancel,
                           pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer query = {0};
    pq_url_add_field(&query, "warehouse", options->warehouse);
    PQ_AUTO_FREE char *url =
        pq_format("%s/v1/config%s%s", rest->url, query.size ? "?" : "", pq_buffer_text(&query));
    PQ_AUTO_REPLY pq_reply reply = {0};
    pq_status status = get(rest, (pq_http_request){.target = url}, cancel, &reply, err);
    if (status == PQ_OK) {
        pq_rest_config_free(&rest->config);
        return pq_rest_config_parse(pq_buffer_bytes(&reply.body), rest->url,
                                    options->catalog_prefix, &rest->config, err);
    }
    if (rest->login.lacks_token_route)
        return err->status = PQ_NOT_FOUND;
    bool blames_warehouse = reply.status == 404 && strcasestr(err->message, "warehouse");
    if (reply.status == 400 || blames_warehouse)
        return pq_fail(err, PQ_IO, "%s; check -o warehouse", err->message);
    return status;
}

/* The longest front comes first, since a host may have one catalog at /a and another at /a/b. */
static pq_status search(pq_rest *rest, const char *path, const pq_store_options *options,
                        const pq_cancel *cancel, const char **rest_of_path, pq_error *err)
{
    for (size_t length = strcspn(path, "?#");;) {
        while (length && path[length - 1] == '/')
            length--;
        PQ_AUTO_FREE char *front = pq_format("%.*s", (int)length, path);
        PQ_AUTO_BUFFER pq_buffer url = {0};
        pq_buffer_add_text(&url, rest->origin);
        pq_url_encode_typed(&url, front);
        free(rest->url);
        rest->login.catalog_url = rest->url = pq_strdup(pq_buffer_text(&url));
        *rest_of_path = path + length;
        pq_status status = configure(rest, options, cancel, err);
        if (status != PQ_NOT_FOUND)
            return status;
        if (!length)
            return pq_fail_at(err, "no catalog was found at this URL or above it");
        while (length && path[length - 1] != '/')
            length--;
    }
}

static bool says_expired(const pq_reply *reply)
{
    return reply->status == TOKEN_EXPIRED;
}

/* A question mark may also be in a table's name, or in a filter that follows it. */
static bool has_query(const char *path)
{
    const char *mark = strchrnul(path, '?');
    return mark[strcspn(mark, "/=")] == '=';
}

pq_status pq_rest_open(pq_runtime *runtime, const char *url, const pq_store_options *options,
                       const pq_cancel *cancel, pq_rest *out, const char **rest_of_url,
                       pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer escaped = {0}; /* a name in the path may have spaces */
    pq_url_encode_typed(&escaped, url);
    out->origin = pq_url_origin(pq_buffer_text(&escaped));
    const char *path = out->origin ? pq_url_after_host(url) : NULL;
    if (!path || memchr(url, '@', (size_t)(path - url)) || has_query(path))
        return pq_fail(err, PQ_INVALID,
                       "a catalog is iceberg+http[s]://HOST[/PATH], with no password or query; "
                       "name its warehouse with -o warehouse");
    if (pq_rest_origin_needs_sigv4(out->origin))
        return refuse_sigv4(err);
    PQ_TRY(pq_login_read(&out->login, err));
    pq_http_service service = {.credentials = pq_login_loader(&out->login),
                               .refuses_credential = says_expired,
                               .origin = out->origin};
    PQ_TRY(pq_http_new(runtime, options, &service, &out->http, err));
    out->login.http = out->http;
    return search(out, path, options, cancel, rest_of_url, err);
}

void pq_rest_close(pq_rest *rest)
{
    pq_http_free(rest->http);
    pq_login_free(&rest->login);
    pq_rest_config_free(&rest->config);
    free(rest->origin);
    free(rest->url);
}
