/* Which manifests a snapshot has. */
#include "lake/iceberg/manifests.h"

typedef struct {
    const pq_iceberg_table *table;
    pq_arena *arena;
    pq_iceberg_list *list;
    size_t commits;
    int64_t last_snapshot_id;
} lister;

pq_status pq_iceberg_check_room(const pq_iceberg_table *table, size_t manifests, size_t files,
                                pq_error *err)
{
    enum { MANIFEST_BYTES = 1500, FILE_BYTES = 300 };
    if (manifests * MANIFEST_BYTES + files * FILE_BYTES <=
        table->site.runtime->settings.memory_bytes / 2)
        return PQ_OK;
    return pq_fail(err, PQ_LIMIT,
                   "the snapshot's manifests and files, %zu so far, take over half of -o memory",
                   manifests + files);
}

pq_status pq_iceberg_avro_read(const pq_location *location, const pq_cancel *cancel, pq_blob **out,
                               pq_error *err)
{
    pq_status status =
        pq_location_read(location, NULL, PQ_ICEBERG_MOST_AVRO_BYTES, cancel, out, err);
    if (status != PQ_NOT_FOUND)
        return status;
    pq_error_set(err, PQ_IO, "the snapshot needs this file, which is missing: it may have expired");
    return pq_iceberg_blame(location, err);
}

pq_status pq_iceberg_blame(const pq_location *location, pq_error *err)
{
    return location->store ? pq_store_blame(location->store, location->path, err)
                           : pq_fail_at(err, "%s", location->name);
}

static bool is_false(const pq_avro_value *record, int32_t id, const char *name)
{
    const pq_avro_value *value = pq_avro_get(record, id, name);
    return value->kind == PQ_AVRO_BOOLEAN && !value->integer;
}

/* Missing bounds should mean that every value is null or NaN, but some writers never give any. */
static const pq_iceberg_summary *read_summaries(const pq_avro_value *array, size_t count,
                                                pq_arena *arena)
{
    if (array->kind != PQ_AVRO_ARRAY || !count || (uint64_t)array->integer != count)
        return NULL;
    pq_iceberg_summary *summaries = pq_arena_alloc(arena, count, sizeof *summaries);
    pq_avro_items items;
    pq_avro_items_start(&items, array->type, array->bytes);
    const pq_avro_value *item;
    for (size_t i = 0; i < count && (item = pq_avro_items_next(&items)); i++)
        summaries[i] = (pq_iceberg_summary){
            .lower = pq_arena_keep(arena, pq_iceberg_get_bytes(item, 510, "lower_bound")),
            .upper = pq_arena_keep(arena, pq_iceberg_get_bytes(item, 511, "upper_bound")),
            .has_no_nulls = is_false(item, 509, "contains_null"),
            .has_no_nans = is_false(item, 518, "contains_nan")};
    return summaries;
}

static pq_status add_manifest(lister *l, pq_bytes path, pq_iceberg_manifest manifest, pq_error *err)
{
    if (!path.data)
        return pq_fail(err, PQ_CORRUPT, "a manifest has no path");
    PQ_TRY(pq_iceberg_check_room(l->table, l->list->manifests.count, 0, err));
    manifest.location = pq_locate(&l->table->site, l->table->origins.places, path, l->arena);
    manifest.commit = l->commits;
    manifest.position = l->list->manifests.count;
    pq_array_push(&l->list->manifests, manifest);
    l->list->may_be_cut |= manifest.live_files < 0;
    return PQ_OK;
}

