/* Gathering a version's files. The log is read newest first, so the first word on a file is the one
 * that counts, and a file that is gone costs only its hashes. */
#include <inttypes.h>

#include "lake/delta/actions.h"
#include "lake/delta/hashes.h"
#include "lake/delta/snapshot.h"
#include "lake/delta/vector.h"

enum { SHARE_OF_MEMORY = 2 };

typedef struct {
    const pq_delta_log *log;
    pq_delta_snapshot *snapshot;
    pq_bytes metadata;
    const char *metadata_path;
    bool has_protocol, allows_mapping;
    bool has_seen_protocol, has_seen_metadata; /* in the commits, and then in the checkpoint */

    pq_hash_map removed;         /* by path and vector: the newest version to remove it, plus one */
    pq_hash_map removed_outside; /* the same, by each tail of a path outside the table */
    pq_hash_map added;           /* by path: see mark_added() */
    pq_hash_map partitions;      /* by text: its number, plus one */
    pq_version files_hash;       /* a sum, since their order depends on the checkpoint */

    pq_arena arena, names; /* `names` is emptied now and then */
    pq_buffer stats, record;
} replay;

/* What tells one file action from another. */
typedef struct {
    pq_location location;
    pq_delta_vector vector;
    pq_version path_hash, hash;
} file_key;

static pq_status read_key(replay *self, const pq_delta_file_action *action, file_key *out,
                          pq_error *err)
{
    if (self->names.total_bytes > 64 * PQ_KIB)
        pq_arena_free(&self->names);
    out->location = pq_delta_locate(&self->log->site, action->path, &self->names);
    if (pq_delta_vector_parse(action->vector, &out->vector, err) != PQ_OK)
        return pq_fail_at(err, "%s", out->location.name);
    out->path_hash = pq_version_of(pq_bytes_of(out->location.name));
    out->hash = pq_hash_both(out->path_hash, out->vector.id);
    return PQ_OK;
}

static void note_removal(pq_hash_map *map, pq_version hash, int64_t version)
{
    uint64_t *after = pq_hash_map_at(map, hash);
    *after = PQ_MAX(*after, (uint64_t)version + 1);
}

static pq_status note_remove(replay *self, const pq_delta_action *action, pq_error *err)
{
    file_key key;
    PQ_TRY(read_key(self, &action->remove, &key, err));
    note_removal(&self->removed, key.hash, action->entry->version);
    const char *tail = pq_location_is_outside(key.location.name) ? key.location.name : "";
    while ((tail = strchr(tail, '/')))
        note_removal(&self->removed_outside, pq_version_of(pq_bytes_of(++tail)),
                     action->entry->version);
    return PQ_OK;
}

/* Only a path's newest add counts, even if it has since been removed. Within a version there is no
 * order, so two live adds with different vectors cannot be told apart. The mark is the low half of
 * the version, and then an odd hash of the vector's id, or GONE. */
static pq_status mark_added(replay *self, const file_key *key, int64_t version, bool is_removed,
                            bool *counts, pq_error *err)
{
    enum { GONE = 2 };
    uint64_t mark =
        (uint64_t)version << 32 | (is_removed ? GONE : (uint32_t)key->vector.id.low | 1);
    uint64_t *known = pq_hash_map_at(&self->added, key->path_hash);
    bool is_same_version = *known >> 32 == mark >> 32;
    bool is_newest = !*known || (is_same_version && (uint32_t)*known == GONE);
    if (is_newest)
        *known = mark;
    *counts = is_newest && !is_removed;
    if (is_same_version && !is_removed && *known != mark)
        return pq_fail(err, PQ_CORRUPT, "it adds %s twice, with different deletion vectors",
                       key->location.name);
    return PQ_OK;
}

static void keep_location(const pq_location *location, pq_arena *arena, pq_logged_file *out)
{
    pq_bytes path = pq_bytes_of(location->path), name = pq_bytes_of(location->name);
    out->store = location->store;
    out->path = pq_arena_copy(arena, path);
    bool path_ends_with_name =
        name.size <= path.size && !memcmp(path.data + path.size - name.size, name.data, name.size);
    out->name =
        path_ends_with_name ? out->path + path.size - name.size : pq_arena_copy(arena, name);
    if (location->refusal)
        out->refusal = pq_arena_copy(arena, pq_bytes_of(location->refusal));
}

