#include "lake/iceberg/catalog.h"

#include "lake/iceberg/versions.h"
#include "store/catalog/catalog.h"

typedef struct {
    pq_table_log base;
    pq_catalog_table *table;
    char *name;
    pq_table_site site; /* where its files are */
    pq_arena arena;
} catalog_log;

static pq_status open_version(const pq_table_log *base, const pq_version_name *wanted,
                              const pq_cancel *cancel, pq_manifest **out, pq_error *err)
{
    const catalog_log *log = (const catalog_log *)base;
    PQ_AUTO pq_iceberg_metadata *metadata = NULL;
    PQ_AUTO pq_snapshot *snapshot = NULL;
    pq_iceberg_choice choice;
    PQ_TRY(pq_iceberg_metadata_parse(log->table->metadata, log->name, &metadata, err));
    PQ_TRY(pq_iceberg_choose(metadata, wanted, &choice, err));
    PQ_TRY(pq_iceberg_snapshot_open(&log->site, metadata, choice, cancel, &snapshot, err));
    *out = pq_manifest_of_snapshot(snapshot);
    return PQ_OK;
}

static pq_status history(const pq_table_log *base, const pq_cancel *cancel, pq_history *out,
                         pq_error *err)
{
    (void)cancel;
    const catalog_log *log = (const catalog_log *)base;
    PQ_AUTO pq_iceberg_metadata *metadata = NULL;
    PQ_TRY(pq_iceberg_metadata_parse(log->table->metadata, log->name, &metadata, err));
    return pq_iceberg_history(metadata, out, err);
}

static const pq_lake_format format = {"Iceberg", pq_iceberg_catalog_read_log, open_version,
                                      history};

static void destroy(void *object)
{
    catalog_log *log = object;
    pq_release(log->table);
    free(log->name);
    pq_arena_free(&log->arena);
}

pq_status pq_iceberg_catalog_read_log(const pq_table_site *site, const pq_cancel *cancel,
                                      pq_table_log **out, pq_error *err)
{
    PQ_AUTO catalog_log *log = pq_shared_new(sizeof *log, destroy);
    log->name = pq_store_describe(site->store, site->path);
    PQ_TRY(pq_catalog_load(site->store, site->path, cancel, &log->table, err));
    if (pq_site_at_location(site, log->table, &log->arena, &log->site, err) != PQ_OK)
        return pq_fail_at(err, "%s", log->name);
    log->base = (pq_table_log){&format, log->table->version,
                               .memory_bytes = sizeof *log + log->arena.total_bytes +
                                               log->table->metadata->size};
    *out = &PQ_STEAL(log)->base;
    return PQ_OK;
}
