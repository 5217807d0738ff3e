/* Iceberg as a lake format. Its log is only the name and version of a metadata file, which says
 * everything and may be large, so it is read when a version or the history is wanted. */
#include <strings.h>

#include "lake/iceberg/catalog.h"
#include "lake/iceberg/search.h"
#include "lake/iceberg/versions.h"

typedef struct {
    pq_table_log base;
    pq_table_site site;
    pq_iceberg_finding found;
} iceberg_log;

/* The metadata that a log leads to. */
typedef struct {
    pq_iceberg_metadata *metadata;
    const char *path, *doubt;
} newest_metadata;

static void destroy(void *object)
{
    pq_iceberg_finding_free(&((iceberg_log *)object)->found);
}

static pq_version version_of(const pq_iceberg_finding *found)
{
    PQ_AUTO_BUFFER pq_buffer identity = {0};
    pq_buffer_add(&identity, &found->stat.version, sizeof found->stat.version);
    pq_buffer_printf(&identity, "%s\n%s\n%s", found->path, found->doubt ? found->doubt : "",
                     found->challenger ? found->challenger : "");
    PQ_EACH (stranger, &found->strangers)
        pq_buffer_printf(&identity, "\n%s", *stranger);
    return pq_version_of(pq_buffer_bytes(&identity));
}

static pq_status read_log(const pq_table_site *site, const pq_cancel *cancel, pq_table_log **out,
                          pq_error *err)
{
    if (pq_store_io(site->store).is_catalog && !site->metadata_file)
        return pq_iceberg_catalog_read_log(site, cancel, out, err);
    PQ_AUTO iceberg_log *log = pq_shared_new(sizeof *log, destroy);
    PQ_TRY(pq_iceberg_search(site, cancel, &log->found, err));
    log->site = *site;
    log->site.path = pq_arena_copy(&log->found.arena, pq_bytes_of(site->path));
    log->site.metadata_file = NULL;
    log->base = (pq_table_log){&pq_iceberg_format, version_of(&log->found), log->found.stat.ctime,
                               sizeof *log + log->found.arena.total_bytes};
    *out = &PQ_STEAL(log)->base;
    return PQ_OK;
}

static pq_status read_metadata(const iceberg_log *log, const char *path, const pq_stat *stat,
                               const pq_cancel *cancel, pq_iceberg_metadata **out, pq_error *err)
{
    PQ_AUTO pq_blob *file = NULL;
    PQ_TRY(pq_location_read(&(pq_location){.store = log->site.store, .path = path}, stat,
                            PQ_ICEBERG_MOST_METADATA_BYTES, cancel, &file, err));
    PQ_AUTO_FREE char *name = pq_store_describe(log->site.store, path);
    return pq_iceberg_metadata_parse(file, name, out, err);
}

/* A file that a failed commit left in part leaves `out` NULL. */
static pq_status read_sibling(const iceberg_log *log, const char *path, const pq_cancel *cancel,
                              pq_iceberg_metadata **out, pq_error *err)
{
    pq_status status = read_metadata(log, path, NULL, cancel, out, err);
    return status == PQ_CORRUPT || status == PQ_NOT_FOUND ? PQ_OK : status;
}

static pq_status check_same_table(const pq_iceberg_metadata *newest,
                                  const pq_iceberg_metadata *other, const char *path, pq_error *err)
{
    if (other && *newest->uuid && *other->uuid && strcasecmp(newest->uuid, other->uuid) != 0)
        return pq_fail(err, PQ_UNSUPPORTED,
                       "%s and %s differ in their table-uuid, so the folder holds two tables; give "
                       "the metadata file of the one that you mean as SOURCE",
                       newest->name, strrchr(path, '/') + 1);
    return PQ_OK;
}

static int64_t updated_ms(const pq_iceberg_metadata *metadata)
{
    return pq_iceberg_integer(metadata->rest, "last-updated-ms", 0);
}

static pq_status read_newest(const iceberg_log *log, const pq_cancel *cancel, newest_metadata *out,
                             pq_error *err)
{
    const pq_iceberg_finding *found = &log->found;
    *out = (newest_metadata){NULL, found->path, found->doubt};
    PQ_TRY(read_metadata(log, found->path, &found->stat, cancel, &out->metadata, err));
    PQ_EACH (path, &found->strangers) {
        PQ_AUTO pq_iceberg_metadata *stranger = NULL;
        PQ_TRY(read_sibling(log, *path, cancel, &stranger, err));
        PQ_TRY(check_same_table(out->metadata, stranger, *path, err));
    }
    PQ_AUTO pq_iceberg_metadata *challenger = NULL;
    if (found->challenger)
        PQ_TRY(read_sibling(log, found->challenger, cancel, &challenger, err));
    if (challenger && updated_ms(challenger) > updated_ms(out->metadata)) {
        PQ_TRY(check_same_table(out->metadata, challenger, found->challenger, err));
        pq_release(out->metadata);
        *out = (newest_metadata){PQ_STEAL(challenger), found->challenger, PQ_ICEBERG_CATALOG_DOUBT};
    }
    return PQ_OK;
}

static void free_newest(newest_metadata *newest)
{
    pq_release(newest->metadata);
}

#define AUTO_NEWEST __attribute__((cleanup(free_newest)))

static const char *caveat_of(const newest_metadata *newest, pq_arena *arena)
{
    if (!newest->doubt)
        return NULL;
    PQ_AUTO_FREE char *text =
        pq_format("This is a guess, since %s. It is from the newest, %s, which may be of a commit "
                  "that failed or is under way.",
                  newest->doubt, strrchr(newest->path, '/') + 1);
    return pq_arena_copy(arena, pq_bytes_of(text));
}

static pq_status open_version(const pq_table_log *base, const pq_version_name *wanted,
                              const pq_cancel *cancel, pq_manifest **out, pq_error *err)
{
    const iceberg_log *log = (const iceberg_log *)base;
    AUTO_NEWEST newest_metadata newest = {0};
    PQ_TRY(read_newest(log, cancel, &newest, err));
    if (newest.doubt && wanted->kind == PQ_CURRENT_VERSION)
        return pq_fail(
            err, PQ_UNSUPPORTED,
            "%s. Read versions/newest/ to take the newest, which may be of a commit "
            "that failed or is under way; or give as SOURCE the catalog "
            "(iceberg+https://...), or the metadata file that it names. The newest is %s",
            newest.doubt, newest.metadata->name);

    pq_iceberg_choice choice;
    PQ_TRY(pq_iceberg_choose(newest.metadata, wanted, &choice, err));
    pq_table_site site = log->site;
    site.metadata_file = newest.path;
    PQ_AUTO pq_snapshot *snapshot = NULL;
    PQ_TRY(pq_iceberg_snapshot_open(&site, newest.metadata, choice, cancel, &snapshot, err));
    *out = pq_manifest_of_snapshot(snapshot);
    if (wanted->kind != PQ_NUMBERED_VERSION)
        (*out)->caveat = caveat_of(&newest, &(*out)->arena);
    return PQ_OK;
}

static pq_status history(const pq_table_log *base, const pq_cancel *cancel, pq_history *out,
                         pq_error *err)
{
    AUTO_NEWEST newest_metadata newest = {0};
    PQ_TRY(read_newest((const iceberg_log *)base, cancel, &newest, err));
    out->caveat = caveat_of(&newest, &out->arena);
    return pq_iceberg_history(newest.metadata, out, err);
}

const pq_lake_format pq_iceberg_format = {"Iceberg", read_log, open_version, history};