static pq_status add_line(lister *l, const pq_avro_value *line, pq_error *err)
{
    if (pq_iceberg_get_bytes(line, 519, "key_metadata").size)
        return pq_fail(err, PQ_UNSUPPORTED, "its manifests are encrypted, which is not supported");
    int64_t content = pq_iceberg_get_integer(line, 517, "content", 0);
    if (content != 0 && content != 1)
        return pq_fail(err, PQ_UNSUPPORTED, "a manifest has content %lld, neither data nor deletes",
                       (long long)content);
    int64_t added = pq_iceberg_get_integer(line, 504, "added_files_count", -1);
    int64_t existing = pq_iceberg_get_integer(line, 505, "existing_files_count", -1);
    int64_t added_rows = pq_iceberg_get_integer(line, 512, "added_rows_count", -1);
    int64_t existing_rows = pq_iceberg_get_integer(line, 513, "existing_rows_count", -1);
    bool is_counted = (uint64_t)added <= INT32_MAX && (uint64_t)existing <= INT32_MAX;
    pq_iceberg_manifest manifest = {
        .has_deletes = content,
        .live_files = is_counted ? added + existing : -1,
        .live_rows =
            (uint64_t)added_rows <= INT64_MAX / 2 && (uint64_t)existing_rows <= INT64_MAX / 2
                ? added_rows + existing_rows
                : -1,
        .bytes = pq_iceberg_get_integer(line, 501, "manifest_length", 0),
        .sequence = pq_iceberg_get_integer(line, 515, "sequence_number", 0),
        .min_sequence = pq_iceberg_get_integer(line, 516, "min_sequence_number", 0)};
    PQ_TRY(pq_iceberg_specs_find(l->table->specs,
                                 pq_iceberg_get_integer(line, 502, "partition_spec_id", -1),
                                 &manifest.spec, err));
    manifest.summaries =
        read_summaries(pq_avro_get(line, 507, "partitions"), manifest.spec->field_count, l->arena);

    int64_t snapshot_id = pq_iceberg_get_integer(line, 503, "added_snapshot_id", 0);
    l->commits += snapshot_id != l->last_snapshot_id;
    l->last_snapshot_id = snapshot_id;
    return add_manifest(l, pq_iceberg_get_bytes(line, 500, "manifest_path"), manifest, err);
}

static pq_status add_lines(lister *l, pq_bytes file, pq_error *err)
{
    PQ_AUTO pq_avro_reader *reader = NULL;
    PQ_TRY(pq_avro_open(file, l->table->site.runtime->cache, &reader, err));
    for (const pq_avro_value *line;;) {
        PQ_TRY(pq_avro_next(reader, &line, err));
        if (!line)
            break;
        PQ_TRY(add_line(l, line, err));
    }
    l->list->may_be_cut |= pq_avro_may_be_cut(reader);
    return PQ_OK;
}

static pq_status read_list_file(lister *l, pq_bytes path, const pq_cancel *cancel, pq_error *err)
{
    pq_location location = pq_locate(&l->table->site, l->table->origins.places, path, l->arena);
    PQ_AUTO pq_blob *file = NULL;
    PQ_TRY(pq_iceberg_avro_read(&location, cancel, &file, err));
    l->list->version = pq_version_of(pq_blob_bytes(file));
    if (add_lines(l, pq_blob_bytes(file), err) != PQ_OK)
        return pq_iceberg_blame(&location, err);
    return PQ_OK;
}

/* Format version 1 may list them in the metadata, and has no sequence numbers. */
static pq_status read_inline(lister *l, const json_t *paths, pq_error *err)
{
    if (!json_is_array(paths))
        return pq_fail(err, PQ_CORRUPT, "the snapshot has no manifest-list");
    for (; l->commits < json_array_size(paths); l->commits++)
        PQ_TRY(add_manifest(l, pq_jansson_bytes(json_array_get(paths, l->commits)),
                            (pq_iceberg_manifest){.live_files = -1, .live_rows = -1}, err));
    return PQ_OK;
}

/* Where sequence numbers do not tell, writers put the newest commit's manifests first. */
static int compare_ages(const void *left, const void *right)
{
    const pq_iceberg_manifest *a = left, *b = right;
    if (a->min_sequence != b->min_sequence)
        return a->min_sequence < b->min_sequence ? -1 : 1;
    if (a->commit != b->commit)
        return a->commit > b->commit ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

pq_status pq_iceberg_list_read(const pq_iceberg_table *table, const json_t *snapshot,
                               const pq_cancel *cancel, pq_arena *arena, pq_iceberg_list *out,
                               pq_error *err)
{
    lister l = {.table = table, .arena = arena, .list = out};
    pq_bytes path = pq_jansson_bytes(json_object_get(snapshot, "manifest-list"));
    if (path.data)
        PQ_TRY(read_list_file(&l, path, cancel, err));
    else if (read_inline(&l, json_object_get(snapshot, "manifests"), err) != PQ_OK)
        return pq_store_blame(
            table->site.store,
            table->site.metadata_file ? table->site.metadata_file : table->site.path, err);
    if (out->manifests.count)
        qsort(out->manifests.items, out->manifests.count, sizeof *out->manifests.items,
              compare_ages);
    return PQ_OK;
}
