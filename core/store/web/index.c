/* In HTML the names come from the links, since nginx and Apache cut the ones that they show. */
#include "store/web/index.h"

#include <ctype.h>
#include <jansson.h>
#include <utf8proc.h>

#include "base/ascii.h"
#include "store/filename.h"
#include "store/http/url.h"
#include "store/http/xml.h"
#include "store/lexer.h"

enum { MOST_DETAIL_BYTES = 400 };

static void add(pq_listing *into, pq_bytes name, bool is_directory, uint64_t size, time_t mtime)
{
    pq_entry *entry = pq_listing_add_or_omit(into, name);
    if (!entry)
        return;
    entry->stat = (pq_stat){
        .is_directory = is_directory, .size = is_directory ? 0 : size, .mtime.tv_sec = mtime};
    entry->partial = !is_directory;
}

static pq_status parse_json(pq_bytes page, pq_listing *into, pq_error *err)
{
    json_error_t why;
    json_t *items = json_loadb((const char *)page.data, page.size, 0, &why);
    if (!items)
        return pq_fail(err, PQ_CORRUPT, "the directory index is not valid JSON: %s", why.text);
    bool valid = true;
    for (size_t i = 0; valid && i < json_array_size(items); i++) {
        const char *name, *type, *mtime = NULL;
        json_int_t size = 0;
        valid = json_unpack(json_array_get(items, i), "{s:s, s:s, s?s, s?I}", "name", &name, "type",
                            &type, "mtime", &mtime, "size", &size) == 0;
        if (valid)
            add(into, pq_bytes_of(name), strcmp(type, "directory") == 0, (uint64_t)PQ_MAX(size, 0),
                pq_lex_time(mtime));
    }
    json_decref(items);
    return valid ? PQ_OK : pq_fail(err, PQ_CORRUPT, "the directory index is JSON, but not nginx's");
}

/* nginx lists a link that dangles as "other". It is taken for a file, as in its HTML. */
static void add_element(void *into, const pq_xml_element *element)
{
    bool is_directory = strcmp(element->name, "directory") == 0;
    if (element->depth != 1)
        return;
    const char *digits = element->size;
    uint64_t size;
    add(into, pq_bytes_of(element->text), is_directory, pq_lex_number(&digits, &size) ? size : 0,
        pq_lex_time(element->mtime));
}

