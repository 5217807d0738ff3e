#include "store/ini.h"

#include <ctype.h>

#include "base/ascii.h"
#include "store/lexer.h"

static pq_bytes unquote(pq_bytes text)
{
    bool quoted = text.size >= 2 && (text.data[0] == '"' || text.data[0] == '\'') &&
                  memchr(text.data + 1, text.data[0], text.size - 1) == text.data + text.size - 1;
    return quoted ? (pq_bytes){text.data + 1, text.size - 2} : text;
}

/* `[ profile  "a b" ] ; note` is the section `profile a b`. */
static bool opens_section(pq_bytes line, const char *section)
{
    pq_bytes title, rest, kind, name, wanted_kind, wanted_name;
    if (!pq_lex_split((pq_bytes){line.data + 1, line.size - 1}, ']', &title, &rest))
        return false;
    return pq_bytes_is(title, section) ||
           (pq_lex_split(title, ' ', &kind, &name) &&
            pq_lex_split(pq_bytes_of(section), ' ', &wanted_kind, &wanted_name) &&
            pq_bytes_equal(kind, wanted_kind) && pq_bytes_equal(unquote(name), wanted_name));
}

static pq_bytes without_comment(pq_bytes value)
{
    for (size_t i = 0; i < value.size; i++) {
        bool marker = value.data[i] == '#' || value.data[i] == ';';
        /* A secret may start with a marker, so there it needs a blank after it. */
        if (marker && (i ? isspace(value.data[i - 1]) : value.size > 1 && isspace(value.data[1])))
            return pq_bytes_trim((pq_bytes){value.data, i});
    }
    return value;
}

/* The AWS CLI takes a colon for the equals sign too, whichever comes first. */
static bool split_setting(pq_bytes line, pq_bytes *name, pq_bytes *value)
{
    return (pq_lex_split(line, '=', name, value) && !memchr(name->data, ':', name->size)) ||
           pq_lex_split(line, ':', name, value);
}

static bool is_blank(pq_bytes trimmed)
{
    return !trimmed.size || pq_bytes_starts(trimmed, "#") || pq_bytes_starts(trimmed, ";");
}

/* Takes the next line that says something, trimmed, and the lines after it that are indented
 * further. Those continue a setting's value, as in Python's configparser. */
static bool take_entry(pq_bytes *text, pq_bytes *line, pq_bytes *continued)
{
    pq_bytes raw, name, value;
    do {
        if (!pq_lex_line(text, &raw))
            return false;
        *line = pq_bytes_trim(raw);
    } while (is_blank(*line));
    *continued = (pq_bytes){text->data, 0};
    if (pq_bytes_starts(*line, "[") || !split_setting(*line, &name, &value))
        return true;
    ptrdiff_t indent = line->data - raw.data;
    for (pq_bytes rest = *text; pq_lex_line(&rest, &raw); *text = rest) {
        pq_bytes next = pq_bytes_trim(raw);
        if (!is_blank(next) && next.data - raw.data <= indent)
            break;
        continued->size += text->size - rest.size;
    }
    return true;
}

/* A command has its own rules for quotes and comments. */
static char *value_of(const char *key, pq_bytes first, pq_bytes continued)
{
    bool is_command = strcmp(key, "credential_process") == 0;
    PQ_AUTO_BUFFER pq_buffer joined = {0};
    pq_buffer_printf(&joined, "%.*s", PQ_BYTES_ARG(first));
    for (pq_bytes line; pq_lex_line(&continued, &line);) {
        line = pq_bytes_trim(line);
        if (!is_blank(line))
            pq_buffer_printf(&joined, "\n%.*s", PQ_BYTES_ARG(line));
    }
    pq_bytes value = pq_bytes_trim(pq_buffer_bytes(&joined));
    if (!is_command)
        value = unquote(without_comment(value));
    /* No other setting has two lines, and an error must not quote the second, which may be a key.
     */
    const uint8_t *end = is_command || !value.size ? NULL : memchr(value.data, '\n', value.size);
    if (end)
        return pq_format("%.*s\n(an indented line continues it)", (int)(end - value.data),
                         value.data);
    return value.size ? pq_lex_copy(value) : NULL;
}

static char *nested_value(pq_bytes lines, const char *key)
{
    pq_bytes line, name, value, found = {0};
    while (pq_lex_line(&lines, &line))
        if (split_setting(line, &name, &value) && pq_bytes_is_any_case(name, key))
            found = value;
    return found.size ? value_of(key, found, (pq_bytes){0}) : NULL;
}

char *pq_ini_get(pq_bytes text, const char *section, const char *parent, const char *key)
{
    pq_bytes line, continued, name, value;
    char *found = NULL;
    for (bool inside = false; take_entry(&text, &line, &continued);) {
        if (pq_bytes_starts(line, "["))
            inside = opens_section(line, section);
        if (inside && !key)
            return pq_strdup("");
        if (!inside || !split_setting(line, &name, &value) ||
            !pq_bytes_is_any_case(name, parent ? parent : key))
            continue;
        free(found);
        found = parent ? nested_value(continued, key) : value_of(key, value, continued);
    }
    return found;
}
