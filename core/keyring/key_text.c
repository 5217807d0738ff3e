#include "keyring/key_text.h"

#include <ctype.h>
#include <openssl/crypto.h>
#include <uthash.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/ascii.h"
#include "store/lexer.h"

static bool decode_hex(pq_bytes text, pq_buffer *out)
{
    PQ_AUTO_FREE char *digits = pq_lex_copy(pq_bytes_trim(text));
    size_t size;
    if (OPENSSL_hexstr2buf_ex(pq_buffer_room(out, text.size), text.size, &size, digits, ':') != 1)
        return false;
    out->size += size;
    return true;
}

static bool decode_base64(pq_bytes text, pq_buffer *out)
{
    return pq_lex_base64(pq_bytes_trim(text), out);
}

static bool decode_text(pq_bytes text, pq_buffer *out)
{
    pq_buffer_add(out, text.data, text.size);
    return true;
}

typedef struct {
    const char *name;
    bool (*decode)(pq_bytes text, pq_buffer *out);
} form;

/* Takes the name of a form and its colon, or gives NULL. */
static const form *take_form(pq_bytes *text)
{
    static const form forms[] = {
        {"hex", decode_hex}, {"base64", decode_base64}, {"text", decode_text}};
    for (const form *each = forms; each < forms + PQ_COUNT(forms); each++) {
        pq_bytes rest = *text, name, colon;
        if (pq_take(&rest, strlen(each->name), &name) && pq_bytes_is_any_case(name, each->name) &&
            pq_take(&rest, 1, &colon) && pq_bytes_is(colon, ":")) {
            *text = rest;
            return each;
        }
    }
    return NULL;
}

bool pq_key_text_has_form(pq_bytes text)
{
    return take_form(&text) != NULL;
}

pq_status pq_key_text_decode(pq_bytes text, pq_buffer *out, pq_error *err)
{
    const form *named = take_form(&text);
    if (!named)
        return pq_fail(err, PQ_INVALID, "a key must start with hex:, base64: or text:");
    if (!named->decode(text, out))
        return pq_fail(err, PQ_INVALID, "what follows %s: is not %s", named->name, named->name);
    return PQ_OK;
}

static bool is_quote(uint8_t byte)
{
    return byte == '"' || byte == '\'';
}

static pq_bytes unquote(pq_bytes text)
{
    text = pq_bytes_trim(text);
    bool is_quoted =
        text.size >= 2 && is_quote(text.data[0]) && text.data[text.size - 1] == text.data[0];
    return is_quoted ? (pq_bytes){text.data + 1, text.size - 2} : text;
}

pq_status pq_key_text_parse(pq_bytes text, pq_aes_key *out, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer bytes = {0};
    PQ_TRY(pq_key_text_decode(unquote(text), &bytes, err));
    if (!pq_aes_key_set(out, pq_buffer_bytes(&bytes)))
        return pq_fail(err, PQ_INVALID, "the key has %zu bytes, but AES takes 16, 24 or 32",
                       bytes.size);
    return PQ_OK;
}

typedef struct {
    PQ_ARRAY(pq_aes_key) keys;
    UT_hash_handle hh;
} named_keys;

struct pq_key_file {
    named_keys *by_name;
    pq_arena arena;
};

static void destroy(void *object)
{
    pq_key_file *file = object;
    for (named_keys *each = file->by_name; each; each = each->hh.next)
        pq_array_free(&each->keys);
    HASH_CLEAR(hh, file->by_name);
    pq_arena_free(&file->arena);
}

static void add_key(pq_key_file *file, pq_bytes name, pq_aes_key key)
{
    named_keys *found;
    HASH_FIND(hh, file->by_name, name.data, name.size, found);
    if (!found) {
        found = pq_arena_alloc(&file->arena, 1, sizeof *found);
        const char *kept = pq_arena_copy(&file->arena, name);
        HASH_ADD_KEYPTR(hh, file->by_name, kept, name.size, found);
    }
    pq_array_push(&found->keys, key);
}

/* Where a comment starts, at a # after a blank and outside any quotes; or the end. */
static size_t find_comment(pq_bytes value)
{
    for (size_t at = 1; at < value.size; at++) {
        if (value.data[at] != '#' || !isblank(value.data[at - 1]))
            continue;
        pq_bytes before = pq_bytes_trim((pq_bytes){value.data, at});
        if (!is_quote(value.data[0]) || unquote(before).size < before.size)
            return at;
    }
    return value.size;
}

/* A name may hold an =, and so may a key. They part at the first that a key's form follows. */
static pq_status read_line(pq_key_file *file, pq_bytes line, pq_error *err)
{
    for (size_t at = 1; at < line.size; at++) {
        if (line.data[at] != '=')
            continue;
        pq_bytes whole = pq_bytes_trim((pq_bytes){line.data + at + 1, line.size - at - 1});
        pq_bytes front = whole;
        pq_take(&front, front.size && is_quote(front.data[0]), &(pq_bytes){0});
        const form *named = take_form(&front);
        if (!named)
            continue;
        pq_bytes value = {whole.data, find_comment(whole)};
        if (value.size < whole.size && named->decode == decode_text && !is_quote(whole.data[0]))
            return pq_fail(
                err, PQ_INVALID,
                "the # could start a comment or be part of the key: write \"text:KEY\" in quotes");
        pq_aes_key key;
        PQ_TRY(pq_key_text_parse(value, &key, err));
        add_key(file, unquote((pq_bytes){line.data, at}), key);
        return PQ_OK;
    }
    return pq_fail(err, PQ_INVALID,
                   "expected NAME = KEY, with a KEY that starts with hex:, base64: or text:");
}

pq_status pq_key_file_parse(pq_bytes text, pq_key_file **out, pq_error *err)
{
    PQ_AUTO pq_key_file *file = pq_shared_new(sizeof *file, destroy);
    pq_bytes line;
    for (size_t number = 1; pq_lex_line(&text, &line); number++) {
        line = pq_bytes_trim(line);
        if (line.size && line.data[0] != '#' && read_line(file, line, err) != PQ_OK)
            return pq_fail_at(err, "line %zu", number);
    }
    if (!file->by_name)
        return pq_fail(err, PQ_INVALID, "it has no line of NAME = KEY");
    *out = PQ_STEAL(file);
    return PQ_OK;
}

bool pq_key_file_has_other(const pq_key_file *file, const pq_aes_key *keys, size_t count)
{
    for (const named_keys *named = file->by_name; named; named = named->hh.next) {
        PQ_EACH (own, &named->keys) {
            size_t at = 0;
            while (at < count && memcmp(&keys[at], own, sizeof *own) != 0)
                at++;
            if (at == count)
                return true;
        }
    }
    return false;
}

const pq_aes_key *pq_key_file_find(const pq_key_file *file, const char *name, size_t *count)
{
    named_keys *found = NULL;
    if (file)
        HASH_FIND(hh, file->by_name, name, strlen(name), found);
    *count = found ? found->keys.count : 0;
    return found ? found->keys.items : NULL;
}
