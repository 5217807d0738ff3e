#include "table/managed.h"

#include "store/path.h"

/* Further than a table's partitions go. A level past the top of a store costs no request. */
enum { LEVELS_ABOVE_ROOT = 12 };

typedef struct {
    const char *format;
    const char *directory; /* in the table's root */
    const char *holding;   /* part of a name in it, where the directory's own name proves nothing */
} marker;

static const marker markers[] = {
    {"a Delta Lake", "_delta_log", NULL},
    {"a Hudi", ".hoodie", NULL},
    {"an Iceberg", "metadata", ".metadata.json"},
};

static bool holds(const pq_listing *listing, const char *part_of_name)
{
    for (size_t i = 0; i < listing->count; i++)
        if (strstr(listing->entries[i].name, part_of_name))
            return true;
    return false;
}

static bool has_directory(const pq_listing *listing, const char *name)
{
    for (size_t i = 0; i < listing->count; i++)
        if (listing->entries[i].stat.is_directory && strcmp(listing->entries[i].name, name) == 0)
            return true;
    return false;
}

static char *name_table(const pq_store *store, const marker *found, const char *marker_path)
{
    PQ_AUTO_FREE char *where = pq_store_describe(store, marker_path);
    return pq_format("%s marks %s table", where, found->format);
}

char *pq_managed_here(const pq_store *store, const char *path, const pq_listing *listing)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    for (const marker *m = markers; m < markers + PQ_COUNT(markers); m++) {
        if (m->holding && strcmp(name, m->directory) == 0 && holds(listing, m->holding))
            return name_table(store, m, path);
        if (!m->holding && has_directory(listing, m->directory)) {
            PQ_AUTO_FREE char *marker_path = pq_path_join(path, m->directory);
            return name_table(store, m, marker_path);
        }
    }
    return NULL;
}

/* Markers are asked for by name, since a directory above may be huge, or closed to listing. */
typedef struct {
    pq_store *store;
    const char *path;
    size_t depth;   /* of `path` below the store's root */
    bool of_target; /* where the path's links lead, and not as it is written */
    const pq_cancel *cancel;
    char **found; /* for each level and marker */
} search;

static pq_status list_marker(const search *s, unsigned levels, const char *name, pq_listing **out,
                             pq_error *err)
{
    if (s->of_target)
        return pq_store_list_above_target(s->store, s->path, levels, name, s->cancel, out, err);
    PQ_AUTO_FREE char *directory = pq_strdup(s->path);
    bool outside = !pq_path_climb(directory, levels);
    PQ_AUTO_FREE char *path = pq_path_join(directory, name);
    return pq_store_list_above(s->store, outside ? levels - (unsigned)s->depth : 0, path, s->cancel,
                               out, err);
}

static pq_status look(void *context, size_t index, pq_error *err)
{
    const search *s = context;
    const marker *m = &markers[index % PQ_COUNT(markers)];
    size_t levels = index / PQ_COUNT(markers) + 1;
    PQ_AUTO pq_listing *listing = NULL;
    pq_status status = list_marker(s, (unsigned)levels, m->directory, &listing, err);
    if (status == PQ_CANCELLED || (status == PQ_IO && pq_store_is_remote(s->store)))
        return status;
    if (status != PQ_OK || (m->holding && !holds(listing, m->holding)))
        return PQ_OK;
    if (!listing->count && pq_store_is_remote(s->store))
        return PQ_OK;
    PQ_AUTO_FREE char *start = pq_store_describe(s->store, s->path);
    s->found[index] = pq_format("%s/, %zu level%s above %s, marks %s table", m->directory, levels,
                                levels == 1 ? "" : "s", start, m->format);
    return PQ_OK;
}

pq_status pq_managed_above(pq_runtime *runtime, pq_store *store, const char *path, bool of_target,
                           const pq_cancel *cancel, char **out, pq_error *err)
{
    size_t depth = *path != '\0';
    for (const char *at = path; *at; at++)
        depth += *at == '/';
    size_t count = (depth + LEVELS_ABOVE_ROOT) * PQ_COUNT(markers);
    PQ_AUTO_FREE char **found = pq_alloc(count, sizeof *found);
    search s = {store, path, depth, of_target, cancel, found};
    pq_status status = pq_pool_for(runtime->io_pool, count, look, &s, err);

    *out = NULL;
    for (size_t i = 0; i < count; i++) {
        if (status == PQ_OK && !*out)
            *out = found[i];
        else
            free(found[i]);
    }
    return status;
}
