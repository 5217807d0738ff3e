/* Which names are namespaces and which are tables. A name is asked for by itself, since a namespace
 * may be huge, or closed to one who may read a table in it. */
#include "store/catalog/catalog_private.h"
#include "store/http/url.h"
#include "store/listing.h"
#include "store/path.h"
#include "store/remote/remote.h"

/* A check believes a listing for this long whatever the ttl, or ls -l would load every table. */
enum { BELIEVED_MS = 5000 };

typedef struct {
    bool is_table;
    uint64_t learned_ms;
} known_name;

static void remember(pq_catalog *catalog, const char *path, bool is_table)
{
    PQ_AUTO known_name *known = pq_shared_new(sizeof *known, NULL);
    *known = (known_name){is_table, pq_clock_ms()};
    pq_cache_drop(catalog->known, pq_bytes_of(path));
    pq_cache_put(catalog->known, pq_bytes_of(path), known, sizeof *known);
}

static pq_status forget_if_gone(pq_catalog *catalog, const char *path, pq_status status)
{
    if (status == PQ_NOT_FOUND)
        pq_cache_drop(catalog->known, pq_bytes_of(path));
    return status;
}

static bool says_no_such_route(const pq_reply *reply)
{
    return reply->status == 400 || reply->status == 405 || reply->status == 406 ||
           reply->status == 501;
}

/* Of the tables in `levels`; or, given those, of the namespaces. PQ_UNSUPPORTED if the catalog
 * knows no nested ones. */
static pq_status list_pages(pq_catalog *catalog, const pq_identifier *levels,
                            const pq_listing *tables, const pq_cancel *cancel, pq_listing *into,
                            pq_error *err)
{
    const char *separator = catalog->rest.config.separator;
    PQ_AUTO_FREE char *parent = pq_namespace_in_url(levels, separator);
    PQ_AUTO_FREE char *token = pq_strdup("");
    for (unsigned pages = 0; token; pages++) {
        PQ_AUTO_BUFFER pq_buffer route = {0};
        if (!tables)
            pq_buffer_printf(&route, "namespaces/%s/tables?pageToken=", parent);
        else if (*parent)
            pq_buffer_printf(&route, "namespaces?parent=%s&pageToken=", parent);
        else
            pq_buffer_add_text(&route, "namespaces?pageToken=");
        pq_url_encode(&route, token, "");
        PQ_AUTO_REPLY pq_reply reply = {0};
        pq_catalog_page page = {levels, separator, tables, into, NULL};
        pq_status status = pq_rest_get(&catalog->rest, pq_buffer_text(&route), cancel, &reply, err);
        if (tables && *parent && !pages && says_no_such_route(&reply))
            return err->status = PQ_UNSUPPORTED;
        if (status != PQ_OK) /* What fails part-way is neither absent nor closed. */
            return pages && (status == PQ_NOT_FOUND || status == PQ_DENIED) ? err->status = PQ_IO
                                                                            : status;
        PQ_TRY(pq_catalog_page_parse(pq_buffer_bytes(&reply.body), &page, err));
        bool repeats = page.next_token && strcmp(page.next_token, token) == 0;
        free(token);
        token = page.next_token;
        if (repeats || pages == PQ_MOST_LISTING_PAGES)
            return pq_fail(err, PQ_IO, "the catalog's listing does not end");
    }
    pq_listing_finish(into);
    return PQ_OK;
}

static void add_names(pq_catalog *catalog, const char *path, const pq_listing *names,
                      bool are_tables, pq_listing *into)
{
    for (size_t i = 0; i < names->count; i++) {
        pq_listing_add(into, pq_bytes_of(names->entries[i].name))->stat =
            (pq_stat){.is_directory = true, .mtime = catalog->opened};
        PQ_AUTO_FREE char *child = pq_path_join(path, names->entries[i].name);
        remember(catalog, child, are_tables);
    }
    if (!names->omission)
        return;
    into->omission = pq_arena_copy(&into->arena, pq_bytes_of(names->omission));
    pq_log_add_once(catalog->base.runtime->log, "%s: not all is listed: %s",
                    *path ? path : catalog->base.name, names->omission);
}

pq_status pq_catalog_list(pq_catalog *catalog, const char *path, const pq_identifier *levels,
                          const pq_cancel *cancel, pq_listing *into, pq_error *err)
{
    PQ_AUTO pq_listing *tables = pq_listing_new(), *namespaces = pq_listing_new();
    if (levels->count)
        PQ_TRY(
            forget_if_gone(catalog, path, list_pages(catalog, levels, NULL, cancel, tables, err)));
    /* The tables are worth showing where nesting is unknown to the catalog, or closed to us. */
    pq_status status = list_pages(catalog, levels, tables, cancel, namespaces, err);
    bool is_declined = status == PQ_NOT_FOUND || status == PQ_DENIED || status == PQ_UNSUPPORTED;
    if (status != PQ_OK && (!is_declined || !levels->count))
        return status;
    if (status != PQ_OK && status != PQ_NOT_FOUND)
        pq_log_add_once(catalog->base.runtime->log, "%s: its namespaces are not listed: %s", path,
                        err->message);
    if (status == PQ_DENIED)
        into->omission = "the namespaces in it are closed to us";
    add_names(catalog, path, tables, true, into);
    add_names(catalog, path, namespaces, false, into);
    return PQ_OK;
}

