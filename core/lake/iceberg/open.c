/* Making a snapshot from a table's metadata and a manifest list. */
#include "lake/iceberg/snapshot_private.h"
#include "lake/iceberg/versions.h"
#include "text/calendar.h"

/* For the estimate of its memory: a path and a partition; statistics; an arena's first block. */
enum { FILE_TEXT_BYTES = 144, FILE_STATISTICS_BYTES = 256, SECTION_BYTES = 1024 };

static void destroy(void *object)
{
    pq_iceberg_snapshot *self = object;
    for (size_t i = 0; i < self->base.section_count; i++)
        pq_release(self->sections[i].entries);
    pq_release(self->deletes);
    pq_references_free(&self->delete_entries);
    pq_array_free(&self->list.manifests);
    pq_release(self->table.statistics);
    pq_release(self->columns);
    pq_arena_free(&self->arena);
    pthread_mutex_destroy(&self->lock);
}

static const char *keep(pq_iceberg_snapshot *self, const char *text)
{
    return text ? pq_arena_copy(&self->arena, pq_bytes_of(text)) : NULL;
}

static pq_iceberg_snapshot *snapshot_new(const pq_table_site *site,
                                         const pq_iceberg_metadata *metadata)
{
    pq_iceberg_snapshot *self = pq_shared_new(sizeof *self, destroy);
    pthread_mutex_init(&self->lock, NULL);
    pq_cond_init(&self->loaded);
    self->base.methods = &pq_iceberg_snapshot_methods;
    self->base.section_noun = "manifest";
    self->table.site = *site;
    self->table.site.path = keep(self, site->path);
    self->table.site.metadata_file = keep(self, site->metadata_file);
    self->table.site.catalog_path = keep(self, site->catalog_path);
    self->table.site.location = keep(self, site->location);
    self->table.statistics = pq_stash_new(site->runtime, pq_store_disk_cache(site->store));
    self->columns = pq_iceberg_columns_new(metadata);
    self->deletes =
        pq_iceberg_deletes_new(&self->table.site, self->table.origins.places, self->columns);
    return self;
}

/* A snapshot of format version 1 may not say which schema it has. */
static pq_status find_schema(const pq_iceberg_metadata *metadata, const json_t *snapshot,
                             const pq_iceberg_item **out, pq_error *err)
{
    int64_t id = pq_iceberg_integer(snapshot, "schema-id", metadata->current_schema->id);
    *out = pq_iceberg_items_find(&metadata->schemas, id);
    if (!*out)
        return pq_fail(err, PQ_CORRUPT, "it lacks the snapshot's schema, number %lld",
                       (long long)id);
    return PQ_OK;
}

/* Takes all that the metadata says. `snapshot` is left NULL for a table that has none. */
static pq_status describe(pq_iceberg_snapshot *self, const pq_iceberg_metadata *metadata,
                          pq_iceberg_choice choice, json_t **snapshot, pq_buffer *identity,
                          pq_error *err)
{
    if (choice.snapshot)
        PQ_TRY(pq_iceberg_json_parse(choice.snapshot->json, "the snapshot", snapshot, err));
    if (pq_iceberg_text(*snapshot, "key-id"))
        return pq_fail(err, PQ_UNSUPPORTED, "the snapshot is encrypted, which is not supported");
    const pq_iceberg_item *schema;
    pq_field *root;
    PQ_TRY(find_schema(metadata, choice.has_current_schema ? NULL : *snapshot, &schema, err));
    if (pq_iceberg_columns_declare(self->columns, schema, &self->arena, &root, err) != PQ_OK)
        return pq_fail_at(err, "schema %lld", (long long)schema->id);
    PQ_TRY(pq_iceberg_specs_parse(metadata, self->columns, &self->arena, &self->table.specs, err));

    int64_t id = choice.snapshot ? choice.snapshot->id : PQ_ICEBERG_NO_SNAPSHOT;
    int64_t time_ms = pq_iceberg_integer(*snapshot, "timestamp-ms", 0);
    PQ_AUTO_FREE char *label = choice.snapshot ? pq_format("Iceberg table, snapshot %.*s",
                                                           PQ_BYTES_ARG(choice.snapshot->id_text))
                                               : pq_strdup("Iceberg table, with no snapshot");
    self->base.label = keep(self, label);
    self->base.root = root;
    self->base.is_current = id == metadata->current_snapshot_id;
    self->base.time =
        (struct timespec){pq_floor_div(time_ms, 1000), pq_floor_mod(time_ms, 1000) * 1000000};

    /* A later commit may write the same JSON in another way. */
    json_auto_t *fields = pq_jansson_parse(schema->json);
    const char *mapping = pq_iceberg_name_mapping(metadata);
    json_auto_t *parts = json_pack("[s s? O? O?]", metadata->uuid, mapping, fields, *snapshot);
    PQ_AUTO_FREE char *text = json_dumps(parts, JSON_COMPACT | JSON_SORT_KEYS);
    PQ_AUTO_FREE char *place = pq_store_describe(self->table.site.store, self->table.site.path);
    pq_buffer_printf(identity, "%s %s", place, text ? text : metadata->name);
    return PQ_OK;
}

