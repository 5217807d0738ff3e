#include "lake/address.h"

#include <ctype.h>

#include "base/ascii.h"
#include "store/bucket/url.h"
#include "store/cloud.h"
#include "store/lexer.h"
#include "store/path.h"

static char *tidy(const char *path, bool is_absolute)
{
    char *out = pq_alloc(strlen(path) + 1, 1);
    size_t size = 0, floor = 0; /* the bytes up to `floor` are "..", which cannot be undone */
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        pq_bytes name = {(const uint8_t *)path, length};
        bool is_up = pq_bytes_is(name, "..");
        if (is_up && (size > floor || is_absolute)) {
            const char *slash = memrchr(out, '/', size);
            size = slash ? (size_t)(slash - out) : 0;
        } else if (length && !pq_bytes_is(name, ".")) {
            if (size)
                out[size++] = '/';
            memcpy(out + size, path, length);
            size += length;
            floor = is_up ? size : floor;
        }
    }
    out[size] = '\0';
    return out;
}

/* A relative path may have a colon, as in at=12:00/, so a scheme needs a slash after it. Only file:
 * is also found in front of a relative path. */
static size_t scheme_length(const char *text)
{
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) ||
           (length && (isdigit((unsigned char)text[length]) || text[length] == '-')))
        length++;
    bool is_scheme =
        text[length] == ':' && (text[length + 1] == '/' || pq_lex_starts(text, "file:"));
    return is_scheme ? length : 0;
}

/* The length of a host's name and port, less a port that goes without saying. */
static int host_length(const char *scheme, const char *host, const char *end)
{
    const char *colon = memrchr(host, ':', (size_t)(end - host));
    bool is_usual = colon && strcmp(scheme, "hdfs") == 0 &&
                    pq_bytes_is((pq_bytes){(const uint8_t *)colon, (size_t)(end - colon)}, ":8020");
    return (int)((is_usual ? colon : end) - host);
}

pq_address pq_address_parse(pq_bytes text)
{
    PQ_AUTO_FREE char *copy = pq_lex_copy(text);
    size_t length = scheme_length(copy);
    if (!length)
        return (pq_address){pq_strdup(""), tidy(copy, *copy == '/'), *copy == '/'};

    if (pq_cloud_of_url(copy)) {
        PQ_AUTO_BUCKET_URL pq_bucket_url url = pq_bucket_url_parse(copy);
        return (pq_address){PQ_STEAL(url.name), tidy(url.path, true), true};
    }

    const char *host = copy + length + 1;
    bool has_host = pq_lex_starts(host, "//");
    host += has_host ? 2 : 0;
    const char *path = has_host ? strchrnul(host, '/') : host;
    copy[length] = '\0';
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (strcmp(copy, "file") != 0)
        return (pq_address){pq_format("%s://%.*s", copy, host_length(copy, host, path), host),
                            tidy(path, true), true};

    /* pyiceberg reads file://warehouse/t as a relative path. */
    path = pq_lex_starts(host, "localhost/") ? path : host;
    bool is_absolute = *path == '/';
    return (pq_address){pq_strdup(is_absolute ? PQ_LOCAL_SERVICE : ""), tidy(path, is_absolute),
                        is_absolute};
}

pq_address pq_address_join(const pq_address *folder, const char *relative_path)
{
    PQ_AUTO_FREE char *path = pq_path_join(folder->path, relative_path);
    return (pq_address){pq_strdup(folder->service), tidy(path, folder->is_absolute),
                        folder->is_absolute};
}

void pq_address_borrow_account(pq_address *address, const pq_address *neighbour)
{
    if (!pq_lex_starts(address->service, "az://") || !pq_lex_starts(neighbour->service, "abfss://"))
        return;
    PQ_AUTO_FREE char *bare = address->service;
    address->service =
        pq_format("abfss://%s%s", bare + strlen("az://"), strchr(neighbour->service, '@'));
}

void pq_address_free(pq_address *address)
{
    free(address->service);
    free(address->path);
}

/* Whether `vague` says no more than `exact` does: it is bare, has no host, as in hdfs:///x,
 * or leaves out an Azure container's account or that account's domain. */
static bool may_mean(const char *vague, const char *exact)
{
    if (pq_cloud_of_url(vague) == PQ_AZURE_CLOUD && pq_cloud_of_url(exact) == PQ_AZURE_CLOUD) {
        const char *part = strchr(vague, ':'), *whole = strchr(exact, ':');
        return pq_lex_starts(whole, part) && strchr("@.", whole[strlen(part)]);
    }
    size_t length = strlen(vague);
    return !length || (vague[length - 1] == '/' && strncmp(vague, exact, length) == 0);
}

const char *pq_address_below(const pq_address *address, const pq_address *folder)
{
    const char *a = address->service, *b = folder->service;
    if (address->is_absolute != folder->is_absolute ||
        (strcmp(a, b) != 0 && !may_mean(a, b) && !may_mean(b, a)))
        return NULL;
    if (*folder->path && !pq_path_within(address->path, folder->path))
        return NULL;
    const char *below = address->path + strlen(folder->path);
    below += *below == '/';
    return pq_path_within(below, "..") ? NULL : below;
}