/* It borrows from `names`. */
static pq_identifier parent_of(const pq_identifier *names)
{
    return (pq_identifier){.items = names->items, .count = names->count - 1};
}

static char *table_route(const pq_catalog *catalog, const pq_identifier *names, const char *query)
{
    pq_identifier levels = parent_of(names);
    PQ_AUTO_FREE char *parent = pq_namespace_in_url(&levels, catalog->rest.config.separator);
    PQ_AUTO_BUFFER pq_buffer name = {0};
    pq_url_encode(&name, names->items[levels.count], "");
    return pq_format("namespaces/%s/tables/%s%s", parent, pq_buffer_text(&name), query);
}

/* For when asking for a name has settled nothing. One that breaks a catalog's rules, as .git may,
 * gets a 400, or from SeaweedFS a 500; and a denial may be of a name that does not exist. */
static pq_status ask_listing(pq_catalog *catalog, const pq_identifier *names, bool of_tables,
                             const pq_cancel *cancel, pq_error *err)
{
    PQ_AUTO pq_listing *none = pq_listing_new(), *listing = pq_listing_new();
    pq_identifier levels = parent_of(names);
    PQ_TRY(list_pages(catalog, &levels, of_tables ? NULL : none, cancel, listing, err));
    PQ_AUTO_FREE char *component = pq_catalog_component_of(names->items[levels.count]);
    return pq_listing_find(listing, component) ? PQ_OK : PQ_NOT_FOUND;
}

/* Asks for the last of `names` at its route, and then if need be in its parent's listing. PQ_DENIED
 * if both are closed. A namespace that is only listed counts, as the parent of another may be. */
static pq_status ask_for_name(pq_catalog *catalog, const char *route, const pq_identifier *names,
                              bool is_table, const pq_cancel *cancel, pq_error *err)
{
    pq_status status = pq_rest_probe(&catalog->rest, route, cancel, err);
    if (status == PQ_OK || status == PQ_REFUSED || (is_table && status == PQ_NOT_FOUND))
        return status;
    pq_status listed = ask_listing(catalog, names, is_table, cancel, err);
    if (listed != PQ_DENIED && listed != PQ_UNSUPPORTED)
        return listed;
    /* Only the route can tell, so a failure that may pass is now retried. */
    PQ_AUTO_REPLY pq_reply reply = {0};
    status = pq_rest_get(&catalog->rest, route, cancel, &reply, err);
    return says_no_such_route(&reply) ? PQ_NOT_FOUND : status;
}

static pq_status ask_for_table(pq_catalog *catalog, const pq_identifier *names,
                               const pq_cancel *cancel, pq_error *err)
{
    PQ_AUTO_FREE char *route = table_route(catalog, names, "?snapshots=refs");
    return ask_for_name(catalog, route, names, true, cancel, err);
}

static pq_status ask_for_namespace(pq_catalog *catalog, const pq_identifier *names,
                                   const pq_cancel *cancel, pq_error *err)
{
    const char *separator = catalog->rest.config.separator;
    if (strstr(names->items[names->count - 1], separator))
        return PQ_NOT_FOUND;
    PQ_AUTO_FREE char *escaped = pq_namespace_in_url(names, separator);
    PQ_AUTO_FREE char *route = pq_format("namespaces/%s", escaped);
    return ask_for_name(catalog, route, names, false, cancel, err);
}

/* A name that is closed both ways is a denial, unless it can only be a namespace, whose tables may
 * be open. */
static pq_status ask_what_it_is(pq_catalog *catalog, const pq_identifier *names, bool is_marked,
                                const pq_cancel *cancel, bool *is_table, pq_error *err)
{
    pq_status as_table = PQ_NOT_FOUND;
    if (names->count > 1 && !is_marked)
        as_table = ask_for_table(catalog, names, cancel, err);
    *is_table = as_table == PQ_OK;
    if (as_table == PQ_DENIED)
        return ask_for_namespace(catalog, names, cancel, &(pq_error){0}) == PQ_OK ? PQ_OK
                                                                                  : as_table;
    if (as_table != PQ_NOT_FOUND)
        return as_table;
    pq_status status = ask_for_namespace(catalog, names, cancel, err);
    return status == PQ_DENIED ? PQ_OK : status;
}

