#include "tree/source.h"

#include "store/listing.h"
#include "store/path.h"
#include "table/recheck.h"
#include "tree/folders.h"
#include "tree/logs.h"
#include "tree/mtimes.h"
#include "tree/split_nodes.h"

const pq_node_kind pq_glob_kind = {.traits = PQ_IN_DATASET};

typedef struct {
    pq_tree *tree;
    const char *path;
    const pq_cancel *cancel;
    const pq_node *node; /* a manifest's anchor, or the mirror that has splits */
    const pq_config *config;
    pq_manifest *expired; /* or NULL */
} request;

static pq_status load_listing(void *context, void **object, size_t *bytes, pq_error *err)
{
    const request *r = context;
    pq_listing *listing;
    PQ_TRY(pq_store_list(r->tree->store, r->path, r->cancel, &listing, err));
    *object = pq_expiring_new(r->tree, listing);
    *bytes = listing->arena.total_bytes + listing->count * sizeof(pq_entry);
    return PQ_OK;
}

static pq_expiring_key listing_key(const pq_tree *tree, const char *path)
{
    return (pq_expiring_key){tree, "listing:", path};
}

pq_listing *pq_source_listing_at_hand(const pq_tree *tree, const char *path)
{
    PQ_AUTO pq_expiring *kept = pq_expiring_peek(listing_key(tree, path));
    return kept ? pq_retain(kept->object) : NULL;
}

pq_status pq_source_list(pq_tree *tree, const char *path, const pq_cancel *cancel, pq_listing **out,
                         pq_error *err)
{
    if (!pq_store_io(tree->store).round_trips)
        return pq_store_list(tree->store, path, cancel, out, err);
    PQ_AUTO pq_expiring *kept = NULL;
    PQ_TRY(pq_expiring_get(listing_key(tree, path), load_listing,
                           &(request){tree, path, .cancel = cancel}, cancel, &kept, err));
    *out = pq_retain(kept->object);
    return PQ_OK;
}

static pq_status find_splits(const request *r, pq_splits **out, pq_error *err)
{
    pq_tree *tree = r->tree;
    const char *path = r->node->path;
    if (pq_store_io(tree->store).is_catalog)
        return pq_fail(err, PQ_NOT_FOUND, "a catalog has no splits");
    if (r->config)
        return pq_splits_infer(tree->runtime, tree->store, path, r->config, r->cancel, out, err);
    PQ_AUTO pq_listing *listing = NULL;
    PQ_TRY(pq_source_list(tree, path, r->cancel, &listing, err));
    return pq_splits_find(tree->runtime, tree->store, path, listing, r->cancel, out, err);
}

static pq_status load_splits(void *context, void **object, size_t *bytes, pq_error *err)
{
    const request *r = context;
    pq_splits *splits;
    pq_status status = find_splits(r, &splits, err);
    if (status == PQ_STALE) { /* the card has changed since it was listed */
        pq_expiring_drop(listing_key(r->tree, r->node->path));
        status = find_splits(r, &splits, err);
    }
    PQ_TRY(status);
    *object = pq_expiring_new(r->tree, splits);
    *bytes = sizeof *splits + splits->arena.total_bytes + splits->configs.count * sizeof(pq_config);
    return PQ_OK;
}

pq_status pq_source_splits(const pq_node *mirror, const pq_config *config, const pq_cancel *cancel,
                           pq_splits **out, pq_error *err)
{
    PQ_AUTO_FREE char *name =
        pq_format("%s%s%s", mirror->path, config ? "//" : "", config ? config->data_dir : "");
    PQ_AUTO pq_expiring *kept = NULL;
    request r = {mirror->tree, name, cancel, .node = mirror, .config = config};
    PQ_TRY(pq_expiring_get((pq_expiring_key){r.tree, "splits:", name}, load_splits, &r, cancel,
                           &kept, err));
    *out = pq_retain(kept->object);
    return PQ_OK;
}

