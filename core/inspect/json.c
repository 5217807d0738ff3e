#include "inspect/json.h"

#include <utf8proc.h>

#include "base/log.h"
#include "text/value.h"

static void break_line(pq_json *json)
{
    size_t indent = 2 * (size_t)json->depth;
    pq_buffer_add_byte(json->out, '\n');
    memset(pq_buffer_extend(json->out, indent), ' ', indent);
}

static void begin(pq_json *json, const char *key)
{
    if (json->has_items)
        pq_buffer_add_text(json->out, json->flat_depth ? ", " : ",");
    if (json->depth && !json->flat_depth)
        break_line(json);
    json->has_items = true;
    if (!key)
        return;
    pq_buffer_add_byte(json->out, '"');
    pq_buffer_add_text(json->out, key);
    pq_buffer_add_text(json->out, "\": ");
}

void pq_json_open(pq_json *json, const char *key, char bracket)
{
    begin(json, key);
    pq_buffer_add_byte(json->out, (uint8_t)bracket);
    json->depth++;
    json->has_items = false;
}

void pq_json_open_flat(pq_json *json, const char *key, char bracket)
{
    pq_json_open(json, key, bracket);
    if (!json->flat_depth)
        json->flat_depth = json->depth;
}

void pq_json_close(pq_json *json, char bracket)
{
    json->depth--;
    if (json->has_items && !json->flat_depth)
        break_line(json);
    if (json->flat_depth > json->depth)
        json->flat_depth = 0;
    json->has_items = true;
    pq_buffer_add_byte(json->out, (uint8_t)bracket);
    if (!json->depth)
        pq_buffer_add_byte(json->out, '\n');
}

void pq_json_null(pq_json *json, const char *key)
{
    begin(json, key);
    pq_buffer_add_text(json->out, "null");
}

void pq_json_bool(pq_json *json, const char *key, bool value)
{
    begin(json, key);
    pq_buffer_add_text(json->out, value ? "true" : "false");
}

void pq_json_int(pq_json *json, const char *key, int64_t value)
{
    begin(json, key);
    /* A wide footer has millions, and printf would take most of the time. */
    char digits[20], *end = digits + sizeof digits, *at = end;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--at = '-';
    pq_buffer_add(json->out, at, (size_t)(end - at));
}

void pq_json_count(pq_json *json, const char *key, int64_t count)
{
    if (count < 0)
        pq_json_null(json, key);
    else
        pq_json_int(json, key, count);
}

/* JSON's own escapes stop at U+001F. This escapes the other controls in what follows `start`. */
static void escape_controls(pq_buffer *out, size_t start)
{
    while (start < out->size && out->data[start] < 0x7F)
        start++;
    if (start == out->size)
        return;
    PQ_AUTO_BUFFER pq_buffer rest = {0};
    pq_buffer_add(&rest, out->data + start, out->size - start);
    out->size = start;
    for (size_t at = 0, size; at < rest.size; at += size) {
        int32_t code;
        utf8proc_ssize_t length =
            utf8proc_iterate(rest.data + at, (utf8proc_ssize_t)(rest.size - at), &code);
        size = (size_t)PQ_MAX(length, 1);
        if (pq_is_control(code))
            pq_buffer_printf(out, "\\u%04x", (unsigned)code);
        else
            pq_buffer_add(out, rest.data + at, size);
    }
}

void pq_json_bytes(pq_json *json, const char *key, pq_bytes text)
{
    begin(json, key);
    size_t start = json->out->size;
    pq_json_string(text, json->out);
    escape_controls(json->out, start);
}

void pq_json_text(pq_json *json, const char *key, const char *text)
{
    if (text)
        pq_json_bytes(json, key, pq_bytes_of(text));
    else
        pq_json_null(json, key);
}

void pq_json_hex(pq_json *json, const char *key, pq_bytes bytes)
{
    begin(json, key);
    pq_buffer_add_byte(json->out, '"');
    for (size_t i = 0; i < bytes.size; i++)
        pq_buffer_printf(json->out, "%02x", bytes.data[i]);
    pq_buffer_add_byte(json->out, '"');
}

void pq_json_value(pq_json *json, const char *key, const pq_type *type, pq_bytes value)
{
    pq_json before = *json;
    size_t size_before = json->out->size;
    begin(json, key);
    size_t start = json->out->size;
    pq_error malformed;
    if (type && pq_value_write(type, value, PQ_AS_JSON, json->out, &malformed) == PQ_OK) {
        escape_controls(json->out, start);
        return;
    }
    *json = before;
    json->out->size = size_before;
    pq_json_open_flat(json, key, '{');
    pq_json_hex(json, "hex", value);
    pq_json_close(json, '}');
}