static size_t number_partition(replay *self, pq_bytes json, pq_version hash)
{
    uint64_t *after = pq_hash_map_at(&self->partitions, hash);
    if (!*after) {
        pq_array_push(&self->snapshot->partitions,
                      (pq_delta_partition){.json = pq_arena_keep(&self->arena, json)});
        *after = self->snapshot->partitions.count;
    }
    return *after - 1;
}

static pq_status add_file(replay *self, const pq_delta_file_action *add, const file_key *key,
                          pq_error *err)
{
    pq_bytes stats = pq_delta_stats_of(add, &self->stats);
    pq_version partition_hash = pq_version_of(add->partition_values);
    pq_delta_file file = {
        .logged = {.rows = pq_delta_stats_rows(stats), .deleted = key->vector.cardinality},
        .vector_bytes = (uint32_t)add->vector.size,
        .stats_bytes = (uint32_t)stats.size,
        .partition = number_partition(self, add->partition_values, partition_hash),
    };
    if (file.logged.rows >= 0 && file.logged.deleted > file.logged.rows)
        return pq_fail(err, PQ_CORRUPT, "it deletes %" PRId64 " of the %" PRId64 " rows of %s",
                       file.logged.deleted, file.logged.rows, key->location.name);
    if (add->partition_values.data && add->partition_values.data[0] != '{')
        return pq_fail(err, PQ_CORRUPT, "the partitionValues of %s are not a map",
                       key->location.name);
    int64_t bytes = 0;
    pq_json_integer(add->size, &bytes);
    pq_json_integer(add->modification_time, &file.modification_time);
    file.logged.bytes = (uint64_t)PQ_MAX(bytes, 0);
    keep_location(&key->location, &self->snapshot->arena, &file.logged);

    pq_ticket ticket;
    self->record.size = 0;
    pq_buffer_add(&self->record, add->vector.data, add->vector.size);
    pq_buffer_add(&self->record, stats.data, stats.size);
    PQ_TRY(pq_stash_put(self->snapshot->stash, pq_buffer_bytes(&self->record), &ticket, err));
    file.record = ticket.offset;
    pq_array_push(&self->snapshot->files, file);

    pq_version figures = {file.logged.bytes, (uint64_t)file.modification_time};
    pq_version hash = pq_hash_both(pq_hash_both(key->hash, partition_hash), figures);
    self->files_hash = (pq_version){self->files_hash.high + hash.high,
                                    self->files_hash.low + hash.low + !file.logged.refusal};
    return PQ_OK;
}

/* A remove acts only on older versions, since a commit's actions have no order. */
static pq_status note_add(replay *self, const pq_delta_action *action, pq_error *err)
{
    file_key key;
    bool counts;
    int64_t version = action->entry->version;
    PQ_TRY(read_key(self, &action->add, &key, err));
    bool is_removed = pq_hash_map_get(&self->removed, key.hash) > (uint64_t)version + 1;
    PQ_TRY(mark_added(self, &key, version, is_removed, &counts, err));
    if (counts && pq_hash_map_get(&self->removed_outside, key.path_hash) > (uint64_t)version + 1)
        return pq_fail(err, PQ_UNSUPPORTED,
                       "it adds %s, and a later commit removes a file of that name from another "
                       "place; if the table was moved, its rows may be deleted ones",
                       key.location.name);
    return counts ? add_file(self, &action->add, &key, err) : PQ_OK;
}

static pq_status check_memory(const replay *self, pq_error *err)
{
    const pq_delta_snapshot *snapshot = self->snapshot;
    uint64_t bytes =
        snapshot->files.count * sizeof *snapshot->files.items + snapshot->arena.total_bytes +
        self->arena.total_bytes + pq_hash_map_memory_bytes(&self->removed) +
        pq_hash_map_memory_bytes(&self->removed_outside) + pq_hash_map_memory_bytes(&self->added) +
        pq_hash_map_memory_bytes(&self->partitions);
    if (bytes <= self->log->site.runtime->settings.memory_bytes / SHARE_OF_MEMORY)
        return PQ_OK;
    return pq_fail(err, PQ_LIMIT,
                   "the table's list of files, with %zu so far, takes over half of -o memory",
                   snapshot->files.count);
}

