#include "tree/folders.h"

#include "store/catalog/catalog.h"
#include "store/filename.h"
#include "store/path.h"
#include "table/table_format.h"
#include "tree/expiring.h"
#include "tree/source.h"

const pq_node_kind pq_twin_kind = {.traits = PQ_IN_DATASET};

static const pq_lake_format *const formats[] = {
    [PQ_DELTA] = &pq_delta_format,
    [PQ_ICEBERG] = &pq_iceberg_format,
    [PQ_SPARK_STREAM] = &pq_spark_stream_format,
};

typedef struct {
    pq_table_format format;
    bool sought_hidden;
} verdict;

typedef struct {
    pq_tree *tree;
    const char *path;
    bool needs_listing, seeks_hidden;
    const pq_cancel *cancel;
} question;

static bool lists(const pq_listing *listing, bool (*is_wanted)(const char *name))
{
    for (size_t i = 0; i < listing->count; i++)
        if (!listing->entries[i].stat.is_directory && is_wanted(listing->entries[i].name))
            return true;
    return false;
}

static bool is_unlisted(pq_status status)
{
    return status == PQ_NOT_FOUND || status == PQ_DENIED || status == PQ_REFUSED;
}

static pq_expiring_key was_table(const question *q)
{
    return (pq_expiring_key){q->tree, "was table:", q->path};
}

/* A listing says which logs to ask about, but a table's may take many requests. A web server's
 * takes one. So a folder that was a table when we last looked is not listed. */
static pq_status find_listing(const question *q, pq_table_format former, pq_listing **out,
                              pq_error *err)
{
    pq_io_profile io = pq_store_io(q->tree->store);
    if (!io.round_trips)
        return PQ_OK;
    *out = pq_source_listing_at_hand(q->tree, q->path);
    if (*out || former || !(q->needs_listing || io.may_hide_names))
        return PQ_OK;
    pq_status status = pq_source_list(q->tree, q->path, q->cancel, out, err);
    return io.may_hide_names && is_unlisted(status) ? PQ_OK : status;
}

static pq_status load_verdict(void *context, void **object, size_t *bytes, pq_error *err)
{
    const question *q = context;
    pq_tree *tree = q->tree;
    PQ_AUTO pq_listing *listing = NULL;
    PQ_AUTO pq_expiring *last = pq_expiring_peek(was_table(q));
    pq_table_format former = last ? ((const verdict *)last->object)->format : PQ_NO_FORMAT;
    PQ_TRY(find_listing(q, former, &listing, err));
    PQ_AUTO verdict *found = pq_shared_new(sizeof *found, NULL);
    found->sought_hidden = q->seeks_hidden || !pq_store_io(tree->store).may_hide_names ||
                           !listing || !listing->count || lists(listing, pq_table_format_has_uuid);
    PQ_TRY(pq_table_format_find(tree->runtime, tree->store, q->path, listing, found->sought_hidden,
                                former, q->cancel, &found->format, err));
    if (found->format != former)
        pq_expiring_drop(was_table(q));
    if (found->format)
        pq_expiring_put(was_table(q), found, sizeof *found);
    *object = pq_expiring_new(tree, PQ_STEAL(found));
    *bytes = sizeof(pq_expiring) + sizeof(verdict);
    return PQ_OK;
}

static pq_status ask(question q, pq_table_format *out, pq_error *err)
{
    *out = *q.path ? PQ_NO_FORMAT : q.tree->root_format;
    if (*out || q.tree->runtime->settings.ignores_logs)
        return PQ_OK;
    if (pq_store_io(q.tree->store).is_catalog) {
        bool is_table;
        PQ_TRY(pq_catalog_is_table(q.tree->store, q.path, q.cancel, &is_table, err));
        *out = is_table ? PQ_ICEBERG : PQ_NO_FORMAT;
        return PQ_OK;
    }
    pq_expiring_key key = {q.tree, "format:", q.path};
    for (;; pq_expiring_drop(key)) {
        PQ_AUTO pq_expiring *kept = NULL;
        PQ_TRY(pq_expiring_get(key, load_verdict, &q, q.cancel, &kept, err));
        const verdict *found = kept->object;
        *out = found->format;
        if (*out || found->sought_hidden || !q.seeks_hidden)
            return PQ_OK;
    }
}

pq_status pq_folder_format(pq_tree *tree, const char *path, pq_purpose purpose,
                           const pq_cancel *cancel, const pq_lake_format **out, pq_error *err)
{
    pq_table_format format;
    PQ_TRY(ask((question){tree, path, purpose != PQ_TO_LOOK_UP, purpose != PQ_TO_LIST, cancel},
               &format, err));
    *out = formats[format];
    return PQ_OK;
}