/* Whether the list's counts are to number the files. Some writers have got them wrong, so they must
 * agree with the snapshot's own total; and a lone manifest costs too little to take the risk. */
static bool believes_counts(const pq_iceberg_list *list, const json_t *snapshot)
{
    int64_t files = 0, manifests = 0;
    PQ_EACH (manifest, &list->manifests) {
        if (manifest->has_deletes)
            continue;
        if (manifest->live_files < 0)
            return false;
        files += manifest->live_files;
        manifests++;
    }
    return manifests > 1 && files == pq_iceberg_summary_count(snapshot, "total-data-files", -1);
}

typedef struct {
    const pq_iceberg_snapshot *snapshot;
    bool reads_data;
    const pq_cancel *cancel;
    pq_iceberg_entries **entries; /* for each manifest of the list; NULL if it is left for later */
    _Atomic size_t files;
} first_reads;

static pq_status read_first(void *context, size_t index, pq_error *err)
{
    first_reads *reads = context;
    const pq_iceberg_snapshot *self = reads->snapshot;
    const pq_iceberg_manifest *manifest = &self->list.manifests.items[index];
    size_t files = (size_t)manifest->live_files;
    if (manifest->has_deletes || reads->reads_data) {
        pq_iceberg_entries **entries = &reads->entries[index];
        PQ_TRY(pq_iceberg_entries_read(&self->table, manifest, reads->cancel, entries, err));
        files = (*entries)->data.count + (*entries)->deletes.count;
    }
    reads->files += files;
    if (pq_iceberg_check_room(&self->table, self->list.manifests.count, reads->files, err) != PQ_OK)
        return pq_iceberg_blame(&manifest->location, err);
    return PQ_OK;
}

static pq_status index_deletes(pq_iceberg_snapshot *self, pq_iceberg_entries *const *entries,
                               pq_error *err)
{
    for (size_t i = 0; i < self->list.manifests.count; i++) {
        if (!entries[i] || !entries[i]->deletes.count)
            continue;
        pq_references_add(&self->delete_entries, entries[i]);
        self->base.memory_bytes += entries[i]->arena.total_bytes;
        PQ_EACH (entry, &entries[i]->deletes)
            if (pq_iceberg_deletes_add(self->deletes, entry, err) != PQ_OK)
                return pq_iceberg_blame(&self->list.manifests.items[i].location, err);
        pq_array_free(&entries[i]->deletes);
    }
    pq_iceberg_deletes_freeze(self->deletes);
    return PQ_OK;
}

static void make_sections(pq_iceberg_snapshot *self, pq_iceberg_entries *const *entries)
{
    size_t most = self->list.manifests.count;
    size_t *ends = pq_arena_alloc(&self->arena, most, sizeof *ends);
    self->base.section_ends = ends;
    self->sections = pq_arena_alloc(&self->arena, most, sizeof *self->sections);
    for (size_t i = 0; i < most; i++) {
        const pq_iceberg_manifest *manifest = &self->list.manifests.items[i];
        size_t files = entries[i] ? entries[i]->data.count : (size_t)manifest->live_files;
        if (!files)
            continue;
        pq_iceberg_section *section = &self->sections[self->base.section_count];
        section->manifest = manifest;
        if (entries[i])
            pq_iceberg_section_fill(self, section, entries[i]);
        ends[self->base.section_count++] = self->base.file_count += files;
    }
}

/* The totals alone do not show a list that lost its last manifests. DuckDB has counted delete files
 * as data, others count a repeated path once as they remove it, and later commits inherit that. */
