#include "lake/locations.h"

#include "base/array.h"
#include "base/ascii.h"
#include "lake/address.h"
#include "store/cloud.h"
#include "store/path.h"

/* Each has threads, connections and memory for fetched ranges of its own. The local file system
 * is one more. */
enum { MOST_REMOTE_STORES = 15 };

/* A log names many files of one store, so a failure to open that is believed for a while. */
enum { RETRY_MS = 1000 };

typedef struct {
    char *root; /* as a SOURCE */
    pq_store *store;
    pq_error failure; /* if there is no store */
    uint64_t retry_ms;
} external_store;

struct pq_lake {
    pq_runtime *runtime;
    pq_store_options options;
    char *header_file, *ca_file;
    pq_store *own;   /* the mount's */
    pq_address root; /* of that */
    bool external_paths;

    pthread_mutex_t lock;
    PQ_ARRAY(external_store) stores;
};

static external_store *find_store(pq_lake *lake, const char *root)
{
    PQ_EACH (known, &lake->stores)
        if (strcmp(known->root, root) == 0)
            return known;
    return NULL;
}

/* False if the store has yet to be opened. Otherwise `*out` is NULL if `err` is set. */
static bool recall_store(pq_lake *lake, const char *root, pq_store **out, pq_error *err)
{
    PQ_LOCK(&lake->lock);
    external_store *known = find_store(lake, root);
    *out = known ? known->store : NULL;
    if (known) {
        if (!known->store)
            *err = known->failure;
        return known->store || pq_clock_ms() < known->retry_ms;
    }
    if (lake->stores.count > MOST_REMOTE_STORES) {
        pq_error_set(err, PQ_LIMIT, "external paths lead to over %d buckets and hosts",
                     MOST_REMOTE_STORES);
        return true;
    }
    pq_array_push(&lake->stores, (external_store){.root = pq_strdup(root)});
    return false;
}

/* Gives the store to use, which is another thread's if that opened one first. */
static pq_store *keep_store(pq_lake *lake, const char *root, pq_store *opened, const pq_error *err)
{
    PQ_LOCK(&lake->lock);
    external_store *known = find_store(lake, root);
    if (!known->store)
        known->store = opened;
    if (!known->store)
        known->failure = *err;
    known->retry_ms = pq_clock_ms() + RETRY_MS;
    return known->store;
}

/* Of abfss://CONTAINER@ACCOUNT.HOST; empty for a service that names none. */
static pq_bytes account_of(const char *service)
{
    const char *at_sign = strchrnul(service, '@');
    return (pq_bytes){(const uint8_t *)at_sign, strcspn(at_sign, ".")};
}

/* -o endpoint is for SOURCE's own service where that takes one, and otherwise for S3. So one
 * cloud's token never goes to another's endpoint. In Azure it is for one account. */
static bool takes_endpoint(const pq_lake *lake, const char *service)
{
    pq_cloud own = pq_cloud_of_url(lake->root.service);
    pq_bytes account = account_of(service);
    if (own == PQ_AZURE_CLOUD && account.size &&
        !pq_bytes_equal(account_of(lake->root.service), account))
        return false;
    return !pq_bytes_starts(pq_bytes_of(lake->root.service), "hf:") &&
           pq_cloud_of_url(service) == (own ? own : PQ_AWS_CLOUD);
}

/* The store of all of an address's file system, bucket or host; or NULL, with `err` set. */
static pq_store *store_for(pq_lake *lake, const pq_address *address, pq_error *err)
{
    PQ_AUTO_FREE char *root = pq_format("%s/", address->service);
    pq_store *opened = NULL;
    if (recall_store(lake, root, &opened, err))
        return opened;
    pq_store_options options = lake->options;
    if (strcmp(address->service, lake->root.service) != 0)
        options.header_file = NULL; /* its secrets are for SOURCE's host */
    if (!takes_endpoint(lake, address->service))
        options.endpoint = NULL;
    if (pq_store_open(lake->runtime, root, &options, NULL, &opened, err) != PQ_OK)
        opened = NULL;
    pq_store *kept = keep_store(lake, root, opened, err);
    if (kept != opened)
        pq_store_close(opened);
    return kept;
}

static pq_address address_of_root(pq_store *store)
{
    PQ_AUTO_FREE char *name = pq_store_address(store);
    if (pq_store_io(store).has_real_paths) {
        PQ_AUTO_FREE char *path = pq_path_absolute(name);
        PQ_AUTO_FREE char *url = pq_format("file:%s", path);
        return pq_address_parse(pq_bytes_of(url));
    }
    PQ_AUTO_BUFFER pq_buffer decoded = {0};
    pq_bytes_percent_decode(pq_bytes_of(name), &decoded);
    bool has_escapes = pq_bytes_starts(pq_bytes_of(name), "http");
    return pq_address_parse(has_escapes ? pq_buffer_bytes(&decoded) : pq_bytes_of(name));
}

pq_lake *pq_lake_new(pq_runtime *runtime, pq_store *store, const pq_store_options *options,
                     bool external_paths)
{
    pq_lake *lake = pq_alloc(1, sizeof *lake);
    pthread_mutex_init(&lake->lock, NULL);
    lake->runtime = runtime;
    lake->external_paths = external_paths;
    lake->own = store;
    lake->root = address_of_root(store);
    lake->options = *options;
    /* A mount leaves its working directory. */
    if (options->header_file)
        lake->options.header_file = lake->header_file = pq_path_of_setting(options->header_file);
    if (options->ca_file)
        lake->options.ca_file = lake->ca_file = pq_path_of_setting(options->ca_file);
    /* A local store looks at the mount point, which is safe only before it is mounted. */
    if (external_paths) {
        PQ_AUTO_ADDRESS pq_address top = pq_address_parse(pq_bytes_of("file:/"));
        store_for(lake, &top, &(pq_error){0});
    }
    return lake;
}

void pq_lake_free(pq_lake *lake)
{
    if (!lake)
        return;
    PQ_EACH (known, &lake->stores) {
        pq_store_close(known->store);
        free(known->root);
    }
    pq_array_free(&lake->stores);
    pq_address_free(&lake->root);
    free(lake->header_file);
    free(lake->ca_file);
    pthread_mutex_destroy(&lake->lock);
    free(lake);
}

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
    return store_for(site->lake,
                     is_local(address) ? &(pq_address){.service = PQ_LOCAL_SERVICE} : address, err);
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
    pq_stat found;
    if (!stat) {
        PQ_TRY(pq_store_stat(location->store, location->path, cancel, &found, err));
        stat = &found;
    }
    if (stat->is_directory || stat->size > most_bytes) {
        PQ_AUTO_FREE char *name = pq_store_describe(location->store, location->path);
        if (stat->is_directory)
            return pq_fail(err, PQ_CORRUPT, "%s: it is a directory, and not a file", name);
        return pq_fail(err, PQ_LIMIT, "%s: its %llu bytes are over the limit of %llu", name,
                       (unsigned long long)stat->size, (unsigned long long)most_bytes);
    }
    PQ_AUTO pq_object *object = NULL;
    PQ_AUTO pq_blob *blob = NULL;
    PQ_TRY(pq_object_open(location->store, location->path, stat, &object, err));
    PQ_TRY(pq_blob_new(stat->size, &blob, err));
    if (stat->size)
        PQ_TRY(pq_object_read(object, &(pq_range){0, stat->size, blob->data}, 1, cancel, err));
    *out = PQ_STEAL(blob);
    return PQ_OK;
}
