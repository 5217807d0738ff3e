#include "inspect/glimpse_value.h"

#include <ctype.h>
#include <utf8proc.h>

#include "base/ascii.h"
#include "base/log.h"
#include "inspect/human.h"
#include "parquet/meaning.h"
#include "parquet/media.h"
#include "text/json_scan.h"
#include "text/value.h"

/* No more of a value is looked at. It is more than any width can show. */
enum { FRONT_BYTES = 2048, LONGEST_RAW_BYTES = 16 };

static pq_bytes front_of(pq_bytes value)
{
    return (pq_bytes){value.data, PQ_MIN(value.size, FRONT_BYTES)};
}

void pq_glimpse_stand_in(const char *label, uint64_t bytes, pq_buffer *out)
{
    static const char *const UNITS[] = {"B", "KB", "MB", "GB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 999.5 && unit + 1 < PQ_COUNT(UNITS); unit++)
        size /= 1000;
    pq_buffer_printf(out, "<%s %.*f %s>", label, unit && size < 9.95, size, UNITS[unit]);
}

/* Whether it would be taken for a null, for nothing, or for some other text. */
static bool needs_quotes(pq_bytes text)
{
    return !text.size || !pq_human_width(front_of(text)) || pq_bytes_is(text, "null") ||
           text.data[0] == '"' || text.data[0] == ' ' || text.data[text.size - 1] == ' ';
}

static void add_text(pq_bytes text, pq_glimpse_style style, pq_buffer *out)
{
    static const char SPECIAL[] = "\n\r\t\"\\", LETTERS[] = "nrt\"\\";
    bool is_quoted = style.is_nested || needs_quotes(text);
    PQ_AUTO_BUFFER pq_buffer escaped = {0};
    for (size_t i = 0; i < front_of(text).size; i++) {
        const char *special = memchr(SPECIAL, text.data[i], is_quoted ? 5 : 3);
        if (special)
            pq_buffer_add_byte(&escaped, '\\');
        pq_buffer_add_byte(&escaped, special ? (uint8_t)LETTERS[special - SPECIAL] : text.data[i]);
    }
    pq_buffer_add_text(out, is_quoted ? "\"" : "");
    pq_human_clip(out, pq_buffer_bytes(&escaped), style.width);
    pq_buffer_add_text(out, is_quoted ? "\"" : "");
}

/* Hive and Impala store their strings as binary. */
static bool looks_like_text(pq_bytes value)
{
    for (size_t at = 0; at < front_of(value).size;) {
        int32_t code;
        utf8proc_ssize_t size =
            utf8proc_iterate(value.data + at, (utf8proc_ssize_t)(value.size - at), &code);
        if (size < 1 || (code < ' ' && !isspace(code)))
            return false;
        at += (size_t)size;
    }
    return true;
}

static void add_hex(pq_bytes value, pq_glimpse_style style, pq_buffer *out)
{
    PQ_AUTO_BUFFER pq_buffer digits = {0};
    for (size_t i = 0; i < PQ_MIN(value.size, style.width); i++)
        pq_buffer_printf(&digits, "%02x", value.data[i]);
    add_text(pq_buffer_bytes(&digits), style, out);
}

static void add_binary(pq_bytes value, pq_glimpse_style style, pq_buffer *out)
{
    const pq_file_format *format = pq_file_format_of(value);
    if (format)
        pq_glimpse_stand_in(format->label, value.size, out);
    else if (style.binary_hex)
        add_hex(value, style, out);
    else if (value.size <= LONGEST_RAW_BYTES || looks_like_text(value))
        add_text(value, style, out);
    else
        pq_glimpse_stand_in("binary", value.size, out);
}

static void add_class_name(const pq_field *leaf, pq_bytes value, pq_glimpse_style style,
                           pq_buffer *out)
{
    pq_labels names = pq_meaning_of(leaf)->class_names;
    uint64_t number;
    if (!pq_type_is_integer(&leaf->type) || !pq_take_uint(&value, value.size, &number) ||
        number >= names.count)
        return;
    pq_buffer_add_text(out, " (");
    pq_human_clip(out, names.items[number], style.width);
    pq_buffer_add_byte(out, ')');
}

pq_status pq_glimpse_value(const pq_field *leaf, pq_bytes value, pq_glimpse_style style,
                           pq_buffer *out, pq_error *err)
{
    enum { LONGEST_WRITTEN_BYTES = 16 * 1024 }; /* of a geometry, which cannot be begun and left */
    const pq_type *type = &leaf->type;
    PQ_AUTO_BUFFER pq_buffer text = {0};
    if (type->is_member && pq_json_is_string(value)) {
        add_text(pq_json_unquote(value, &text), style, out);
    } else if (type->is_member) {
        pq_human_clip(out, front_of(value), style.width);
    } else if (pq_type_is_text(type)) {
        add_text(value, style, out);
    } else if (type->kind == PQ_KIND_BINARY || type->kind == PQ_KIND_BSON) {
        add_binary(value, style, out);
    } else if (type->kind == PQ_KIND_FIXED) {
        add_hex(value, style, out);
    } else if (value.size > LONGEST_WRITTEN_BYTES) {
        pq_type_describe(type, &text);
        pq_glimpse_stand_in(pq_buffer_text(&text), value.size, out);
    } else {
        PQ_TRY(pq_value_write(type, value, PQ_AS_TEXT, &text, err));
        pq_human_clip(out, pq_buffer_bytes(&text), style.width);
        add_class_name(leaf, value, style, out);
    }
    return PQ_OK;
}

bool pq_glimpse_media(pq_bytes contents, pq_bytes path, pq_bytes mime_type, pq_glimpse_style style,
                      pq_buffer *out)
{
    if (contents.data) {
        const pq_file_format *format = pq_file_format_of(contents);
        format = format ? format : pq_file_format_named(mime_type);
        char extension[PQ_EXTENSION_BYTES] = "file";
        if (!format && pq_lent_extension(path, extension))
            for (char *letter = extension; *letter; letter++)
                *letter = (char)toupper(*letter);
        pq_glimpse_stand_in(format ? format->label : extension, contents.size, out);
    } else if (path.data) {
        style.is_nested = false;
        pq_buffer_add_text(out, "<path ");
        add_text(path, style, out);
        pq_buffer_add_byte(out, '>');
    }
    return contents.data || path.data;
}