static pq_status check_totals(const pq_iceberg_snapshot *self, const json_t *snapshot,
                              size_t delete_files, pq_error *err)
{
    int64_t data = pq_iceberg_summary_count(snapshot, "total-data-files", 0);
    int64_t deletes = pq_iceberg_summary_count(snapshot, "total-delete-files", 0);
    if (!self->list.may_be_cut ||
        ((int64_t)self->base.file_count >= data && (int64_t)delete_files >= deletes))
        return PQ_OK;
    return pq_fail(err, PQ_CORRUPT,
                   "%s: its manifest list is cut short: the snapshot has %lld data files and %lld "
                   "delete files, but the list leads to %zu and %zu",
                   self->base.label, (long long)data, (long long)deletes, self->base.file_count,
                   delete_files);
}

static pq_status find_files(pq_iceberg_snapshot *self, const json_t *snapshot,
                            const pq_cancel *cancel, pq_error *err)
{
    if (snapshot)
        PQ_TRY(
            pq_iceberg_list_read(&self->table, snapshot, cancel, &self->arena, &self->list, err));
    size_t count = self->list.manifests.count;
    PQ_AUTO_FREE pq_iceberg_entries **entries = pq_alloc(count + 1, sizeof *entries);
    first_reads reads = {self, !believes_counts(&self->list, snapshot), cancel, entries, 0};
    pq_status status =
        pq_pool_for(pq_store_io(self->table.site.store).pool, count, read_first, &reads, err);
    size_t delete_files = 0;
    for (size_t i = 0; i < count; i++)
        delete_files += entries[i] ? entries[i]->deletes.count : 0;
    if (status == PQ_OK)
        status = index_deletes(self, entries, err);
    if (status == PQ_OK)
        make_sections(self, entries);
    for (size_t i = 0; i < count; i++)
        pq_release(entries[i]);
    return status == PQ_OK ? check_totals(self, snapshot, delete_files, err) : status;
}

/* The list's rows are believed if the snapshot's total agrees. A few manifests are as quickly read,
 * which also shows any file that must be refused. */
static uint64_t find_known_rows(const pq_iceberg_snapshot *self, const json_t *snapshot)
{
    int64_t rows = 0;
    if (self->delete_entries.count || self->base.section_count <= PQ_MOST_FILES_AT_ONCE)
        return 0;
    PQ_EACH (manifest, &self->list.manifests)
        if (!manifest->has_deletes &&
            (manifest->live_rows < 0 || __builtin_add_overflow(rows, manifest->live_rows, &rows)))
            return 0;
    return rows == pq_iceberg_summary_count(snapshot, "total-records", -1) ? (uint64_t)rows : 0;
}

static size_t estimate_memory(const pq_iceberg_snapshot *self)
{
    size_t files = self->base.file_count;
    size_t stash_bytes = pq_stash_most_memory_bytes(self->table.statistics);
    return sizeof *self + self->arena.total_bytes + pq_iceberg_columns_memory_bytes(self->columns) +
           pq_iceberg_deletes_memory_bytes(self->deletes) +
           self->list.manifests.capacity * sizeof(pq_iceberg_manifest) +
           self->base.section_count * SECTION_BYTES +
           files * (sizeof(pq_iceberg_data) + FILE_TEXT_BYTES) +
           PQ_MIN(files * FILE_STATISTICS_BYTES, stash_bytes);
}

pq_status pq_iceberg_snapshot_open(const pq_table_site *site, const pq_iceberg_metadata *metadata,
                                   pq_iceberg_choice choice, const pq_cancel *cancel,
                                   pq_snapshot **out, pq_error *err)
{
    PQ_AUTO pq_iceberg_snapshot *self = snapshot_new(site, metadata);
    json_auto_t *snapshot = NULL;
    PQ_AUTO_BUFFER pq_buffer identity = {0};
    if (describe(self, metadata, choice, &snapshot, &identity, err) != PQ_OK)
        return pq_fail_at(err, "%s", metadata->name);
    PQ_TRY(pq_iceberg_origins_find(site, metadata, snapshot, cancel, &self->arena,
                                   &self->table.origins, err));
    for (const char *const *origin = self->table.origins.places; *origin; origin++)
        pq_buffer_printf(&identity, "\n%s", *origin);
    PQ_TRY(find_files(self, snapshot, cancel, err));
    self->base.known_rows = find_known_rows(self, snapshot);
    pq_buffer_add(&identity, &self->list.version, sizeof self->list.version);
    self->base.version = pq_version_of(pq_buffer_bytes(&identity));
    self->base.memory_bytes += estimate_memory(self);
    *out = &PQ_STEAL(self)->base;
    return PQ_OK;
}
