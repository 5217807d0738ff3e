#include "store/aws/sigv4.h"

#include <ctype.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "store/http/url.h"
#include "store/lexer.h"

#define EMPTY_SHA256 "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

typedef struct {
    uint8_t bytes[SHA256_DIGEST_LENGTH];
} digest;

static digest hmac(const void *key, size_t key_size, const char *text)
{
    digest out = {0};
    HMAC(EVP_sha256(), key, (int)key_size, (const uint8_t *)text, strlen(text), out.bytes, NULL);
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
        bool is_signed = count == 0 || pq_lex_starts(start, "x-amz-"); /* the first is the host */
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

static digest hash_request(const char *url, const char *ours, const char *others, pq_buffer *names)
{
    const char *host = strstr(url, "://") + strlen("://"), *path = pq_url_after_host(url);
    size_t path_length = strcspn(path, "?");
    PQ_AUTO_FREE char *lines = pq_format("host:%.*s\n%s%s", (int)(path - host), host, ours, others);
    PQ_AUTO_BUFFER pq_buffer request = {0};
    pq_buffer_printf(&request, "GET\n%.*s\n%s\n", (int)path_length, path,
                     path + path_length + (path[path_length] == '?'));
    add_signed_headers(lines, &request, names);
    pq_buffer_printf(&request, "\n%s\n" EMPTY_SHA256, pq_buffer_text(names));
    digest hash;
    SHA256(request.data, request.size, hash.bytes);
    return hash;
}

void pq_sigv4_sign(const pq_credential *keys, const char *region, time_t now, const char *url,
                   const char *others, pq_buffer *headers)
{
    struct tm parts;
    char stamp[32], day[16];
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &parts));
    strftime(day, sizeof day, "%Y%m%d", &parts);
    PQ_AUTO_BUFFER pq_buffer ours = {0}, names = {0}, text = {0};
    pq_buffer_printf(&ours, "x-amz-content-sha256: " EMPTY_SHA256 "\nx-amz-date: %s\n", stamp);
    if (keys->token)
        pq_buffer_printf(&ours, "x-amz-security-token: %s\n", keys->token);

    PQ_AUTO_FREE char *scope = pq_format("%s/%s/s3/aws4_request", day, region);
    pq_buffer_printf(&text, "AWS4-HMAC-SHA256\n%s\n%s\n", stamp, scope);
    add_hex(&text, hash_request(url, pq_buffer_text(&ours), others, &names));

    PQ_AUTO_FREE char *secret = pq_format("AWS4%s", keys->secret);
    digest signature = hmac(secret, strlen(secret), day);
    const char *const steps[] = {region, "s3", "aws4_request", pq_buffer_text(&text)};
    for (size_t i = 0; i < PQ_COUNT(steps); i++)
        signature = hmac(signature.bytes, sizeof signature.bytes, steps[i]);

    pq_buffer_printf(headers,
                     "%sAuthorization: AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, "
                     "Signature=",
                     pq_buffer_text(&ours), keys->id, scope, pq_buffer_text(&names));
    add_hex(headers, signature);
    pq_buffer_add_byte(headers, '\n');
}