static bool find_listed(const pq_tree *tree, const char *path, bool loosely, pq_cached_stat *out)
{
    PQ_AUTO_FREE char *parent = pq_strdup(path);
    pq_path_climb(parent, 1);
    PQ_AUTO pq_expiring *kept = pq_expiring_peek(listing_key(tree, parent));
    const pq_listing *listing = kept ? kept->object : NULL;
    if (!listing)
        return false;
    const char *slash = strrchr(path, '/');
    const pq_entry *entry = pq_listing_find(listing, slash ? slash + 1 : path);
    bool exact = entry && (!entry->partial || entry->stat.is_directory);
    if (!exact && !(entry && loosely && !entry->is_broken))
        return false;
    *out = (pq_cached_stat){entry->stat, exact ? kept->expires_ms : 0};
    return true;
}

void pq_source_assign_mtime(const pq_tree *tree, const char *name, pq_stat *stat)
{
    if (!tree->mtimes)
        return;
    const pq_version parts[] = {stat->version, tree->rules};
    pq_version version = pq_version_of((pq_bytes){(const uint8_t *)parts, sizeof parts});
    stat->mtime = pq_mtimes_assign(tree->mtimes, pq_bytes_of(name), version, stat);
}

pq_status pq_source_stat(pq_tree *tree, const char *path, bool loosely, const pq_cancel *cancel,
                         pq_cached_stat *out, pq_error *err)
{
    if (!find_listed(tree, path, loosely, out)) {
        PQ_TRY(pq_store_stat(tree->store, path, cancel, &out->stat, err));
        out->expires_ms = pq_clock_ms() + tree->ttl_ms;
    }
    if (!out->stat.is_directory && out->expires_ms)
        pq_source_assign_mtime(tree, path, &out->stat);
    return PQ_OK;
}

static bool is_dataset(const pq_node *anchor)
{
    return anchor->key.kind->traits & PQ_IN_DATASET;
}

/* Tells a dataset from every other, and from every file. */
static char *dataset_name(const pq_node *anchor)
{
    const pq_source_glob *glob = pq_store_glob(anchor->tree->store);
    if (anchor->key.kind == &pq_version_kind)
        return pq_format("%s//versions/%s/", anchor->path, anchor->name);
    if (glob || anchor->key.kind != &pq_split_kind)
        return pq_format("%s/", glob ? glob->pattern : anchor->path);
    const pq_node *parent = anchor->key.parent;
    return pq_format("%s//%u/%s/%s/", anchor->path, anchor->depth, parent->name, anchor->name);
}

static pq_status make_manifest(const pq_node *anchor, const pq_listing *listing,
                               const pq_cancel *cancel, pq_manifest **out, pq_error *err)
{
    pq_tree *tree = anchor->tree;
    if (pq_store_io(tree->store).is_catalog) {
        PQ_AUTO_FREE char *name = pq_store_describe(tree->store, anchor->path);
        pq_error_set(err, PQ_UNSUPPORTED,
                     "%s is not a table, and a catalog's tables and files are never joined; open "
                     "one table",
                     name);
        *out = pq_manifest_of_fault(err);
        return PQ_OK;
    }
    if (anchor->key.kind == &pq_glob_kind)
        return pq_manifest_of_glob(tree->runtime, tree->store, cancel, out, err);
    if (anchor->key.kind == &pq_split_kind)
        return pq_split_node_manifest(anchor, cancel, out, err);
    return pq_manifest_of_folder(tree->runtime, tree->store, anchor->path, listing, cancel, out,
                                 err);
}

/* A reference to the dataset's last manifest, if nothing has changed since; or NULL. A split's also
 * depends on its card. */
static pq_manifest *recheck_manifest(const request *r)
{
    if (r->node->key.kind == &pq_split_kind)
        return NULL;
    /* The cache may lack room for both a large manifest and its table. */
    PQ_AUTO pq_manifest *last =
        r->expired ? pq_retain(r->expired) : pq_source_latest_manifest(r->node);
    bool holds = last && last->inventory &&
                 pq_inventory_recheck(r->tree->runtime, r->tree->store, last->inventory, r->cancel);
    return holds ? PQ_STEAL(last) : NULL;
}

/* A folder's listing is at hand if it was asked whether it is a table. */
static pq_status load_manifest(void *context, void **object, size_t *bytes, pq_error *err)
{
    const request *r = context;
    PQ_AUTO pq_expiring *listed =
        r->node->key.kind->name ? pq_expiring_peek(listing_key(r->tree, r->node->path)) : NULL;
    pq_manifest *manifest = recheck_manifest(r);
    if (!manifest)
        PQ_TRY(make_manifest(r->node, listed ? listed->object : NULL, r->cancel, &manifest, err));
    pq_expiring *kept = *object = pq_expiring_new(r->tree, manifest);
    if (listed)
        kept->expires_ms = listed->expires_ms;
    *bytes = pq_manifest_memory_bytes(manifest);
    return PQ_OK;
}

