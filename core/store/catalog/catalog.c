#include "store/bucket/url.h"
#include "store/catalog/catalog_private.h"
#include "store/cloud.h"
#include "store/lexer.h"
#include "store/path.h"
#include "store/source.h"

#define SCHEME_FRONT "iceberg+"
#define KNOWN_BYTES (2 * PQ_MIB)
#define ACCESSES_BYTES (2 * PQ_MIB)

bool pq_source_is_catalog(const char *source)
{
    PQ_AUTO_FREE char *url = pq_source_url(source);
    return url && pq_lex_starts(url, SCHEME_FRONT);
}

/* Where a path below a table lies. `*key` is to free. */
static pq_status find_file(pq_catalog *catalog, const pq_catalog_place *place, bool is_check,
                           const pq_cancel *cancel, pq_store **bucket, char **key, pq_error *err)
{
    PQ_AUTO pq_table_access *access = NULL;
    if (!place->table_path)
        return pq_fail(err, PQ_NOT_FOUND, "it is now a namespace");
    PQ_TRY(pq_catalog_access(catalog, place->table_path, is_check, cancel, &access, err));
    if (!pq_cloud_of_url(access->location))
        return pq_fail(err, PQ_NOT_FOUND, "only the files of a table in a bucket resolve by path");
    PQ_AUTO_BUCKET_URL pq_bucket_url location = pq_bucket_url_parse(access->location);
    PQ_AUTO_FREE char *joined = pq_format("%s/%s", location.path, place->below);
    PQ_AUTO_FREE char *tidy = pq_path_tidy(joined);
    *bucket = pq_table_bucket_get(catalog, place->table_path, access->identity, location.name);
    *key = pq_strdup(tidy + (*tidy == '/'));
    return PQ_OK;
}

static pq_status fail_within_table(const pq_catalog_place *place, pq_error *err)
{
    return pq_fail(err, PQ_NOT_FOUND,
                   "%s is not a data file of the table %s; end SOURCE at the table, and give the "
                   "rest as PATH",
                   place->below, place->table_path);
}

static pq_status stat_path(pq_store *store, const char *path, const pq_cancel *cancel, pq_stat *out,
                           pq_error *err)
{
    pq_catalog *catalog = (pq_catalog *)store;
    PQ_AUTO_FREE char *whole = pq_path_join(catalog->root, path), *key = NULL;
    PQ_AUTO_CATALOG_PLACE pq_catalog_place place = {0};
    PQ_TRY(pq_catalog_find(catalog, whole, true, cancel, &place, err));
    *out = (pq_stat){.is_directory = true, .mtime = catalog->opened};
    if (!*place.below)
        return PQ_OK;
    /* A name directly in a table is one of ours, whatever its folder may hold. */
    if (!*path && !strchr(place.below, '/'))
        return fail_within_table(&place, err);
    pq_store *bucket;
    PQ_TRY(find_file(catalog, &place, true, cancel, &bucket, &key, err));
    pq_status status = bucket->backend->stat(bucket, key, cancel, out, err);
    if (!*path && (status == PQ_NOT_FOUND || (status == PQ_OK && out->is_directory)))
        return fail_within_table(&place, err);
    return status;
}

static pq_status list(pq_store *store, unsigned levels_above, const char *path,
                      const pq_cancel *cancel, pq_listing *into, pq_error *err)
{
    pq_catalog *catalog = (pq_catalog *)store;
    if (levels_above)
        return pq_fail(err, PQ_NOT_FOUND, "no folder lies above a catalog");
    PQ_AUTO_FREE char *whole = pq_path_join(catalog->root, path);
    PQ_AUTO_CATALOG_PLACE pq_catalog_place place = {0};
    PQ_TRY(pq_catalog_find(catalog, whole, false, cancel, &place, err));
    return place.table_path ? PQ_OK
                            : pq_catalog_list(catalog, whole, &place.names, cancel, into, err);
}

/* The object is the bucket's, so this backend reads nothing itself. */
static pq_status open_object(pq_store *store, const char *path, const pq_stat *stat,
                             pq_object **out, pq_error *err)
{
    pq_catalog *catalog = (pq_catalog *)store;
    PQ_AUTO_FREE char *whole = pq_path_join(catalog->root, path), *key = NULL;
    PQ_AUTO_CATALOG_PLACE pq_catalog_place place = {0};
    pq_store *bucket;
    PQ_TRY(pq_catalog_find(catalog, whole, false, NULL, &place, err));
    PQ_TRY(find_file(catalog, &place, false, NULL, &bucket, &key, err));
    return bucket->backend->open(bucket, key, stat, out, err);
}

