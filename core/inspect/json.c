#include "inspect/json.h"

#include <utf8proc.h>

#include "base/log.h"
#include "text/value.h"

#define PORTION_BYTES (16 * PQ_KIB) /* of a long string, to escape at a time */

static void break_line(pq_json *json)
{
    size_t indent = 2 * (size_t)json->depth;
    pq_buffer_add_byte(&json->output->text, '\n');
    memset(pq_buffer_extend(&json->output->text, indent), ' ', indent);
}

static void begin(pq_json *json, const char *key)
{
    pq_output_flush(json->output);
    if (json->has_items)
        pq_buffer_add_text(&json->output->text, json->flat_depth ? ", " : ",");
    if (json->depth && !json->flat_depth)
        break_line(json);
    json->has_items = true;
    if (!key)
        return;
    pq_buffer_add_byte(&json->output->text, '"');
    pq_buffer_add_text(&json->output->text, key);
    pq_buffer_add_text(&json->output->text, "\": ");
}

void pq_json_open(pq_json *json, const char *key, char bracket)
{
    begin(json, key);
    pq_buffer_add_byte(&json->output->text, (uint8_t)bracket);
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
    pq_buffer_add_byte(&json->output->text, (uint8_t)bracket);
    if (!json->depth)
        pq_buffer_add_byte(&json->output->text, '\n');
}

void pq_json_null(pq_json *json, const char *key)
{
    begin(json, key);
    pq_buffer_add_text(&json->output->text, "null");
}

void pq_json_bool(pq_json *json, const char *key, bool value)
{
    begin(json, key);
    pq_buffer_add_text(&json->output->text, value ? "true" : "false");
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
    pq_buffer_add(&json->output->text, at, (size_t)(end - at));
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

static bool is_continuation(uint8_t byte)
{
    return (byte & 0xC0) == 0x80;
}

/* How much of `text` can be escaped by itself, without cutting a character of UTF-8 in two. */
static size_t portion_size(pq_bytes text)
{
    if (text.size <= PORTION_BYTES)
        return text.size;
    for (size_t size = PORTION_BYTES; size > PORTION_BYTES - 4; size--)
        if (!is_continuation(text.data[size]))
            return size;
    return PORTION_BYTES; /* no character has four continuation bytes */
}

void pq_json_bytes(pq_json *json, const char *key, pq_bytes text)
{
    begin(json, key);
    pq_buffer *out = &json->output->text;
    for (bool is_first = true;; is_first = false) {
        pq_bytes portion = {text.data, portion_size(text)};
        size_t start = out->size;
        pq_json_string(portion, out);
        if (!is_first) /* drop the opening quote */
            memmove(out->data + start, out->data + start + 1, --out->size - start);
        escape_controls(out, start);
        if (portion.size == text.size)
            return;
        out->size--; /* and the closing one */
        text = (pq_bytes){text.data + portion.size, text.size - portion.size};
        pq_output_flush(json->output);
    }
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
    pq_buffer_add_byte(&json->output->text, '"');
    for (size_t i = 0; i < bytes.size; i++) {
        pq_buffer_printf(&json->output->text, "%02x", bytes.data[i]);
        pq_output_flush(json->output);
    }
    pq_buffer_add_byte(&json->output->text, '"');
}

void pq_json_verbatim(pq_json *json, const char *key, pq_bytes text)
{
    begin(json, key);
    size_t start = json->output->text.size;
    pq_buffer_add(&json->output->text, text.data, text.size);
    escape_controls(&json->output->text, start);
}

void pq_json_value(pq_json *json, const char *key, const pq_type *type, pq_bytes value)
{
    pq_output_flush(json->output); /* so that begin() does not, and its text can be taken back */
    pq_json before = *json;
    size_t size_before = json->output->text.size;
    begin(json, key);
    size_t start = json->output->text.size;
    pq_error malformed;
    if (type && pq_value_write(type, value, PQ_AS_JSON, &json->output->text, &malformed) == PQ_OK) {
        escape_controls(&json->output->text, start);
        return;
    }
    *json = before;
    json->output->text.size = size_before;
    pq_json_open_flat(json, key, '{');
    pq_json_hex(json, "hex", value);
    pq_json_close(json, '}');
}