static pq_status visit(void *context, const pq_delta_action *action, pq_error *err)
{
    replay *self = context;
    self->has_seen_protocol |= action->protocol.data != NULL;
    self->has_seen_metadata |= action->metadata.data != NULL;
    if (action->protocol.data && !self->has_protocol) {
        self->has_protocol = true;
        PQ_TRY(pq_delta_protocol_check(action->protocol, &self->allows_mapping, err));
    }
    if (action->metadata.data && !self->metadata.data) {
        self->metadata = pq_arena_keep(&self->arena, action->metadata);
        self->metadata_path = pq_arena_copy(&self->arena, pq_bytes_of(action->entry->path));
    }
    if (action->remove.path.data)
        PQ_TRY(note_remove(self, action, err));
    if (action->add.path.data)
        PQ_TRY(note_add(self, action, err));
    return check_memory(self, err);
}

/* `path` is of what should have held them. */
static pq_status check_seen(const replay *self, const char *path, pq_error *err)
{
    if (self->has_seen_protocol && self->has_seen_metadata)
        return PQ_OK;
    pq_error_set(err, PQ_CORRUPT, "it has no %s action",
                 self->has_seen_protocol ? "metaData" : "protocol");
    return pq_store_blame(self->log->site.store, path, err);
}

static pq_status read_segment(replay *self, const pq_delta_segment *segment,
                              const pq_cancel *cancel, bool *blames_checkpoint, pq_error *err)
{
    pq_delta_visitor visitor = {.visit = visit, .context = self, .cancel = cancel};
    PQ_TRY(pq_delta_read_json(self->log, segment->commits, segment->commit_count, true, &visitor,
                              err));
    if (!segment->checkpoint)
        return check_seen(self, self->log->folder, err);
    self->has_seen_protocol = self->has_seen_metadata = false;
    pq_status status = pq_delta_read_checkpoint(self->log, segment->checkpoint, &visitor, err);
    if (status == PQ_OK)
        status = check_seen(self, segment->checkpoint->path, err);
    *blames_checkpoint = status == PQ_CORRUPT || status == PQ_SHORT || status == PQ_NOT_FOUND ||
                         status == PQ_UNSUPPORTED;
    return status;
}

static pq_status finish(replay *self, const pq_delta_segment *segment, pq_error *err)
{
    pq_delta_snapshot *snapshot = self->snapshot;
    const pq_table_site *site = &self->log->site;
    if (pq_delta_schema_read(self->metadata, self->allows_mapping, &snapshot->arena,
                             &snapshot->schema, err) != PQ_OK)
        return pq_store_blame(site->store, self->metadata_path, err);
    if (pq_delta_snapshot_finish(snapshot, segment->version, err) != PQ_OK)
        return pq_delta_blame_table(self->log, err);

    PQ_AUTO_FREE char *table = pq_store_describe(site->store, site->path);
    PQ_AUTO_FREE char *name =
        pq_format("%s %" PRId64 " %d", table, segment->version, self->allows_mapping);
    pq_version definition =
        pq_hash_both(pq_version_of(pq_bytes_of(name)), pq_version_of(self->metadata));
    snapshot->base.version = pq_hash_both(definition, self->files_hash);
    snapshot->base.time = segment->time;
    snapshot->base.is_current = segment->version == self->log->newest;
    return PQ_OK;
}

pq_status pq_delta_replay(const pq_delta_log *log, const pq_delta_segment *segment,
                          const pq_cancel *cancel, pq_delta_snapshot **out, bool *blames_checkpoint,
                          pq_error *err)
{
    PQ_AUTO pq_delta_snapshot *snapshot = pq_delta_snapshot_new(&log->site);
    replay self = {.log = log, .snapshot = snapshot};
    *blames_checkpoint = false;
    pq_status status = read_segment(&self, segment, cancel, blames_checkpoint, err);
    pq_hash_map_free(&self.removed);
    pq_hash_map_free(&self.removed_outside);
    pq_hash_map_free(&self.added);
    pq_hash_map_free(&self.partitions);
    if (status == PQ_OK)
        status = finish(&self, segment, err);
    pq_arena_free(&self.arena);
    pq_arena_free(&self.names);
    pq_buffer_free(&self.stats);
    pq_buffer_free(&self.record);
    if (status == PQ_OK)
        *out = PQ_STEAL(snapshot);
    return status;
}
