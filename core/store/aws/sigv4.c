#include "store/aws/sigv4.h"

#include <ctype.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "store/aws/endpoint.h"
#include "store/http/url.h"
#include "store/lexer.h"

typedef struct {
    uint8_t bytes[SHA256_DIGEST_LENGTH];
} digest;

static digest hmac(const void *key, size_t key_size, const char *text)
{
    digest out = {0};
    HMAC(EVP_sha256(), key, (int)key_size, (const uint8_t *)text, strlen(text), out.bytes, NULL);
    return out;
}

static digest hash(const char *text)
{
    digest out;
    SHA256((const uint8_t *)text, strlen(text), out.bytes);
    return out;
}

static void add_hex(pq_buffer *out, digest value)
{
    for (size_t i = 0; i < sizeof value.bytes; i++) {
        pq_buffer_add_byte(out, (uint8_t) "0123456789abcdef"[value.bytes[i] >> 4]);
        pq_buffer_add_byte(out, (uint8_t) "0123456789abcdef"[value.bytes[i] & 15]);
    }
}

/* "name:value", with the name in lower case and runs of spaces made one. */
static char *canonical_header(pq_bytes name, pq_bytes value)
{
    PQ_AUTO_BUFFER pq_buffer out = {0};
    for (size_t i = 0; i < name.size; i++)
        pq_buffer_add_byte(&out, (uint8_t)tolower(name.data[i]));
    pq_buffer_add_byte(&out, ':');
    for (size_t i = 0; i < value.size; i++)
        if (value.data[i] != ' ' || out.data[out.size - 1] != ' ')
            pq_buffer_add_byte(&out, value.data[i]);
    return pq_strdup(pq_buffer_text(&out));
}

static int by_name(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    return pq_bytes_compare((pq_bytes){(const uint8_t *)a, strcspn(a, ":")},
                            (pq_bytes){(const uint8_t *)b, strcspn(b, ":")});
}

static void add_signed_headers(const char *lines, pq_buffer *request, pq_buffer *names)
{
    PQ_AUTO_FREE char **sorted = pq_alloc(strlen(lines), sizeof(char *));
    size_t count = 0;
    for (pq_bytes rest = pq_bytes_of(lines), line, name, value; pq_lex_line(&rest, &line);) {
        const char *start = (const char *)line.data;
        bool is_host = count == 0;
        bool is_signed =
            is_host || pq_lex_starts(start, "x-amz-") || pq_lex_starts(start, "content-type:");
        if (is_signed && pq_lex_split(line, ':', &name, &value))
            sorted[count++] = canonical_header(name, value);
    }
    qsort(sorted, count, sizeof(char *), by_name);
    for (size_t i = 0; i < count; i++) {
        pq_buffer_printf(request, "%s\n", sorted[i]);
        pq_buffer_printf(names, "%s%.*s", i ? ";" : "", (int)strcspn(sorted[i], ":"), sorted[i]);
        free(sorted[i]);
    }
}

static digest hash_request(const pq_sigv4_request *request, const char *ours, const char *body_hash,
                           pq_buffer *names)
{
    const char *url = request->url;
    const char *host = strstr(url, "://") + strlen("://"), *path = pq_url_after_host(url);
    size_t path_length = strcspn(path, "?");
    PQ_AUTO_FREE char *lines = pq_format("host:%.*s\n%s%s", (int)(path - host), host, ours,
                                         request->headers ? request->headers : "");
    PQ_AUTO_BUFFER pq_buffer text = {0};
    pq_buffer_printf(&text, "%s\n%.*s\n%s\n", request->method, (int)path_length, path,
                     path + path_length + (path[path_length] == '?'));
    add_signed_headers(lines, &text, names);
    pq_buffer_printf(&text, "\n%s\n%s", pq_buffer_text(names), body_hash);
    return hash(pq_buffer_text(&text));
}

void pq_sigv4_sign(const pq_credential *keys, const pq_sigv4_request *request, time_t now,
                   pq_buffer *headers)
{
    struct tm parts;
    char stamp[32], day[16];
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &parts));
    strftime(day, sizeof day, "%Y%m%d", &parts);
    PQ_AUTO_BUFFER pq_buffer body_hash = {0}, ours = {0}, names = {0}, text = {0};
    add_hex(&body_hash, hash(request->body ? request->body : ""));
    pq_buffer_printf(&ours, "x-amz-content-sha256: %s\nx-amz-date: %s\n",
                     pq_buffer_text(&body_hash), stamp);
    if (keys->token)
        pq_buffer_printf(&ours, "%s: %s\n",
                         request->token_header ? request->token_header : "x-amz-security-token",
                         keys->token);

    const char *region = pq_aws_signing_region(request->region);
    PQ_AUTO_FREE char *scope = pq_format("%s/%s/%s/aws4_request", day, region, request->service);
    pq_buffer_printf(&text, "AWS4-HMAC-SHA256\n%s\n%s\n", stamp, scope);
    add_hex(&text,
            hash_request(request, pq_buffer_text(&ours), pq_buffer_text(&body_hash), &names));

    PQ_AUTO_FREE char *secret = pq_format("AWS4%s", keys->secret);
    digest signature = hmac(secret, strlen(secret), day);
    const char *const steps[] = {region, request->service, "aws4_request", pq_buffer_text(&text)};
    for (size_t i = 0; i < PQ_COUNT(steps); i++)
        signature = hmac(signature.bytes, sizeof signature.bytes, steps[i]);

    pq_buffer_printf(headers,
                     "%sAuthorization: AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, "
                     "Signature=",
                     pq_buffer_text(&ours), keys->id, scope, pq_buffer_text(&names));
    add_hex(headers, signature);
    pq_buffer_add_byte(headers, '\n');
}
