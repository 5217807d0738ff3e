#include "store/catalog/catalog.h"
#include "store/filename.h"
#include "store/lexer.h"
#include "store/path.h"
#include "tree/content.h"
#include "tree/folders.h"
#include "tree/key.h"
#include "tree/max_measure.h"
#include "tree/mtimes.h"
#include "tree/source.h"

static uint64_t ttl_ms(const pq_tree *tree)
{
    double seconds = tree->options.ttl_seconds;
    if (seconds < 0)
        seconds = pq_store_io(tree->store).ttl_seconds;
    return (uint64_t)(PQ_MIN(seconds, UINT32_MAX) * 1000);
}

/* The ways to spell one path share a record. Links are not resolved, so that the record stays with
 * a link that is pointed elsewhere. */
static pq_mtimes *open_mtimes(const pq_tree *tree, const char *source)
{
    PQ_AUTO_FREE char *name = pq_source_public_name(source);
    size_t scheme = pq_lex_starts(name, "file://") ? strlen("file://") : 0;
    PQ_AUTO_FREE char *path = pq_path_tidy(name + scheme);
    PQ_AUTO_FREE char *key = pq_format("mtimes:%s", path);
    return pq_mtimes_open(tree->options.store.disk_cache, pq_bytes_of(key), tree->ttl_ms);
}

/* A glob with no match is a SOURCE that is missing. */
static pq_status check_matches(const pq_node *root, const pq_cancel *cancel, pq_error *err)
{
    PQ_AUTO pq_manifest *manifest = NULL;
    PQ_TRY(pq_source_manifest(root, cancel, &manifest, err));
    return manifest->file_count ? PQ_OK : pq_fail(err, PQ_NOT_FOUND, "%s", manifest->fault.message);
}

static bool is_metadata_file(const char *path)
{
    const char *suffix = strstr(basename(path), ".metadata.json");
    return suffix && (!strcmp(suffix, ".metadata.json") || !strcmp(suffix, ".metadata.json.gz"));
}

/* If SOURCE is one of Iceberg's metadata files, the store's root is the folder above metadata/. A
 * link to one from elsewhere is followed there. */
static pq_status open_store(pq_tree *tree, const char *source, const pq_cancel *cancel,
                            pq_error *err)
{
    if (pq_source_is_catalog(source) && tree->runtime->settings.ignores_logs)
        return pq_fail(err, PQ_UNSUPPORTED,
                       "a catalog has only tables, so -o table_format=none does not apply; to see "
                       "a table's plain files, give its location as SOURCE");
    PQ_AUTO_FREE char *below = NULL;
    PQ_AUTO_FREE char *folder = pq_source_climb(source, 2, &below);
    bool may_be_link = folder && !pq_source_is_remote(source) && !pq_lex_starts(below, "metadata/");
    PQ_AUTO_FREE char *real = may_be_link ? realpath(source, NULL) : NULL;
    if (real && is_metadata_file(real)) {
        free(PQ_STEAL(below));
        free(folder);
        folder = pq_source_climb(real, 2, &below);
    }
    if (folder && is_metadata_file(below) && !tree->runtime->settings.ignores_logs) {
        if (!pq_lex_starts(below, "metadata/") && !tree->options.external_paths)
            return pq_fail(
                err, PQ_UNSUPPORTED,
                "%s is not in a folder named metadata, so nothing says which files are its "
                "table's; put it there, or let it name any file with -o external_paths",
                below);
        tree->metadata_file = PQ_STEAL(below);
        tree->root_format = PQ_ICEBERG;
    }
    PQ_TRY(pq_store_open(tree->runtime, tree->metadata_file ? folder : source, &tree->options.store,
                         cancel, &tree->store, err));
    tree->lake =
        pq_lake_new(tree->runtime, tree->store, &tree->options.store, tree->options.external_paths);
    return PQ_OK;
}

