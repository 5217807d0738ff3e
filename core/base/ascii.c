#include "base/ascii.h"

#include <ctype.h>
#include <strings.h>

bool pq_bytes_is_any_case(pq_bytes text, const char *word)
{
    return text.size == strlen(word) &&
           (!text.size || strncasecmp((const char *)text.data, word, text.size) == 0);
}

static bool is_space(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

pq_bytes pq_bytes_trim(pq_bytes text)
{
    while (text.size && is_space(text.data[text.size - 1]))
        text.size--;
    while (text.size && is_space(text.data[0]))
        text = (pq_bytes){text.data + 1, text.size - 1};
    return text;
}

void pq_bytes_percent_decode(pq_bytes text, pq_buffer *out)
{
    pq_buffer_room(out, text.size);
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t *at = text.data + i;
        if (*at == '%' && text.size - i > 2 && isxdigit(at[1]) && isxdigit(at[2])) {
            const char digits[] = {(char)at[1], (char)at[2], '\0'};
            pq_buffer_add_byte(out, (uint8_t)strtoul(digits, NULL, 16));
            i += 2;
        } else {
            pq_buffer_add_byte(out, *at);
        }
    }
}
