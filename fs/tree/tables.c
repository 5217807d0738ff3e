/* The tables that anchors stand for, opened on demand and kept in the runtime's cache. */
#include "table/datafile.h"
#include "table/dataset.h"
#include "table/inventory.h"
#include "tree/source.h"

/* A source within both is measured by stat. */
#define SMALL_BYTES PQ_MIB
#define SMALL_VALUES 1000000

/* Its metadata.json would take a noticeable time to write. */
#define LARGE_FOOTER_BYTES PQ_MIB

/* One version of an anchor, opened; or the lasting reason why it cannot be. */
typedef struct pq_opened_table {
    pq_buffer key;
    pq_view *view;
    const pq_node_kind *kind; /* of its anchor */
    pq_manifest *manifest;    /* NULL but for a dataset that opened */
    bool small;
    pq_error fault;
} opened_table;

typedef struct {
    const pq_node *anchor;
    const pq_stat *source;
    const pq_buffer *key;
    const pq_cancel *cancel;
} table_request;

static void destroy_opened(void *object)
{
    opened_table *opened = object;
    pq_buffer_free(&opened->key);
    pq_release(opened->view);
    pq_release(opened->manifest);
}

static bool footer_is_small(const pq_footer *footer)
{
    uint64_t bytes = 0, values = 0;
    for (size_t group = 0; group < footer->group_count; group++) {
        for (uint32_t leaf = 0; leaf < footer->schema.root.leaf_count; leaf++) {
            pq_chunk_info chunk;
            pq_error ignored;
            if (pq_footer_chunk(footer, group, leaf, &chunk, &ignored) != PQ_OK ||
                chunk.uncompressed_bytes < 0 || chunk.values < 0)
                return false;
            bytes += (uint64_t)chunk.uncompressed_bytes;
            values += (uint64_t)chunk.values;
            if (bytes >= SMALL_BYTES || values >= SMALL_VALUES)
                return false;
        }
    }
    return footer->rows < SMALL_VALUES;
}

static bool has_large_footer(const pq_table *table)
{
    return pq_table_largest_footer_bytes(table) >= LARGE_FOOTER_BYTES;
}

static bool is_small(const pq_table *table, const pq_cancel *cancel)
{
    if (pq_table_is_dataset(table) || pq_table_io(table).round_trips || has_large_footer(table))
        return false;
    PQ_AUTO pq_file *file = NULL;
    pq_error ignored;
    return pq_table_part_open_briefly(table, 0, cancel, &file, &ignored) == PQ_OK &&
           footer_is_small(file->footer);
}

static pq_status open_table(const table_request *r, pq_manifest **of, pq_table **out, pq_error *err)
{
    pq_tree *tree = r->anchor->tree;
    const char *path = r->anchor->path;
    if (r->anchor->key.kind == &pq_file_kind)
        return pq_table_open_file(tree->runtime, tree->store, path, r->source, r->cancel, out, err);

    PQ_AUTO pq_manifest *manifest = NULL;
    PQ_TRY(pq_source_manifest(r->anchor, r->cancel, &manifest, err));
    if (!pq_version_equal(manifest->version, r->source->version)) {
        PQ_AUTO_FREE char *name = pq_store_describe(tree->store, path);
        return pq_fail(err, PQ_STALE, "%s: the dataset's files have changed", name);
    }
    PQ_TRY(pq_dataset_open(tree->runtime, tree->store, manifest, &tree->options.dataset, r->cancel,
                           out, err));
    if (manifest->caveat)
        pq_log_add_once(tree->runtime->log, "%s", manifest->caveat);
    *of = PQ_STEAL(manifest);
    return PQ_OK;
}

static pq_status load_table(void *context, void **object, size_t *bytes, pq_error *err)
{
    const table_request *r = context;
    PQ_AUTO pq_table *table = NULL;
    PQ_AUTO pq_manifest *manifest = NULL;
    pq_status status = open_table(r, &manifest, &table, err);
    /* Permission may be granted while the version stays, so a refusal is not remembered. */
    bool is_lasting = status == PQ_INVALID || (pq_datafile_is_bad(status) && status != PQ_DENIED);
    if (status != PQ_OK && !is_lasting)
        return status;

    opened_table *opened = pq_shared_new(sizeof *opened, destroy_opened);
    pq_buffer_add(&opened->key, r->key->data, r->key->size);
    *object = opened;
    *bytes = sizeof *opened + opened->key.capacity;
    if (status != PQ_OK) {
        opened->fault = *err;
        return PQ_OK;
    }
    opened->view = pq_view_of_table(table);
    opened->kind = r->anchor->key.kind;
    opened->manifest = PQ_STEAL(manifest);
    opened->small = is_small(table, r->cancel);
    *bytes += pq_table_memory_bytes(table);
    return PQ_OK;
}

static opened_table *latest_if(pq_tree *tree, const pq_buffer *key)
{
    PQ_LOCK(&tree->lock);
    bool same =
        tree->latest && pq_bytes_equal(pq_buffer_bytes(&tree->latest->key), pq_buffer_bytes(key));
    return same ? pq_retain(tree->latest) : NULL;
}

pq_manifest *pq_source_latest_manifest(const pq_node *anchor)
{
    PQ_LOCK(&anchor->tree->lock);
    const opened_table *latest = anchor->tree->latest;
    const pq_inventory *inventory = latest && latest->manifest ? latest->manifest->inventory : NULL;
    bool is_same =
        inventory && latest->kind == anchor->key.kind && strcmp(inventory->path, anchor->path) == 0;
    return is_same ? pq_retain(latest->manifest) : NULL;
}

static void set_latest(pq_tree *tree, opened_table *opened)
{
    pthread_mutex_lock(&tree->lock);
    opened_table *before = tree->latest;
    tree->latest = pq_retain(opened);
    pthread_mutex_unlock(&tree->lock);
    pq_release(before);
}

pq_status pq_source_enter(const pq_node *anchor, pq_place *place, const pq_cancel *cancel,
                          pq_error *err)
{
    pq_tree *tree = anchor->tree;
    pq_cache *cache = tree->runtime->cache;
    PQ_AUTO_BUFFER pq_buffer key = {0};
    pq_tree_key(tree, "table:", &key);
    pq_buffer_add_text(&key, anchor->path);
    pq_buffer_add(&key, &place->source.version, sizeof(pq_version));

    PQ_AUTO opened_table *opened = pq_cache_peek(cache, pq_buffer_bytes(&key));
    if (!opened)
        opened = latest_if(tree, &key);
    table_request r = {anchor, &place->source, &key, cancel};
    if (!opened && pq_cache_get(cache, pq_buffer_bytes(&key), load_table, &r, cancel,
                                (void **)&opened, err) != PQ_OK) {
        if (err->status != PQ_DENIED)
            return pq_error_status(err);
        place->fault = *err;
        return PQ_OK;
    }
    set_latest(tree, opened);
    place->view = pq_retain(opened->view);
    place->small = opened->small;
    if (opened->view)
        place->large_footer = has_large_footer(pq_view_shape_of(opened->view)->table);
    else
        place->fault = opened->fault;
    return PQ_OK;
}