/* Adds what the entity at `text` stands for, and gives its length; 0 if it is none. */
static size_t add_entity(pq_buffer *out, const char *text)
{
    static const char *const named[][2] = {
        {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"},
    };
    for (size_t i = 0; i < PQ_COUNT(named); i++) {
        if (pq_lex_starts(text, named[i][0])) {
            pq_buffer_add_text(out, named[i][1]);
            return strlen(named[i][0]);
        }
    }
    if (!pq_lex_starts(text, "&#"))
        return 0;
    bool hex = pq_lex_starts(text, "&#x");
    char *end;
    long code = strtol(text + (hex ? 3 : 2), &end, hex ? 16 : 10);
    if (*end != ';' || code <= 0 || code > 0x10FFFF)
        return 0;
    out->size += (size_t)utf8proc_encode_char((utf8proc_int32_t)code, pq_buffer_room(out, 4));
    return (size_t)(end + 1 - text);
}

/* Reads the href of the tag whose attributes start at `at`, and gives the end of the tag. */
static const char *read_href(const char *at, pq_buffer *href)
{
    while (*at && *at != '>') {
        at += strspn(at, " \t\r\n/");
        size_t length = strcspn(at, "= \t\r\n>");
        bool wanted = length == 4 && pq_lex_starts(at, "href");
        at += length + strspn(at + length, " \t\r\n");
        if (*at != '=')
            continue;
        at += 1 + strspn(at + 1, " \t\r\n");
        const char quote[] = {(char)(*at == '"' || *at == '\'' ? *at++ : '\0'), '\0'};
        const char *end = at + strcspn(at, *quote ? quote : " \t\r\n>");
        while (wanted && at < end) {
            size_t entity = add_entity(href, at);
            if (!entity)
                pq_buffer_add_byte(href, (uint8_t)*at);
            at += entity ? entity : 1;
        }
        at = end + (*quote && *end);
    }
    return at;
}

/* After the link, on its line, nginx and Apache write the time; nginx then writes the size. */
static pq_stat read_details(const char *after_tag)
{
    char text[MOST_DETAIL_BYTES + 1] = "";
    size_t length = 0;
    bool in_tag = true, past_link = false;
    for (size_t i = 0; i < MOST_DETAIL_BYTES && after_tag[i] && after_tag[i] != '\n'; i++) {
        past_link |= pq_lex_starts(after_tag + i, "</a");
        in_tag |= after_tag[i] == '<';
        if (past_link && !in_tag)
            text[length++] = after_tag[i];
        in_tag &= after_tag[i] != '>';
    }
    pq_stat stat = {.mtime.tv_sec = pq_lex_time(text + strspn(text, " \t"))};
    const char *space = strrchr(text, ' '), *last_word = space ? space + 1 : "";
    uint64_t size;
    if (stat.mtime.tv_sec && pq_lex_number(&last_word, &size) &&
        (!*last_word || *last_word == '\r'))
        stat.size = size;
    return stat;
}

/* Servers escape a path in their own ways, so paths are compared decoded. Says whether the link
 * stays on the site and ends in a slash, which is left off. */
static bool decode_link(const char *directory, pq_bytes link, pq_buffer *out)
{
    PQ_AUTO_FREE char *text = pq_lex_copy(pq_bytes_trim(link));
    PQ_AUTO_FREE char *path = pq_url_follow(directory, text);
    if (!path)
        return false;
    size_t length = strlen(path);
    bool is_directory = length && path[length - 1] == '/';
    pq_bytes_percent_decode((pq_bytes){(const uint8_t *)path, length - is_directory}, out);
    return is_directory;
}

/* Pages link to icons and much else further down, so only a link that looks like data counts. */
static bool is_deep_data(pq_bytes name)
{
    PQ_AUTO_FREE char *text = pq_lex_copy(name);
    const char *last = strrchr(text, '/');
    return last && pq_filename_naming(last + 1) == PQ_NAMED_PARQUET;
}

/* Adds to `deep` a link to data beneath a subdirectory, with a NUL after it. */
static void add_link(pq_listing *into, pq_bytes href, const char *directory, pq_bytes prefix,
                     pq_stat details, pq_buffer *deep)
{
    PQ_AUTO_BUFFER pq_buffer path = {0};
    bool is_directory = decode_link(directory, href, &path);
    pq_bytes name = pq_buffer_bytes(&path), front;
    if (!pq_take(&name, prefix.size, &front) || !pq_bytes_equal(front, prefix))
        return;
    if (pq_name_is_component(name))
        add(into, name, is_directory, details.size, details.mtime.tv_sec);
    else if (!is_directory && is_deep_data(name))
        pq_buffer_printf(deep, "%.*s%c", PQ_BYTES_ARG(name), '\0');
}

static void check_deep_links(pq_listing *listing, const pq_buffer *deep)
{
    pq_listing_finish(listing);
    for (size_t at = 0; at < deep->size;) {
        const char *link = (const char *)deep->data + at;
        at += strlen(link) + 1;
        PQ_AUTO_FREE char *first = pq_format("%.*s", (int)strcspn(link, "/"), link);
        if (!pq_listing_find(listing, first))
            pq_listing_omit(listing, pq_bytes_of(link), "is linked to, but its directory is not");
    }
}

static void parse_html(const char *at, const char *directory, pq_listing *into)
{
    PQ_AUTO_BUFFER pq_buffer prefix = {0}, deep = {0};
    decode_link(directory, pq_bytes_of(directory), &prefix);
    pq_buffer_add_byte(&prefix, '/');
    if (strcasestr(at, "rel=\"next\"") || strcasestr(at, "rel=next"))
        pq_listing_omit(into, pq_bytes_of("next"), "leads to another page, which is not read");
    while (at && (at = strchr(at, '<'))) {
        at++;
        if (pq_lex_starts(at, "!--")) {
            at = strstr(at, "-->");
        } else if (tolower((unsigned char)at[0]) == 'a' && isspace((unsigned char)at[1])) {
            PQ_AUTO_BUFFER pq_buffer href = {0};
            at = read_href(at + 1, &href);
            add_link(into, pq_buffer_bytes(&href), directory, pq_buffer_bytes(&prefix),
                     read_details(at), &deep);
        }
    }
    check_deep_links(into, &deep);
}

pq_status pq_web_index_parse(pq_bytes page, const char *directory, pq_listing *into, pq_error *err)
{
    page = pq_bytes_trim(page);
    PQ_AUTO_FREE char *text = pq_lex_copy(page);
    if (*text == '[')
        return parse_json(page, into, err);
    if (pq_lex_starts(text, "<?xml") && strstr(text, "<list>"))
        return pq_xml_read(page, add_element, into, err);
    if (strstr(text, "<ListBucketResult"))
        return pq_fail(err, PQ_UNSUPPORTED, "it is a bucket: use s3://BUCKET with -o endpoint");
    if (strlen(text) != page.size || !strchr(text, '<'))
        return pq_fail(err, PQ_CORRUPT, "the server's answer is not a directory index");
    parse_html(text, directory, into);
    return PQ_OK;
}
