#include "lake/locations.h"

#include "base/ascii.h"
#include "lake/stores.h"
#include "store/cloud.h"
#include "store/path.h"
#include "store/whole.h"

static pq_location refuse(const pq_table_site *site, const char *name, const char *why,
                          pq_arena *arena)
{
    PQ_AUTO_FREE char *table = pq_store_describe(site->store, site->path);
    PQ_AUTO_FREE char *words = pq_format("%s: its log names %.500s, %s", table, name, why);
    const char *kept = pq_arena_copy(arena, pq_bytes_of(name));
    return (pq_location){NULL, kept, kept, pq_arena_copy(arena, pq_bytes_of(words))};
}

static pq_location locate_within(const pq_table_site *site, const char *below, pq_arena *arena)
{
    if (!*below)
        return refuse(site, ".", "which is the table's own folder, where a file should be", arena);
    PQ_AUTO_FREE char *joined = *site->path ? pq_path_join(site->path, below) : NULL;
    const char *path = pq_arena_copy(arena, pq_bytes_of(joined ? joined : below));
    return (pq_location){site->store, path, path + strlen(path) - strlen(below), NULL};
}

static bool can_be_opened(const char *service)
{
    pq_bytes text = pq_bytes_of(service);
    return pq_bytes_is(text, PQ_LOCAL_SERVICE) || pq_cloud_of_url(service) ||
           pq_bytes_starts(text, "http://") || pq_bytes_starts(text, "https://");
}

static bool is_local(const pq_address *address)
{
    return !*address->service || strcmp(address->service, PQ_LOCAL_SERVICE) == 0;
}

/* A catalog may have keys for any bucket that its table names. */
static pq_store *store_of(const pq_table_site *site, const pq_address *address, pq_error *err)
{
    if (site->catalog_path && pq_cloud_of_url(address->service))
        return pq_catalog_bucket(site->lake->own, site->catalog_path, site->identity,
                                 address->service);
    return pq_lake_store_for(
        site->lake, is_local(address) ? &(pq_address){.service = PQ_LOCAL_SERVICE} : address, err);
}

pq_status pq_site_at_location(const pq_table_site *entry, const pq_catalog_table *table,
                              pq_arena *arena, pq_table_site *out, pq_error *err)
{
    const char *location = table->location;
    PQ_AUTO_ADDRESS pq_address address = pq_address_parse(pq_bytes_of(location));
    if (!address.is_absolute || (!is_local(&address) && !can_be_opened(address.service)))
        return pq_fail(err, PQ_UNSUPPORTED,
                       "the catalog has it at %.500s, which is not an absolute path, in a bucket "
                       "or on a web server",
                       location);
    if (!pq_cloud_of_url(address.service) && !entry->lake->external_paths)
        return pq_fail(err, PQ_UNSUPPORTED,
                       "the catalog has it at %.500s, which is not in a bucket; if you trust the "
                       "catalog, -o external_paths follows such paths",
                       location);
    *out = (pq_table_site){.runtime = entry->runtime,
                           .lake = entry->lake,
                           .path = pq_arena_copy(arena, pq_bytes_of(address.path)),
                           .catalog_path = pq_arena_copy(arena, pq_bytes_of(entry->path)),
                           .location = pq_arena_copy(arena, pq_bytes_of(location)),
                           .identity = table->identity};
    out->store = store_of(out, &address, err);
    return out->store ? PQ_OK : pq_error_status(err);
}

static pq_address folder_of(const pq_table_site *site)
{
    return site->location ? pq_address_parse(pq_bytes_of(site->location))
                          : pq_address_join(&site->lake->root, site->path);
}

static pq_location locate_outside(const pq_table_site *site, const pq_address *address,
                                  pq_arena *arena)
{
    PQ_AUTO_FREE char *name =
        pq_format("%s/%s", is_local(address) ? "" : address->service, address->path);
    if (!is_local(address) && !can_be_opened(address->service))
        return refuse(
            site, name,
            "which is outside the table, and is not local, in a bucket or on a web server", arena);
    if (!site->lake->external_paths)
        return refuse(site, name,
                      "which is outside the table; if you trust the table, -o external_paths "
                      "follows such paths",
                      arena);
    pq_error failure;
    pq_store *store = store_of(site, address, &failure);
    if (!store) {
        PQ_AUTO_FREE char *why = pq_format("which cannot be reached: %s", failure.message);
        return refuse(site, name, why, arena);
    }
    const char *kept = pq_arena_copy(arena, pq_bytes_of(name));
    return (pq_location){store, kept + strlen(kept) - strlen(address->path), kept, NULL};
}

