#include "tree/logs.h"

#include "lake/version_name.h"
#include "table/datafile.h"
#include "tree/folders.h"

const pq_node_kind pq_version_kind = {.traits = PQ_IN_DATASET};

typedef struct {
    pq_tree *tree;
    const char *path;
    const pq_lake_format *format;
    const pq_cancel *cancel;
} table_request;

typedef struct {
    pq_table_log *log; /* NULL if there is a fault */
    pq_error fault;
    pq_version version; /* of either */
} read_log;

/* What an anchor was found to be in one version of the log. A snapshot may be large, and its table
 * holds it, so this does not. */
typedef struct {
    pq_version of_log;
    pq_stat stat;
    pq_manifest *manifest; /* unless it has a snapshot */
} stamp;

/* Whether a failure is the table's own, for its error.txt, and not that of a connection. A file
 * that the log lacks is damage, and does not make the table's directory vanish. */
static bool is_fault(pq_error *err)
{
    if (err->status == PQ_NOT_FOUND)
        err->status = PQ_CORRUPT;
    return err->status == PQ_INVALID || pq_datafile_is_bad(err->status);
}

pq_status pq_log_format_of(const pq_node *directory, const pq_cancel *cancel,
                           const pq_lake_format **out, pq_error *err)
{
    const pq_node_kind *kind = directory->key.kind;
    bool is_all = kind == pq_kind_named("_all", PQ_IN_MIRROR);
    *out = NULL;
    if (!is_all && kind != &pq_twin_kind && kind != &pq_version_kind)
        return PQ_OK;
    return pq_folder_format(directory->tree, directory->path,
                            is_all ? PQ_TO_READ_ALL : PQ_TO_LOOK_UP, cancel, out, err);
}

static void destroy_read_log(void *object)
{
    pq_release(((read_log *)object)->log);
}

static pq_status load_log(void *context, void **object, size_t *bytes, pq_error *err)
{
    const table_request *r = context;
    pq_tree *tree = r->tree;
    pq_table_site site = {tree->runtime, tree->lake, tree->store, r->path,
                          .metadata_file = *r->path ? NULL : tree->metadata_file};
    pq_table_log *log = NULL;
    pq_status status = r->format->read_log(&site, r->cancel, &log, err);
    if (status != PQ_OK && !is_fault(err))
        return status;
    read_log *read = pq_shared_new(sizeof *read, destroy_read_log);
    if (status == PQ_OK)
        *read = (read_log){.log = log, .version = log->version};
    else
        *read = (read_log){.fault = *err, .version = pq_version_of(pq_bytes_of(err->message))};
    *object = pq_expiring_new(tree, read);
    *bytes = sizeof *read + (read->log ? read->log->memory_bytes : 0);
    return PQ_OK;
}

static pq_status get_log(table_request r, pq_expiring **out, pq_error *err)
{
    return pq_expiring_get((pq_expiring_key){r.tree, "log:", r.path}, load_log, &r, r.cancel, out,
                           err);
}

pq_status pq_log_stat(const pq_node *directory, const pq_lake_format *format,
                      const pq_cancel *cancel, pq_cached_stat *out, pq_error *fault, pq_error *err)
{
    PQ_AUTO pq_expiring *kept = NULL;
    PQ_TRY(get_log((table_request){directory->tree, directory->path, format, cancel}, &kept, err));
    const read_log *read = kept->object;
    struct timespec ctime = read->log ? read->log->ctime : (struct timespec){0};
    *out = (pq_cached_stat){{.mtime = ctime, .ctime = ctime, .version = read->version},
                            kept->expires_ms};
    *fault = read->fault;
    return PQ_OK;
}

typedef struct {
    const pq_node *anchor;
    const char *name;
    const read_log *read;
    const pq_cancel *cancel;
} version_request;

static pq_status open_version(const version_request *r, pq_manifest **out, pq_error *err)
{
    const pq_table_log *log = r->read->log;
    PQ_AUTO_ARENA pq_arena arena = {0};
    pq_version_name wanted = r->anchor->key.kind == &pq_version_kind
                                 ? pq_version_name_parse(r->anchor->name, &arena)
                                 : (pq_version_name){PQ_CURRENT_VERSION, .text = ""};
    pq_status status = log ? log->format->open(log, &wanted, r->cancel, out, err) : PQ_OK;
    if (status != PQ_OK && !is_fault(err))
        return status;
    if (status != PQ_OK || !log)
        *out = pq_manifest_of_fault(log ? err : &r->read->fault);
    /* The log does not show that a data file was rewritten in place. */
    if ((*out)->snapshot)
        (*out)->version.low += r->anchor->tree->runtime->counters.rewritten_tables;
    return PQ_OK;
}

static void destroy_stamp(void *object)
{
    pq_release(((stamp *)object)->manifest);
}

static pq_expiring_key waiting_snapshot(const pq_node *anchor, const char *name)
{
    return (pq_expiring_key){anchor->tree, "snapshot:", name};
}

