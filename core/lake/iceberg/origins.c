#include "lake/iceberg/origins.h"

#include "lake/address.h"
#include "store/path.h"

/* What is above `folder`, if that has the name of the one that holds the metadata file; or NULL. */
static char *home_of(const char *folder, const char *own_folder)
{
    PQ_AUTO_FREE char *home = pq_strdup(folder);
    for (size_t size = strlen(home); size && home[size - 1] == '/';)
        home[--size] = '\0';
    bool is_alike = strcmp(basename(home), basename(own_folder)) == 0;
    return is_alike && pq_path_climb(home, 1) ? PQ_STEAL(home) : NULL;
}

typedef enum { APART, SAME, INSIDE } relation;

static relation relate(const char *place, const char *location)
{
    if (!place || !location)
        return APART;
    PQ_AUTO_ADDRESS pq_address inner = pq_address_parse(pq_bytes_of(place));
    PQ_AUTO_ADDRESS pq_address outer = pq_address_parse(pq_bytes_of(location));
    const char *below = pq_address_below(&inner, &outer);
    return !below ? APART : *below ? INSIDE : SAME;
}

static bool is_set_apart(const pq_iceberg_metadata *metadata, const char *location,
                         const char *own_folder)
{
    const char *setting =
        pq_iceberg_text(json_object_get(metadata->rest, "properties"), "write.metadata.path");
    PQ_AUTO_FREE char *home = setting ? home_of(setting, own_folder) : NULL;
    return home && relate(home, location) != SAME;
}

/* Some servers deny a name that they lack. */
static pq_status look_for(const pq_table_site *site, const char *folder, const char *name,
                          const pq_cancel *cancel, bool *exists, pq_error *err)
{
    PQ_AUTO_FREE char *path = pq_path_join(folder, name);
    pq_status status = pq_store_stat(site->store, path, cancel, &(pq_stat){0}, err);
    *exists = status == PQ_OK;
    return status == PQ_NOT_FOUND || status == PQ_DENIED || status == PQ_REFUSED ? PQ_OK : status;
}

static char *folder_of(const char *path)
{
    return pq_format("%.*s", (int)PQ_MAX(basename(path) - path - 1, 0), path);
}

pq_status pq_iceberg_origins_find(const pq_table_site *site, const pq_iceberg_metadata *metadata,
                                  const json_t *snapshot, const pq_cancel *cancel, pq_arena *arena,
                                  pq_iceberg_origins *out, pq_error *err)
{
    if (site->location) {
        *out = (pq_iceberg_origins){{pq_arena_copy(arena, pq_bytes_of(site->location))}};
        return PQ_OK;
    }
    const char *location = pq_iceberg_text(metadata->rest, "location");
    const char *list = pq_iceberg_text(snapshot, "manifest-list");
    PQ_AUTO_FREE char *own_folder = folder_of(site->metadata_file);
    PQ_AUTO_FREE char *list_folder = folder_of(list ? list : "");
    PQ_AUTO_FREE char *home = home_of(list_folder, own_folder);
    relation of_home = relate(home, location);

    bool is_location = location && !is_set_apart(metadata, location, own_folder) &&
                       !(list && pq_site_lies_inside(site, location));
    bool is_home = false;
    if (list && home && !(is_location && of_home == SAME))
        PQ_TRY(look_for(site, own_folder, basename(list), cancel, &is_home, err));

    *out = (pq_iceberg_origins){0};
    const char **next = out->places;
    if (is_location && !(is_home && of_home == INSIDE))
        *next++ = pq_arena_copy(arena, pq_bytes_of(location));
    if (is_home)
        *next = pq_arena_copy(arena, pq_bytes_of(home));
    return PQ_OK;
}