/* It would take requests to find out whether each guess at a SOURCE in a longer path is a table. */
static bool may_be_folder(const char *source)
{
    const char *name = basename(source);
    return !pq_kind_named(name, ~0U) && pq_filename_naming(name) != PQ_NAMED_PARQUET;
}

static pq_status stat_root(pq_tree *tree, const char *source, const pq_cancel *cancel,
                           pq_cached_stat *out, pq_error *err)
{
    const char *path = tree->metadata_file ? tree->metadata_file : "";
    pq_status status = pq_source_stat(tree, path, false, cancel, out, err);
    if (status != PQ_OK && !tree->root_format && may_be_folder(source))
        status = pq_folder_find_unlisted_root(tree, cancel, err);
    if (tree->root_format)
        *out = (pq_cached_stat){.stat = {.is_directory = true, .mtime.tv_sec = time(NULL)}};
    return status;
}

static pq_status open_root(pq_tree *tree, const char *source, const pq_cancel *cancel,
                           pq_error *err)
{
    PQ_TRY(open_store(tree, source, cancel, err));
    tree->ttl_ms = ttl_ms(tree);
    if (tree->options.shows_mtimes)
        tree->mtimes = open_mtimes(tree, source);
    pq_cached_stat seen = {0};
    pq_node_key key = {.kind = &pq_glob_kind};
    if (!pq_store_glob(tree->store)) {
        PQ_TRY(stat_root(tree, source, cancel, &seen, err));
        key.kind = seen.stat.is_directory ? &pq_mirror_kind : &pq_file_kind;
    }
    tree->root = pq_node_get(tree, key, "", "", &seen);
    PQ_AUTO pq_view *view = NULL;
    if (key.kind == &pq_glob_kind)
        PQ_TRY(check_matches(tree->root, cancel, err));
    return seen.stat.is_directory ? PQ_OK : pq_node_view(tree->root, cancel, &view, err);
}

pq_status pq_tree_open(pq_runtime *runtime, const char *source, const pq_tree_options *options,
                       const pq_cancel *cancel, pq_tree **out, pq_error *err)
{
    pq_tree *tree = pq_alloc(1, sizeof *tree);
    pthread_mutex_init(&tree->lock, NULL);
    arc4random_buf(&tree->identity, sizeof tree->identity);
    tree->runtime = runtime;
    tree->options = *options;
    tree->rules = pq_rules_of(runtime, options);
    tree->exports = pq_exports_new();
    tree->results = pq_results_new((pq_results_options){pq_max_measure_admit, tree});
    pq_report_caches_make(tree);
    tree->cells =
        pq_cells_new((pq_cell_options){runtime, options->store.disk_cache, &tree->options.text});
    pq_status status = open_root(tree, source, cancel, err);
    if (status == PQ_OK)
        *out = tree;
    else
        pq_tree_close(tree);
    return status;
}

void pq_tree_close(pq_tree *tree)
{
    if (!tree)
        return;
    pq_tree_rest(tree);
    pq_runtime_drain(tree->runtime);
    pq_cells_free(tree->cells);
    pq_release(tree->root);
    pq_release(tree->latest);
    pq_cache_free(tree->exports);
    pq_results_free(tree->results);
    pq_cache_free(tree->reports_in_memory);
    pq_cache_free(tree->reports_on_disk);
    pq_mtimes_close(tree->mtimes);
    pq_lake_free(tree->lake);
    pq_store_close(tree->store);
    free(tree->metadata_file);
    pthread_mutex_destroy(&tree->lock);
    free(tree);
}

void pq_tree_rest(pq_tree *tree)
{
    pq_cells_rest(tree->cells);
}

pq_node *pq_tree_root(pq_tree *tree)
{
    return pq_retain(tree->root);
}

pq_store *pq_tree_store(pq_tree *tree)
{
    return tree->store;
}

void pq_tree_key(const pq_tree *tree, const char *prefix, pq_buffer *key)
{
    pq_buffer_add_text(key, prefix);
    pq_buffer_add(key, &tree->identity, sizeof tree->identity);
}