static pq_status load_stamp(void *context, void **object, size_t *bytes, pq_error *err)
{
    const version_request *r = context;
    PQ_AUTO pq_manifest *manifest = NULL;
    PQ_TRY(open_version(r, &manifest, err));
    const pq_snapshot *snapshot = manifest->snapshot;
    struct timespec ctime = r->read->log ? r->read->log->ctime : (struct timespec){0};
    ctime = pq_time_later(ctime, manifest->ctime);
    struct timespec mtime = snapshot && snapshot->time.tv_sec > 0 ? snapshot->time : ctime;

    stamp *made = pq_shared_new(sizeof *made, destroy_stamp);
    *made = (stamp){r->read->version,
                    {.mtime = mtime, .ctime = ctime, .version = manifest->version},
                    snapshot ? NULL : pq_retain(manifest)};
    pq_expiring *kept = *object = pq_expiring_new(r->anchor->tree, made);
    *bytes = sizeof *made + (snapshot ? 0 : pq_manifest_memory_bytes(manifest));
    /* A fault may be mended, and a stream's files may change, while the log stays as it is. */
    if (!snapshot)
        return PQ_OK;
    kept->expires_ms = UINT64_MAX;
    pq_expiring_drop(waiting_snapshot(r->anchor, r->name));
    pq_expiring_put(waiting_snapshot(r->anchor, r->name), manifest,
                    pq_manifest_memory_bytes(manifest));
    return PQ_OK;
}

static pq_status get_stamp(version_request r, pq_expiring **out, pq_error *err)
{
    pq_expiring_key key = {r.anchor->tree, "stamp:", r.name};
    PQ_AUTO pq_expiring *before = pq_expiring_peek(key);
    if (before && !pq_version_equal(((const stamp *)before->object)->of_log, r.read->version))
        pq_expiring_drop(key);
    return pq_expiring_get(key, load_stamp, &r, r.cancel, out, err);
}

pq_status pq_version_stat(const pq_node *anchor, const char *name, const pq_lake_format *format,
                          const pq_cancel *cancel, pq_cached_stat *out, pq_error *err)
{
    PQ_AUTO pq_expiring *log = NULL, *kept = NULL;
    PQ_TRY(get_log((table_request){anchor->tree, anchor->path, format, cancel}, &log, err));
    PQ_TRY(get_stamp((version_request){anchor, name, log->object, cancel}, &kept, err));
    *out = (pq_cached_stat){((const stamp *)kept->object)->stat,
                            PQ_MIN(log->expires_ms, kept->expires_ms)};
    return PQ_OK;
}

pq_status pq_version_manifest(const pq_node *anchor, const char *name, const pq_lake_format *format,
                              const pq_cancel *cancel, pq_manifest **out, pq_error *err)
{
    PQ_AUTO pq_expiring *log = NULL, *kept = NULL;
    PQ_TRY(get_log((table_request){anchor->tree, anchor->path, format, cancel}, &log, err));
    version_request r = {anchor, name, log->object, cancel};
    PQ_TRY(get_stamp(r, &kept, err));
    *out = pq_retain(((const stamp *)kept->object)->manifest);
    if (*out)
        return PQ_OK;
    /* The table that is opened from it counts its memory from here on. */
    PQ_AUTO pq_expiring *waiting = pq_expiring_peek(waiting_snapshot(anchor, name));
    pq_expiring_drop(waiting_snapshot(anchor, name));
    *out = waiting ? pq_retain(waiting->object) : NULL;
    return *out ? PQ_OK : open_version(&r, out, err);
}

void pq_version_doubt(const pq_node *anchor, const char *name)
{
    pq_expiring_drop((pq_expiring_key){anchor->tree, "log:", anchor->path});
    pq_expiring_drop((pq_expiring_key){anchor->tree, "stamp:", name});
}

static void destroy_history(void *object)
{
    pq_history *history = object;
    pq_array_free(&history->commits);
    pq_arena_free(&history->arena);
}

typedef struct {
    const pq_place *place;
    const pq_cancel *cancel;
} history_request;

static pq_status load_history(void *context, void **object, size_t *bytes, pq_error *err)
{
    const history_request *h = context;
    table_request r = {h->place->tree, h->place->path, .cancel = h->cancel};
    PQ_AUTO pq_expiring *kept = NULL;
    PQ_TRY(pq_folder_format(r.tree, r.path, PQ_TO_LOOK_UP, r.cancel, &r.format, err));
    if (r.format)
        PQ_TRY(get_log(r, &kept, err));
    const read_log *read = kept ? kept->object : NULL;
    if (!read || !pq_version_equal(read->version, h->place->source.version))
        return pq_fail(err, PQ_STALE, "the table's log has changed");
    if (!read->log) {
        *err = read->fault;
        return pq_error_status(err);
    }
    PQ_AUTO pq_history *history = pq_shared_new(sizeof *history, destroy_history);
    if (read->log->format->history(read->log, r.cancel, history, err) != PQ_OK)
        return err->status = err->status == PQ_NOT_FOUND ? PQ_CORRUPT : err->status;
    *bytes = history->arena.total_bytes + history->commits.capacity * sizeof(pq_commit);
    *object = PQ_STEAL(history);
    return PQ_OK;
}

pq_status pq_log_history(const pq_place *place, const pq_cancel *cancel, pq_history **out,
                         pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer key = {0};
    pq_tree_key(place->tree, "history:", &key);
    pq_buffer_add(&key, &place->source.version, sizeof(pq_version));
    pq_buffer_add_text(&key, place->path);
    return pq_cache_get(place->tree->runtime->cache, pq_buffer_bytes(&key), load_history,
                        &(history_request){place, cancel}, cancel, (void **)out, err);
}
