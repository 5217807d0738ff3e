#include "store/azure/shared_key.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "base/ascii.h"
#include "store/azure/host.h"
#include "store/http/url.h"
#include "store/lexer.h"

enum { LONGEST_KEY = 1024 };

pq_status pq_azure_key_decode(const char *key, pq_buffer *out, pq_error *err)
{
    size_t length = strlen(key);
    if (!length || length % 4 || length > LONGEST_KEY || !pq_lex_base64(pq_bytes_of(key), out))
        return pq_fail(err, PQ_INVALID,
                       "the account key is not base64: copy all 88 characters, with no quotes");
    return PQ_OK;
}

pq_bytes pq_azure_header(const char *lines, const char *wanted)
{
    for (pq_bytes rest = pq_bytes_of(lines), line, name, value; pq_lex_line(&rest, &line);)
        if (pq_lex_split(line, ':', &name, &value) && pq_bytes_is_any_case(name, wanted))
            return value;
    return pq_bytes_of("");
}

static void add_standard_headers(pq_buffer *text, const char *lines)
{
    static const char *const names[] = {"Content-Encoding",
                                        "Content-Language",
                                        "Content-Length",
                                        "Content-MD5",
                                        "Content-Type",
                                        "Date",
                                        "If-Modified-Since",
                                        "If-Match",
                                        "If-None-Match",
                                        "If-Unmodified-Since",
                                        "Range"};
    for (size_t i = 0; i < PQ_COUNT(names); i++) {
        pq_bytes value = pq_azure_header(lines, names[i]);
        pq_buffer_printf(text, "%.*s\n", PQ_BYTES_ARG(value));
    }
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The service's order is not that of bytes, but it agrees for the headers that a read can have. */
static void add_azure_headers(pq_buffer *text, const char *lines)
{
    PQ_AUTO_FREE char **names = pq_alloc(strlen(lines) + 1, sizeof(char *));
    size_t count = 0;
    for (pq_bytes rest = pq_bytes_of(lines), line, name, value; pq_lex_line(&rest, &line);)
        if (pq_lex_starts((const char *)line.data, "x-ms-") &&
            pq_lex_split(line, ':', &name, &value))
            names[count++] = pq_azure_lower_case(name);
    qsort(names, count, sizeof(char *), by_text);
    for (size_t i = 0; i < count; i++) {
        pq_bytes value = pq_azure_header(lines, names[i]);
        pq_buffer_printf(text, "%s:%.*s\n", names[i], PQ_BYTES_ARG(value));
        free(names[i]);
    }
}

/* The path is signed as it is sent, and the query's values decoded. */
static void add_resource(pq_buffer *text, const char *account, const char *url)
{
    const char *path = pq_url_after_host(url), *end = strchrnul(path, '?');
    pq_buffer_printf(text, "/%s%.*s", account, (int)(end - path), path);
    while (*end) {
        const char *field = end + 1;
        end = strchrnul(field, '&');
        pq_bytes name, value;
        if (!pq_lex_split((pq_bytes){(const uint8_t *)field, (size_t)(end - field)}, '=', &name,
                          &value))
            continue;
        pq_buffer_printf(text, "\n%.*s:", PQ_BYTES_ARG(name));
        pq_bytes_percent_decode(value, text);
    }
}

pq_status pq_azure_sign(const pq_credential *keys, const char *url, const char *headers,
                        pq_buffer *out, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer key = {0}, text = {0};
    PQ_TRY(pq_azure_key_decode(keys->secret, &key, err));
    pq_buffer_add_text(&text, "GET\n");
    add_standard_headers(&text, headers);
    add_azure_headers(&text, headers);
    add_resource(&text, keys->id, url);

    uint8_t digest[SHA256_DIGEST_LENGTH] = {0}, signature[2 * SHA256_DIGEST_LENGTH];
    HMAC(EVP_sha256(), key.data, (int)key.size, text.data, text.size, digest, NULL);
    EVP_EncodeBlock(signature, digest, sizeof digest);
    pq_buffer_printf(out, "Authorization: SharedKey %s:%s\n", keys->id, (const char *)signature);
    return PQ_OK;
}
