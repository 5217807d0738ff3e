#include "store/catalog/names.h"

#include <strings.h>

#include "base/ascii.h"
#include "store/http/url.h"
#include "store/json.h"
#include "store/listing.h"

void pq_identifier_free(pq_identifier *levels)
{
    PQ_EACH (level, levels)
        free(*level);
    pq_array_free(levels);
}

char *pq_namespace_in_url(const pq_identifier *levels, const char *separator)
{
    PQ_AUTO_BUFFER pq_buffer text = {0};
    PQ_EACH (level, levels) {
        pq_url_encode(&text, text.size ? separator : "", "");
        pq_url_encode(&text, *level, "");
    }
    return pq_strdup(pq_buffer_text(&text));
}

/* Servers take . and .. for steps in a URL's path, however they are escaped. */
static bool fits_url(const char *name)
{
    return *name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

char *pq_catalog_component_of(const char *name)
{
    PQ_AUTO_BUFFER pq_buffer component = {0};
    for (const char *at = name; *at; at++)
        pq_buffer_printf(&component, *at == '%' || *at == '/' ? "%%%02X" : "%c", *at);
    return pq_strdup(pq_buffer_text(&component));
}

char *pq_catalog_name_of(const char *component, bool *is_marked)
{
    const char *percent = strrchr(component, '%');
    *is_marked = percent && strcmp(percent, PQ_NAMESPACE_MARK) == 0;
    size_t length = *is_marked ? (size_t)(percent - component) : strlen(component);
    PQ_AUTO_BUFFER pq_buffer name = {0};
    pq_bytes_percent_decode((pq_bytes){(const uint8_t *)component, length}, &name);
    const char *text = pq_buffer_text(&name);
    return strlen(text) == name.size && fits_url(text) ? pq_strdup(text) : NULL;
}

static void add(pq_catalog_page *page, const char *name)
{
    if (!fits_url(name) || (page->tables && strstr(name, page->separator))) {
        pq_listing_omit(page->into, pq_bytes_of(name), "is a name that no URL can ask for");
        return;
    }
    PQ_AUTO_FREE char *plain = pq_catalog_component_of(name);
    bool is_taken = page->tables && pq_listing_find(page->tables, plain);
    PQ_AUTO_FREE char *component = pq_format("%s%s", plain, is_taken ? PQ_NAMESPACE_MARK : "");
    pq_entry *entry = pq_listing_add_or_omit(page->into, pq_bytes_of(component));
    if (entry)
        entry->stat.is_directory = true;
}

/* A catalog with no nesting may ignore the parent, and list the top again. One that ignores case
 * answers in its own spelling. */
static bool lies_in(const json_t *levels, const pq_identifier *parent)
{
    for (size_t i = 0; i < parent->count; i++) {
        const char *level = json_string_value(json_array_get(levels, i));
        if (!level || strcasecmp(level, parent->items[i]) != 0)
            return false;
    }
    return json_array_size(levels) > parent->count;
}

pq_status pq_catalog_page_parse(pq_bytes json, pq_catalog_page *page, pq_error *err)
{
    json_auto_t *root = pq_json_load(json);
    const char *key = page->tables ? "namespaces" : "identifiers";
    const json_t *items = json_object_get(root, key);
    /* The list is optional, and Go writes an empty one as null. */
    if (!json_is_object(root) || (items && !json_is_array(items) && !json_is_null(items)))
        return pq_fail(err, PQ_IO, "the catalog's answer is not JSON with a list of %s", key);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        if (page->tables && json_is_array(item) && !lies_in(item, page->parent))
            continue;
        const char *name =
            json_string_value(page->tables ? json_array_get(item, page->parent->count)
                                           : json_object_get(item, "name"));
        if (!name)
            return pq_fail(err, PQ_IO, "one of the catalog's %s has no name", key);
        add(page, name);
    }
    const char *token = pq_json_member_text(root, "next-page-token");
    page->next_token = token ? pq_strdup(token) : NULL;
    return PQ_OK;
}