/* Like _all/, it has no version until something in it is asked for. */
static pq_node *sibling(const pq_node *node, const pq_node_kind *kind)
{
    pq_cached_stat seen = {.stat.mtime = pq_node_cached_stat(node).stat.mtime};
    return pq_node_get(node->tree, (pq_node_key){.parent = node->key.parent, .kind = kind},
                       node->name, node->path, &seen);
}

pq_node *pq_twin_mirror(const pq_node *twin)
{
    return sibling(twin, &pq_mirror_kind);
}

pq_status pq_folder_as_table(const pq_node *mirror, pq_purpose purpose, const pq_cancel *cancel,
                             pq_node **out, pq_error *err)
{
    const pq_lake_format *format;
    PQ_TRY(pq_folder_format(mirror->tree, mirror->path, purpose, cancel, &format, err));
    *out = format ? sibling(mirror, &pq_twin_kind) : NULL;
    return PQ_OK;
}

/* Gives NULL, or why the folder's files are not shown, to free. Those of a log itself are. */
static pq_status find_table_above(const pq_node *folder, bool seeks_hidden, const pq_cancel *cancel,
                                  char **out, pq_error *err)
{
    pq_tree *tree = folder->tree;
    PQ_AUTO_FREE char *path = pq_strdup(folder->path);
    pq_table_format format = PQ_NO_FORMAT;
    while (!format && !pq_filename_ignored(basename(path), true) && pq_path_climb(path, 1))
        if (ask((question){tree, path, false, seeks_hidden, cancel}, &format, err) != PQ_OK)
            PQ_TRY(pq_cancel_check(cancel, err));
    *out = format ? pq_table_format_explain(tree->store, path, format) : NULL;
    return PQ_OK;
}

static pq_status twin_if_within(const pq_node *mirror, bool seeks_hidden, const pq_cancel *cancel,
                                pq_node **out, pq_error *err)
{
    PQ_AUTO_FREE char *words = NULL;
    PQ_TRY(find_table_above(mirror, seeks_hidden, cancel, &words, err));
    *out = words ? sibling(mirror, &pq_twin_kind) : NULL;
    return PQ_OK;
}

pq_status pq_folder_within_table(const pq_node *mirror, const pq_cancel *cancel, pq_node **out,
                                 pq_error *err)
{
    return twin_if_within(mirror, false, cancel, out, err);
}

static bool is_named_parquet(const char *name)
{
    return pq_filename_naming(name) == PQ_NAMED_PARQUET;
}

pq_status pq_folder_face(const pq_node *mirror, const pq_cancel *cancel, pq_node **out,
                         pq_error *err)
{
    PQ_TRY(pq_folder_as_table(mirror, PQ_TO_LIST, cancel, out, err));
    /* Where it takes requests, we look above only a folder that has files to hide. */
    PQ_AUTO pq_listing *listing = NULL;
    pq_io_profile io = pq_store_io(mirror->tree->store);
    if (!*out && mirror->key.parent && io.round_trips && !io.is_catalog)
        PQ_TRY(pq_source_list(mirror->tree, mirror->path, cancel, &listing, err));
    if (!*out && (!listing || lists(listing, is_named_parquet)))
        PQ_TRY(twin_if_within(mirror, listing && lists(listing, pq_table_format_has_uuid), cancel,
                              out, err));
    if (!*out)
        *out = pq_retain(mirror);
    return PQ_OK;
}

pq_status pq_twin_refuse(const pq_node *twin, const pq_cancel *cancel, pq_error *err)
{
    PQ_AUTO_FREE char *words = NULL;
    PQ_TRY(
        find_table_above(twin, pq_store_io(twin->tree->store).may_hide_names, cancel, &words, err));
    if (words && pq_store_io(twin->tree->store).is_catalog)
        return pq_fail(err, PQ_UNSUPPORTED,
                       "this folder lies within a table, whose files keep rows that were deleted, "
                       "so they are not listed. The table's files.txt names the live ones, and "
                       "each resolves by its path");
    if (words)
        return pq_fail(err, PQ_UNSUPPORTED,
                       "%s. A file here still resolves by its name, and -o table_format=none lists "
                       "them all",
                       words);
    PQ_AUTO_FREE char *where = pq_store_describe(twin->tree->store, twin->path);
    return pq_fail(err, PQ_NOT_FOUND, "%s: it is no longer a table", where);
}

pq_status pq_folder_find_unlisted_root(pq_tree *tree, const pq_cancel *cancel, pq_error *err)
{
    /* An I/O error that was not worth a retry is an answer too: a page that is no index. */
    bool has_answered = is_unlisted(err->status) || err->status == PQ_IO;
    if (!has_answered || !pq_store_io(tree->store).may_hide_names ||
        tree->runtime->settings.ignores_logs ||
        pq_table_format_find(tree->runtime, tree->store, "", NULL, true, PQ_NO_FORMAT, cancel,
                             &tree->root_format, &(pq_error){0}) != PQ_OK)
        return pq_error_status(err);
    return tree->root_format ? PQ_OK : pq_error_status(err);
}