static void close_catalog(pq_store *store)
{
    pq_catalog *catalog = (pq_catalog *)store;
    pq_connections_free(catalog->connections);
    pq_table_buckets_free(catalog);
    pq_rest_close(&catalog->rest);
    pq_cache_free(catalog->known);
    pq_cache_free(catalog->accesses);
    pq_arena_free(&catalog->strings);
    free(catalog->root);
    free(catalog);
}

static const pq_backend backend = {
    .remote = true,
    .is_catalog = true,
    .close = close_catalog,
    .stat = stat_path,
    .list = list,
    .open = open_object,
};

static const char *keep(pq_catalog *catalog, const char *text)
{
    return text ? pq_arena_copy(&catalog->strings, pq_bytes_of(text)) : NULL;
}

/* The header file is for the catalog alone. */
static void keep_options(pq_catalog *catalog, const pq_store_options *options)
{
    PQ_AUTO_FREE char *ca_file = options->ca_file ? pq_path_of_setting(options->ca_file) : NULL;
    catalog->options = *options;
    catalog->options.header_file = catalog->options.warehouse = catalog->options.catalog_prefix =
        NULL;
    catalog->options.ca_file = keep(catalog, ca_file);
    catalog->options.endpoint = keep(catalog, options->endpoint);
    catalog->options.region = keep(catalog, options->region);
    catalog->options.profile = keep(catalog, options->profile);
}

pq_status pq_catalog_open(pq_runtime *runtime, const char *source, const pq_store_options *options,
                          const pq_cancel *cancel, pq_store **out, pq_error *err)
{
    pq_catalog *catalog = pq_alloc(1, sizeof *catalog);
    catalog->base = (pq_store){.backend = &backend,
                               .runtime = runtime,
                               .options = *options,
                               .name = pq_source_public_name(source)};
    catalog->opened.tv_sec = time(NULL);
    catalog->known = pq_cache_new(KNOWN_BYTES);
    catalog->accesses = pq_cache_new(ACCESSES_BYTES);
    catalog->connections = pq_connections_new(runtime->fetch_limit_bytes);
    pthread_mutex_init(&catalog->lock, NULL);
    keep_options(catalog, options);

    PQ_AUTO_FREE char *url = pq_source_url(source);
    const char *below;
    if (pq_rest_open(runtime, url + strlen(SCHEME_FRONT), options, cancel, &catalog->rest, &below,
                     err) != PQ_OK) {
        pq_error_prefix(err, "%s", catalog->base.name);
        pq_store_close(&catalog->base);
        return pq_error_status(err);
    }
    PQ_AUTO_FREE char *absolute = pq_format("/%s", below), *root = pq_path_tidy(absolute);
    catalog->root = pq_strdup(root + (*root == '/'));
    *out = &catalog->base;
    return PQ_OK;
}

pq_status pq_catalog_is_table(pq_store *store, const char *path, const pq_cancel *cancel, bool *out,
                              pq_error *err)
{
    pq_catalog *catalog = (pq_catalog *)store;
    PQ_AUTO_FREE char *whole = pq_path_join(catalog->root, path);
    PQ_AUTO_CATALOG_PLACE pq_catalog_place place = {0};
    if (pq_catalog_find(catalog, whole, false, cancel, &place, err) != PQ_OK)
        return pq_store_blame(store, path, err);
    *out = place.table_path && !*place.below;
    return PQ_OK;
}

pq_status pq_catalog_load(pq_store *store, const char *path, const pq_cancel *cancel,
                          pq_catalog_table **out, pq_error *err)
{
    pq_catalog *catalog = (pq_catalog *)store;
    PQ_AUTO_FREE char *whole = pq_path_join(catalog->root, path);
    PQ_AUTO pq_table_access *access = NULL;
    if (pq_catalog_fetch(catalog, whole, cancel, out, &access, err) != PQ_OK)
        return pq_store_blame(store, path, err);
    return PQ_OK;
}

pq_store *pq_catalog_bucket(pq_store *store, const char *path, pq_version identity,
                            const char *bucket)
{
    pq_catalog *catalog = (pq_catalog *)store;
    PQ_AUTO_FREE char *whole = pq_path_join(catalog->root, path);
    return pq_table_bucket_get(catalog, whole, identity, bucket);
}
