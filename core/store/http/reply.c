#include "store/http/reply.h"

#include <strings.h>
#include <xxhash.h>

#include "store/lexer.h"

enum { LONGEST_WAIT_SECONDS = 86400 };

void pq_reply_free(pq_reply *reply)
{
    pq_buffer_free(&reply->headers);
    pq_buffer_free(&reply->body);
    free(reply->url);
    free(reply->redirect);
    *reply = (pq_reply){0};
}

void pq_reply_add_line(pq_reply *reply, pq_bytes line)
{
    pq_bytes name, value;
    if (!line.size || memchr(line.data, '\0', line.size))
        return;
    if (line.size > 5 && !memcmp(line.data, "HTTP/", 5) && pq_lex_split(line, ' ', &name, &value)) {
        PQ_AUTO_FREE char *code = pq_lex_copy(value);
        reply->status = strtol(code, NULL, 10);
        reply->headers.size = 0;
    } else if (pq_lex_split(line, ':', &name, &value)) {
        pq_buffer_printf(&reply->headers, "%.*s%c%.*s%c", PQ_BYTES_ARG(name), '\0',
                         PQ_BYTES_ARG(value), '\0');
    }
}

bool pq_reply_succeeded(const pq_reply *reply)
{
    return reply->status == 200 || reply->status == 206;
}

const char *pq_reply_header(const pq_reply *reply, const char *name)
{
    for (size_t at = 0; at < reply->headers.size;) {
        const char *found = (const char *)reply->headers.data + at;
        const char *value = found + strlen(found) + 1;
        if (strcasecmp(found, name) == 0)
            return value;
        at += (size_t)(value - found) + strlen(value) + 1;
    }
    return NULL;
}

bool pq_reply_number(const pq_reply *reply, const char *name, uint64_t *out)
{
    return pq_lex_is_number(pq_reply_header(reply, name), out);
}

bool pq_reply_range(const pq_reply *reply, pq_content_range *out)
{
    const char *text = pq_reply_header(reply, "Content-Range");
    if (!text || !pq_lex_starts(text, "bytes"))
        return false;
    text += strlen("bytes");
    text += strspn(text, " =");
    uint64_t last;
    if (!pq_lex_number(&text, &out->offset) || *text++ != '-' || !pq_lex_number(&text, &last) ||
        *text++ != '/' || !pq_lex_number(&text, &out->total) || *text)
        return false;
    out->size = last + 1 - out->offset;
    return out->offset <= last && last < out->total;
}

/* Listings differ on whether a tag has its quotes. */
uint64_t pq_etag_hash(const char *etag)
{
    etag += *etag == '"';
    size_t length = strlen(etag);
    length -= length && etag[length - 1] == '"';
    return length ? XXH3_64bits(etag, length) : 0;
}

bool pq_reply_has_strong_tag(const pq_reply *reply)
{
    const char *etag = pq_reply_header(reply, "ETag");
    return etag && pq_etag_hash(etag) && !pq_lex_starts(etag, "W/");
}

/* nginx's tag is only the time and the size, in hexadecimal. */
bool pq_reply_is_just_modified(const pq_reply *reply)
{
    time_t modified = pq_lex_time(pq_reply_header(reply, "Last-Modified"));
    if (!modified || modified != pq_lex_time(pq_reply_header(reply, "Date")))
        return false;
    return !pq_reply_has_strong_tag(reply) ||
           strtoll(pq_reply_header(reply, "ETag") + 1, NULL, 16) == modified;
}

/* A strong tag stands alone, because mirrors that agree on it often disagree on the time. */
uint64_t pq_reply_validator_hash(const pq_reply *reply)
{
    const char *etag = pq_reply_header(reply, "ETag");
    const char *modified = pq_reply_header(reply, "Last-Modified");
    uint64_t validator_hash = etag ? pq_etag_hash(etag) : 0;
    return pq_reply_has_strong_tag(reply) || !modified
               ? validator_hash
               : XXH3_64bits_withSeed(modified, strlen(modified), validator_hash);
}

uint64_t pq_reply_rate_limit_ms(const pq_reply *reply)
{
    const char *limit = pq_reply_header(reply, "RateLimit");
    const char *reset = limit && strstr(limit, ";r=0") ? strstr(limit, ";t=") : NULL;
    if (!reset)
        return 0;
    reset += strlen(";t=");
    uint64_t seconds;
    return pq_lex_number(&reset, &seconds) ? PQ_MIN(seconds, LONGEST_WAIT_SECONDS) * 1000 : 0;
}

uint64_t pq_reply_retry_after_ms(const pq_reply *reply)
{
    uint64_t seconds;
    if (!pq_reply_number(reply, "Retry-After", &seconds)) {
        time_t until = pq_lex_time(pq_reply_header(reply, "Retry-After")), now = time(NULL);
        seconds = until > now ? (uint64_t)(until - now) : 0;
    }
    return PQ_MIN(seconds, LONGEST_WAIT_SECONDS) * 1000;
}

char *pq_reply_next_page(const pq_reply *reply)
{
    for (const char *link = pq_reply_header(reply, "Link"); link && (link = strchr(link, '<'));) {
        size_t length = strcspn(++link, ">");
        PQ_AUTO_FREE char *rest =
            pq_format("%.*s", (int)strcspn(link + length, "<"), link + length);
        if (strstr(rest, "rel=\"next\"") || strstr(rest, "rel=next"))
            return pq_format("%.*s", (int)length, link);
        link += length;
    }
    return NULL;
}

bool pq_reply_is_html(const pq_reply *reply)
{
    const char *type = pq_reply_header(reply, "Content-Type");
    return type && pq_lex_starts(type, "text/html");
}
