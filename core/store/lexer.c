#include "store/lexer.h"

#include <ctype.h>
#include <openssl/evp.h>
#include <strings.h>

#include "base/ascii.h"

char *pq_lex_copy(pq_bytes text)
{
    char *copy = pq_alloc(text.size + 1, 1);
    return text.size ? memcpy(copy, text.data, text.size) : copy;
}

char *pq_lex_trimmed(pq_bytes text)
{
    text = pq_bytes_trim(text);
    return text.size ? pq_lex_copy(text) : NULL;
}

bool pq_lex_starts(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

bool pq_lex_line(pq_bytes *text, pq_bytes *line)
{
    if (!text->size)
        return false;
    size_t length = 0;
    while (length < text->size && text->data[length] != '\n' && text->data[length] != '\r')
        length++;
    pq_take(text, length, line);
    pq_bytes end;
    pq_take(text, text->size > 1 && memcmp(text->data, "\r\n", 2) == 0 ? 2 : 1, &end);
    return true;
}

bool pq_lex_split(pq_bytes text, char separator, pq_bytes *before, pq_bytes *after)
{
    const uint8_t *at = text.size ? memchr(text.data, separator, text.size) : NULL;
    if (!at)
        return false;
    size_t length = (size_t)(at - text.data);
    *before = pq_bytes_trim((pq_bytes){text.data, length});
    *after = pq_bytes_trim((pq_bytes){at + 1, text.size - length - 1});
    return true;
}

bool pq_lex_base64(pq_bytes text, pq_buffer *out)
{
    for (int padding = 0; padding < 2 && text.size && text.data[text.size - 1] == '='; padding++)
        text.size--;
    for (size_t i = 0; i < text.size; i++)
        if (!isalnum(text.data[i]) && text.data[i] != '+' && text.data[i] != '/')
            return false;
    if (text.size % 4 == 1 || text.size > INT32_MAX / 2)
        return false;
    PQ_AUTO_FREE char *padded =
        pq_format("%.*s%.*s", PQ_BYTES_ARG(text), (int)(-text.size % 4), "==");
    EVP_DecodeBlock(pq_buffer_room(out, text.size + 3), (const uint8_t *)padded,
                    (int)strlen(padded));
    out->size += text.size * 3 / 4;
    return true;
}

bool pq_lex_number(const char **text, uint64_t *out)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    *out = strtoull(*text, &end, 10);
    *text = end;
    return *out <= INT64_MAX;
}

time_t pq_lex_time(const char *text)
{
    static const char *const formats[] = {
        "%a, %d %b %Y %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%d %H:%M",        "%d-%b-%Y %H:%M",
    };
    for (size_t i = 0; text && i < PQ_COUNT(formats); i++) {
        struct tm parts = {0}, zone = {0};
        const char *rest = strptime(text, formats[i], &parts);
        if (!rest)
            continue;
        rest += strspn(rest, ".0123456789");
        bool has_offset = (*rest == '+' || *rest == '-') && strptime(rest, "%z", &zone);
        return timegm(&parts) - (has_offset ? zone.tm_gmtoff : 0);
    }
    return 0;
}
