#include "store/hub/pages.h"

#include <jansson.h>
#include <uthash.h>

#include "store/lexer.h"
#include "store/path.h"

enum { LONGEST_PATH_BYTES = 4096, EMPTY_DIRECTORY_BYTES = 1280 };

typedef struct {
    UT_hash_handle hh;
    char *path;
    pq_listing *listing;
} directory;

struct pq_hub_pages {
    directory *top, *by_path;
    uint64_t bytes;
};

static directory *add_directory(pq_hub_pages *pages, pq_bytes path)
{
    directory *added = pq_alloc(1, sizeof *added);
    added->path = pq_lex_copy(path);
    added->listing = pq_listing_new();
    HASH_ADD_KEYPTR(hh, pages->by_path, added->path, path.size, added);
    pages->bytes += EMPTY_DIRECTORY_BYTES + path.size;
    return added;
}

pq_hub_pages *pq_hub_pages_new(const char *top)
{
    pq_hub_pages *pages = pq_alloc(1, sizeof *pages);
    pages->top = add_directory(pages, pq_bytes_of(top));
    return pages;
}

pq_listing *pq_hub_pages_take(pq_hub_pages *pages, char **path)
{
    PQ_AUTO_FREE directory *first = pages->by_path;
    if (!first)
        return NULL;
    HASH_DEL(pages->by_path, first);
    *path = first->path;
    pq_listing_finish(first->listing);
    return first->listing;
}

void pq_hub_pages_free(pq_hub_pages *pages)
{
    char *path;
    for (pq_listing *listing; pages && (listing = pq_hub_pages_take(pages, &path)); free(path))
        pq_release(listing);
    free(pages);
}

uint64_t pq_hub_pages_bytes(const pq_hub_pages *pages)
{
    return pages->bytes;
}

static bool add_entry(pq_hub_pages *pages, directory *parent, pq_bytes name, pq_entry details)
{
    pq_entry *entry = pq_listing_add_or_omit(parent->listing, name);
    if (!entry)
        return false;
    details.name = entry->name;
    *entry = details;
    pages->bytes += sizeof *entry + name.size;
    return true;
}

/* The directories on the way are added too, whether or not the server lists them. */
static void add_path(pq_hub_pages *pages, const char *path, pq_entry details)
{
    directory *parent = pages->top;
    size_t top_bytes = strlen(parent->path);
    if (top_bytes && (!pq_path_within(path, parent->path) || !path[top_bytes])) {
        pq_listing_omit(parent->listing, pq_bytes_of(path), "is listed, but is not beneath it");
        return;
    }
    const char *name = path + top_bytes + (top_bytes > 0);
    for (const char *slash; (slash = strchr(name, '/')); name = slash + 1) {
        pq_bytes component = {(const uint8_t *)name, (size_t)(slash - name)};
        pq_bytes above = {(const uint8_t *)path, (size_t)(slash - path)};
        directory *known = NULL;
        if (component.size)
            HASH_FIND(hh, pages->by_path, above.data, above.size, known);
        if (!known && !add_entry(pages, parent, component, (pq_entry){.stat.is_directory = true}))
            return;
        parent = known ? known : add_directory(pages, above);
    }
    add_entry(pages, parent, pq_bytes_of(name), details);
}

static bool add_item(pq_hub_pages *pages, json_t *item)
{
    const char *type, *path;
    json_int_t size = -1;
    if (json_unpack(item, "{s:s, s:s, s?I}", "type", &type, "path", &path, "size", &size) != 0 ||
        strlen(path) > LONGEST_PATH_BYTES)
        return false;
    pq_entry file = {.stat.size = (uint64_t)PQ_MAX(size, 0), .partial = size < 0};
    add_path(pages, path, strcmp(type, "directory") ? file : (pq_entry){.stat.is_directory = true});
    return true;
}

pq_status pq_hub_pages_add(pq_hub_pages *pages, pq_bytes page, pq_error *err)
{
    json_t *items = json_loadb((const char *)page.data, page.size, 0, NULL);
    bool valid = json_is_array(items);
    for (size_t i = 0; valid && i < json_array_size(items); i++)
        valid = add_item(pages, json_array_get(items, i));
    json_decref(items);
    return valid ? PQ_OK : pq_fail(err, PQ_CORRUPT, "the server's answer is not a list of files");
}
