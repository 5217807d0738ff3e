#include "text/json_order.h"

#include <ctype.h>

#include "text/json_scan.h"

enum { NEGATIVE = 1, ZERO, POSITIVE, STRING, OTHER };

/* Starts at the `e`, if there is one. An absurd exponent is held to what cannot overflow. */
static int64_t exponent_of(const uint8_t *at, const uint8_t *end)
{
    const int64_t most = INT64_MAX / 20;
    bool is_negative = end - at > 1 && at[1] == '-';
    int64_t exponent = 0;
    for (; at < end; at++)
        if (isdigit(*at))
            exponent = PQ_MIN(exponent * 10 + (*at - '0'), most);
    return is_negative ? -exponent : exponent;
}

/* The place of the first digit that is not 0, and then the digits from there to the last such. A
 * negative number has them all turned round. */
static void add_number(pq_bytes number, pq_buffer *out)
{
    const uint8_t *at = number.data, *end = at + number.size;
    size_t start = out->size;
    pq_buffer_extend(out, 1 + sizeof(uint64_t));
    size_t first_digit = out->size, end_digit = out->size;
    int64_t place = 0;
    for (bool in_fraction = false; at < end && tolower(*at) != 'e'; at++) {
        in_fraction |= *at == '.';
        if (!isdigit(*at))
            continue;
        bool is_leading = *at == '0' && out->size == first_digit;
        place += !in_fraction - is_leading;
        if (!is_leading)
            pq_buffer_add_byte(out, *at);
        if (*at != '0')
            end_digit = out->size;
    }
    out->size = end_digit;
    if (end_digit == first_digit) {
        out->size = start;
        pq_buffer_add_byte(out, ZERO);
        return;
    }
    pq_buffer_add_byte(out, 0); /* so that, turned round, -1 comes after -1.5 */
    uint64_t biased = __builtin_bswap64((uint64_t)(place + exponent_of(at, end)) ^ (1ULL << 63));
    memcpy(out->data + start + 1, &biased, sizeof biased);
    bool is_negative = number.data[0] == '-';
    out->data[start] = is_negative ? NEGATIVE : POSITIVE;
    for (size_t i = start + 1; is_negative && i < out->size; i++)
        out->data[i] ^= 0xFF;
}

void pq_json_order_key(pq_bytes value, pq_buffer *out)
{
    if (value.size && (value.data[0] == '-' || isdigit(value.data[0]))) {
        add_number(value, out);
        return;
    }
    PQ_AUTO_BUFFER pq_buffer scratch = {0};
    bool is_string = pq_json_is_string(value);
    pq_bytes text = is_string ? pq_json_unquote(value, &scratch) : value;
    pq_buffer_add_byte(out, is_string ? STRING : OTHER);
    pq_buffer_add(out, text.data, text.size);
}