/* Of a dataset that has no log. */
static pq_status get_manifest(const pq_node *anchor, const char *name, const pq_cancel *cancel,
                              pq_expiring **out, pq_error *err)
{
    if (anchor->key.kind != &pq_twin_kind && anchor->key.kind != &pq_version_kind) {
        pq_expiring_key key = {anchor->tree, "manifest:", name};
        PQ_AUTO pq_manifest *kept = pq_expiring_peek_object(key);
        request r = {anchor->tree, name, cancel, .node = anchor, .expired = kept};
        return pq_expiring_get(key, load_manifest, &r, cancel, out, err);
    }
    if (pq_twin_refuse(anchor, cancel, err) != PQ_UNSUPPORTED)
        return pq_error_status(err);
    *out = pq_expiring_new(anchor->tree, pq_manifest_of_fault(err));
    return PQ_OK;
}

pq_status pq_source_manifest(const pq_node *anchor, const pq_cancel *cancel, pq_manifest **out,
                             pq_error *err)
{
    PQ_AUTO_FREE char *name = dataset_name(anchor);
    const pq_lake_format *format;
    PQ_TRY(pq_log_format_of(anchor, cancel, &format, err));
    if (format)
        return pq_version_manifest(anchor, name, format, cancel, out, err);
    PQ_AUTO pq_expiring *kept = NULL;
    PQ_TRY(get_manifest(anchor, name, cancel, &kept, err));
    *out = pq_retain(kept->object);
    return PQ_OK;
}

static pq_status stat_files(const pq_node *anchor, const char *name, const pq_cancel *cancel,
                            pq_cached_stat *out, pq_error *err)
{
    PQ_AUTO pq_expiring *kept = NULL;
    PQ_TRY(get_manifest(anchor, name, cancel, &kept, err));
    const pq_manifest *manifest = kept->object;
    /* Only a file system tells when a file last came or went, so elsewhere the times stay zero. */
    *out = (pq_cached_stat){
        {.mtime = manifest->ctime, .ctime = manifest->ctime, .version = manifest->version},
        kept->expires_ms};
    return PQ_OK;
}

static pq_status stat_dataset(const pq_node *anchor, const pq_cancel *cancel, pq_cached_stat *out,
                              pq_error *err)
{
    PQ_AUTO_FREE char *name = dataset_name(anchor);
    const pq_lake_format *format;
    PQ_TRY(pq_log_format_of(anchor, cancel, &format, err));
    PQ_TRY(format ? pq_version_stat(anchor, name, format, cancel, out, err)
                  : stat_files(anchor, name, cancel, out, err));
    pq_source_assign_mtime(anchor->tree, name, &out->stat);
    return PQ_OK;
}

pq_status pq_source_current(pq_node *anchor, const pq_cancel *cancel, pq_cached_stat *out,
                            pq_error *err)
{
    *out = pq_node_cached_stat(anchor);
    if (pq_clock_ms() < out->expires_ms)
        return PQ_OK;
    PQ_TRY(is_dataset(anchor)
               ? stat_dataset(anchor, cancel, out, err)
               : pq_source_stat(anchor->tree, anchor->path, false, cancel, out, err));
    if (out->stat.is_directory) {
        PQ_AUTO_FREE char *name = pq_store_describe(anchor->tree->store, anchor->path);
        return pq_fail(err, PQ_NOT_FOUND, "%s: the file has been replaced by a directory", name);
    }
    pq_node_renew(anchor, out);
    return PQ_OK;
}

void pq_source_doubt(pq_node *anchor)
{
    pq_tree *tree = anchor->tree;
    PQ_AUTO_FREE char *listed = pq_strdup(anchor->path);
    if (is_dataset(anchor)) {
        PQ_AUTO_FREE char *name = dataset_name(anchor);
        pq_expiring_drop((pq_expiring_key){tree, "manifest:", name});
        pq_version_doubt(anchor, name);
    } else {
        pq_path_climb(listed, 1);
    }
    pq_expiring_drop(listing_key(tree, listed));
    pq_node_expire(anchor);
}