/* A writer may have reached a local table through links that SOURCE does not pass, or the reverse.
 */
static const char *below_real_folder(const pq_table_site *site, const pq_address *address)
{
    PQ_AUTO_FREE char *real = NULL;
    if (!pq_store_io(site->store).has_real_paths ||
        pq_store_real_path(site->store, site->path, &real, &(pq_error){0}) != PQ_OK)
        return NULL;
    pq_address folder = {PQ_LOCAL_SERVICE, real + (*real == '/'), .is_absolute = true};
    return pq_address_below(address, &folder);
}

/* A writer that gave the table a relative place wrote the paths of its neighbours from the same
 * working directory. This makes such a path relative to the table. */
static void rebase_neighbour(pq_address *address, const pq_address *origin)
{
    size_t shared = 0; /* the bytes of the folders that both start with */
    for (size_t i = 0; origin->path[i] && origin->path[i] == address->path[i]; i++)
        if (origin->path[i] == '/')
            shared = i + 1;
    if (address->is_absolute || origin->is_absolute || !shared)
        return;
    PQ_AUTO_BUFFER pq_buffer path = {0};
    for (const char *slash = origin->path + shared - 1; slash; slash = strchr(slash + 1, '/'))
        pq_buffer_add_text(&path, "../");
    pq_buffer_add_text(&path, address->path + shared);
    free(address->path);
    address->path = pq_strdup(pq_buffer_text(&path));
}

pq_location pq_locate(const pq_table_site *site, const char *const *origins, pq_bytes text,
                      pq_arena *arena)
{
    PQ_AUTO_ADDRESS pq_address address = pq_address_parse(text);
    if (text.size && memchr(text.data, '\0', text.size))
        return refuse(site, address.path, "with a NUL byte in it, which no path can have", arena);

    const char *below = NULL;
    for (size_t i = 0; origins && origins[i] && !below; i++) {
        PQ_AUTO_ADDRESS pq_address origin = pq_address_parse(pq_bytes_of(origins[i]));
        below = pq_address_below(&address, &origin);
        if (!below && !origins[i + 1])
            rebase_neighbour(&address, &origin);
    }
    if (!below && !address.is_absolute && !pq_path_within(address.path, ".."))
        below = address.path;
    if (below)
        return locate_within(site, below, arena);

    PQ_AUTO_ADDRESS pq_address folder = folder_of(site);
    PQ_AUTO_ADDRESS pq_address whole = address.is_absolute ? pq_address_join(&address, "")
                                                           : pq_address_join(&folder, address.path);
    if (!site->catalog_path) /* A catalog says itself which account a container is in. */
        pq_address_borrow_account(&whole, &folder);
    below = pq_address_below(&whole, &folder);
    if (!below)
        below = below_real_folder(site, &whole);
    return below ? locate_within(site, below, arena) : locate_outside(site, &whole, arena);
}

bool pq_location_is_outside(const char *name)
{
    return *name == '/' || strstr(name, "://");
}

bool pq_site_lies_inside(const pq_table_site *site, const char *place)
{
    PQ_AUTO_ADDRESS pq_address folder = folder_of(site);
    PQ_AUTO_ADDRESS pq_address around = pq_address_parse(pq_bytes_of(place));
    const char *below = pq_address_below(&folder, &around);
    return below && *below;
}

pq_status pq_location_read(const pq_location *location, const pq_stat *stat, uint64_t most_bytes,
                           const pq_cancel *cancel, pq_blob **out, pq_error *err)
{
    if (location->refusal)
        return pq_fail(err, PQ_UNSUPPORTED, "%s", location->refusal);
    return pq_store_read_whole(location->store, location->path, stat, most_bytes, cancel, out, err);
}
