#include "store/http/url.h"

#include <ctype.h>
#include <curl/curl.h>
#include <strings.h>

#include "base/ascii.h"
#include "store/lexer.h"

void pq_url_encode(pq_buffer *out, const char *text, const char *keep)
{
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        if ((*at < 0x80 && isalnum(*at)) || strchr("-._~", *at) || strchr(keep, *at))
            pq_buffer_add_byte(out, *at);
        else
            pq_buffer_printf(out, "%%%02X", *at);
    }
}

void pq_url_add_field(pq_buffer *fields, const char *name, const char *value)
{
    if (!value)
        return;
    pq_buffer_printf(fields, "%s%s=", fields->size ? "&" : "", name);
    pq_url_encode(fields, value, "");
}

void pq_url_encode_typed(pq_buffer *out, const char *text)
{
    const char *query = strchrnul(text, '?');
    for (const char *at = text; *at; at++) {
        bool stray = *at == '%' && at < query &&
                     !(isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]));
        pq_url_encode(out, (char[]){*at, '\0'}, stray ? "" : "!$%&'()*+,/:;=?@[]^`{|}");
    }
}

/* The scheme and port may differ, since a server behind a proxy knows only its own. */
char *pq_url_follow(const char *page, const char *link)
{
    PQ_AUTO_FREE char *bare = pq_format("%.*s", (int)strcspn(link, "?#"), link);
    /* libcurl takes mailto:a for a name, and 10:00 for a scheme. */
    const char *after_scheme = bare + strspn(bare, PQ_SCHEME_LETTERS);
    bool has_scheme = isalpha((unsigned char)*bare) && *after_scheme == ':';
    if (has_scheme && after_scheme[1] != '/')
        return NULL;
    PQ_AUTO_BUFFER pq_buffer encoded = {0};
    pq_buffer_add_text(&encoded, has_scheme || *bare == '/' ? "" : "./");
    pq_url_encode_typed(&encoded, bare);

    CURLU *url = curl_url();
    char *from = NULL, *to = NULL, *path = NULL, *found = NULL;
    if (url && curl_url_set(url, CURLUPART_URL, "http://localhost/", 0) == CURLUE_OK &&
        curl_url_set(url, CURLUPART_URL, page, 0) == CURLUE_OK &&
        curl_url_get(url, CURLUPART_HOST, &from, 0) == CURLUE_OK &&
        curl_url_set(url, CURLUPART_URL, pq_buffer_text(&encoded), 0) == CURLUE_OK &&
        curl_url_get(url, CURLUPART_HOST, &to, 0) == CURLUE_OK && strcasecmp(from, to) == 0 &&
        curl_url_get(url, CURLUPART_PATH, &path, 0) == CURLUE_OK)
        found = pq_strdup(path);
    curl_free(from);
    curl_free(to);
    curl_free(path);
    curl_url_cleanup(url);
    return found;
}

static void decode_name(pq_buffer *out, const char *url)
{
    const char *path = pq_url_after_host(url);
    size_t end = strcspn(path, "?#");
    end -= end && path[end - 1] == '/';
    size_t start = end;
    while (start && path[start - 1] != '/')
        start--;
    pq_bytes_percent_decode((pq_bytes){(const uint8_t *)path + start, end - start}, out);
}

/* Servers spell a name in their own way, so the names are compared decoded. */
bool pq_url_same_name(const char *a, const char *b)
{
    PQ_AUTO_BUFFER pq_buffer first = {0}, second = {0};
    decode_name(&first, a);
    decode_name(&second, b);
    return pq_bytes_equal(pq_buffer_bytes(&first), pq_buffer_bytes(&second));
}

/* libcurl's own parser decides, since it is libcurl that will connect. */
char *pq_url_origin(const char *url)
{
    bool secure = pq_lex_starts(url, "https://");
    if (!secure && !pq_lex_starts(url, "http://"))
        return NULL;
    CURLU *parsed = curl_url();
    char *host = NULL, *port = NULL, *origin = NULL;
    if (parsed && url[strlen(secure ? "https://" : "http://")] != '/' &&
        curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK &&
        curl_url_get(parsed, CURLUPART_HOST, &host, 0) == CURLUE_OK) {
        curl_url_get(parsed, CURLUPART_PORT, &port, CURLU_NO_DEFAULT_PORT);
        origin = pq_format("%s://%s%s%s", secure ? "https" : "http", host, port ? ":" : "",
                           port ? port : "");
        for (char *at = origin; *at; at++)
            *at = (char)tolower((unsigned char)*at);
    }
    curl_free(host);
    curl_free(port);
    curl_url_cleanup(parsed);
    return origin;
}

const char *pq_url_after_host(const char *url)
{
    const char *host = strstr(url, "://") + strlen("://");
    return host + strcspn(host, "/?#");
}

pq_status pq_url_endpoint(const char *typed, char **out, pq_error *err)
{
    PQ_AUTO_FREE char *url = pq_lex_copy(pq_bytes_trim(pq_bytes_of(typed)));
    PQ_AUTO_FREE char *origin = pq_url_origin(url);
    if (!origin || strpbrk(url, "?#@ "))
        return pq_fail(err, PQ_INVALID,
                       "the endpoint must be http://HOST[:PORT] or https://HOST[:PORT], with at "
                       "most a path after it");
    const char *path = pq_url_after_host(url);
    size_t length = strlen(path);
    while (length && path[length - 1] == '/')
        length--;
    *out = pq_format("%s%.*s", origin, (int)length, path);
    return PQ_OK;
}