static pq_status fail_absent(const char *path, pq_error *err)
{
    return pq_fail(err, PQ_NOT_FOUND, "the catalog has no namespace or table %s%s", path,
                   strpbrk(path, "*[") ? "; a glob cannot join a catalog's tables" : "");
}

/* Finds what the last name of `path` is, and adds it to `names`, which has those before it. */
static pq_status step(pq_catalog *catalog, const char *path, bool is_check, const pq_cancel *cancel,
                      pq_identifier *names, bool *is_table, pq_error *err)
{
    bool is_marked;
    char *name = pq_catalog_name_of(basename(path), &is_marked);
    if (!name)
        return fail_absent(path, err);
    pq_array_push(names, name);

    PQ_AUTO known_name *known = pq_cache_peek(catalog->known, pq_bytes_of(path));
    if (known && (!is_check || pq_clock_ms() < known->learned_ms + BELIEVED_MS)) {
        *is_table = known->is_table;
        return PQ_OK;
    }
    pq_status status = ask_what_it_is(catalog, names, is_marked, cancel, is_table, err);
    if (status == PQ_OK)
        remember(catalog, path, *is_table);
    return forget_if_gone(catalog, path, status) == PQ_NOT_FOUND ? fail_absent(path, err) : status;
}

pq_status pq_catalog_find(pq_catalog *catalog, const char *path, bool is_check,
                          const pq_cancel *cancel, pq_catalog_place *out, pq_error *err)
{
    for (out->below = path; *out->below && !out->table_path;) {
        const char *end = strchrnul(out->below, '/');
        PQ_AUTO_FREE char *front = pq_format("%.*s", (int)(end - path), path);
        bool is_table;
        PQ_TRY(step(catalog, front, is_check && !*end, cancel, &out->names, &is_table, err));
        out->table_path = is_table ? PQ_STEAL(front) : NULL;
        out->below = end + (*end == '/');
    }
    return PQ_OK;
}

void pq_catalog_place_free(pq_catalog_place *place)
{
    pq_identifier_free(&place->names);
    free(place->table_path);
}

pq_status pq_catalog_fetch(pq_catalog *catalog, const char *path, const pq_cancel *cancel,
                           pq_catalog_table **table, pq_table_access **access, pq_error *err)
{
    PQ_AUTO_CATALOG_PLACE pq_catalog_place place = {0};
    PQ_TRY(pq_catalog_find(catalog, path, false, cancel, &place, err));
    if (!place.table_path || *place.below)
        return pq_fail(err, PQ_NOT_FOUND, "it is no longer a table");
    PQ_AUTO_REPLY pq_reply reply = {0};
    PQ_AUTO_FREE char *route = table_route(catalog, &place.names, "");
    PQ_TRY(forget_if_gone(catalog, path,
                          pq_rest_load_table(&catalog->rest, route, cancel, &reply, err)));
    PQ_TRY(pq_loaded_table_parse(pq_buffer_bytes(&reply.body), &catalog->rest.config, table, access,
                                 err));
    PQ_AUTO_FREE char *own_key = pq_catalog_table_key(path, (*access)->identity);
    const pq_bytes keys[] = {pq_bytes_of(path), pq_bytes_of(own_key)};
    for (size_t i = 0; i < PQ_COUNT(keys); i++) {
        pq_cache_drop(catalog->accesses, keys[i]);
        pq_cache_put(catalog->accesses, keys[i], *access, (*access)->memory_bytes);
    }
    return PQ_OK;
}

pq_status pq_catalog_access(pq_catalog *catalog, const char *path, bool is_check,
                            const pq_cancel *cancel, pq_table_access **out, pq_error *err)
{
    *out = pq_cache_peek(catalog->accesses, pq_bytes_of(path));
    if (*out && is_check && pq_clock_ms() >= (*out)->loaded_ms + BELIEVED_MS)
        pq_release(PQ_STEAL(*out));
    return *out ? PQ_OK : pq_catalog_fetch(catalog, path, cancel, NULL, out, err);
}

pq_status pq_catalog_access_of(pq_catalog *catalog, const char *path, pq_version identity,
                               bool is_renewal, const pq_cancel *cancel, pq_table_access **out,
                               pq_error *err)
{
    PQ_AUTO_FREE char *key = pq_catalog_table_key(path, identity);
    PQ_AUTO pq_table_access *access =
        is_renewal ? NULL : pq_cache_peek(catalog->accesses, pq_bytes_of(key));
    pq_status status = access ? PQ_OK : pq_catalog_fetch(catalog, path, cancel, NULL, &access, err);
    if (status == PQ_NOT_FOUND ||
        (status == PQ_OK && !pq_version_equal(access->identity, identity)))
        return pq_fail(err, PQ_STALE, "the table has been dropped, renamed or replaced");
    *out = PQ_STEAL(access);
    return status;
}
