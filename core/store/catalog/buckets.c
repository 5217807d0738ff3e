/* A bucket as one table may read it. Snapshots point at it for as long as they like, so it holds
 * nothing but names, and borrows a connection for each call or open file. */
#include <uthash.h>

#include "store/catalog/catalog_private.h"
#include "store/catalog/grant.h"
#include "store/cloud.h"
#include "store/path.h"

typedef struct pq_table_bucket {
    pq_store base;
    pq_catalog *catalog;
    char *table_path;
    pq_version identity;
    char *key; /* all three */
    UT_hash_handle hh;
} table_bucket;

/* The context of a connection's vended keys. Shared. */
typedef struct {
    const table_bucket *bucket;
    char *url;            /* of a file that they are for */
    char *place;          /* its bucket, with the account that the connection goes to */
    pq_credential *first; /* until it is handed over */
} vendor;

typedef struct {
    const table_bucket *bucket;
    const char *url;
    const pq_grant *grant;
    const pq_cancel *cancel;
} request;

typedef struct {
    pq_object base;
    pq_connection *connection;
    pq_object *inner;
} borrowed_object;

static void destroy_vendor(void *object)
{
    vendor *self = object;
    free(self->url);
    free(self->place);
    pq_release(self->first);
}

/* Every catalog that vends keys does so with a load, but not all have a route for keys alone. */
static pq_status load_keys(void *context, const pq_cancel *cancel, pq_credential **out,
                           pq_error *err)
{
    vendor *self = context;
    PQ_AUTO pq_credential *first = PQ_STEAL(self->first);
    if (first && (!first->expires_at || time(NULL) < first->expires_at)) {
        *out = PQ_STEAL(first);
        return PQ_OK;
    }
    PQ_AUTO pq_table_access *access = NULL;
    PQ_AUTO_GRANT pq_grant grant = {0};
    const table_bucket *bucket = self->bucket;
    if (pq_catalog_access_of(bucket->catalog, bucket->table_path, bucket->identity, true, cancel,
                             &access, err) != PQ_OK)
        return pq_fail_at(err, "the catalog did not renew the keys of %s", bucket->table_path);
    PQ_TRY(pq_grant_find(access, self->url, time(NULL), &grant, err));
    if (strcmp(grant.bucket, self->place) != 0)
        return pq_fail(err, PQ_REFUSED, "the catalog now puts it in %s", grant.bucket);
    *out = PQ_STEAL(grant.keys);
    return *out ? PQ_OK : pq_fail(err, PQ_REFUSED, "the catalog no longer vends keys for it");
}

/* The user's endpoint and region are for S3, and come before the catalog's, which may be names that
 * only its own network knows. The user's keys never go to an endpoint that the catalog chose. */
static pq_status connect_bucket(void *context, pq_store **out, void **kept, pq_error *err)
{
    const request *r = context;
    const pq_catalog *catalog = r->bucket->catalog;
    pq_store_options options = catalog->options;
    if (pq_cloud_of_url(r->url) != PQ_AWS_CLOUD)
        options.endpoint = NULL;
    if (!options.region)
        options.region = r->grant->region;
    if (!options.endpoint && r->grant->endpoint) {
        options.endpoint = r->grant->endpoint;
        options.vended = pq_credential_loader_of_none(
            "the request was unsigned, since the catalog names the endpoint and vends no keys; "
            "for S3, -o endpoint names one that may have your own");
    }
    if (r->grant->keys) {
        vendor *keys = *kept = pq_shared_new(sizeof *keys, destroy_vendor);
        *keys = (vendor){r->bucket, pq_strdup(r->url), pq_strdup(r->grant->bucket),
                         pq_retain(r->grant->keys)};
        options.vended = (pq_credential_loader){load_keys, keys};
    }
    PQ_AUTO_FREE char *source = pq_format("%s/", r->grant->bucket);
    return pq_remote_open(catalog->base.runtime, source, &options, r->cancel, out, err);
}

/* Tables with no keys of their own share a connection. */
static pq_status borrow(pq_store *store, const char *path, const pq_cancel *cancel,
                        pq_connection **out, pq_error *err)
{
    enum { PARTS_OF_SERVER = 3 };
    const table_bucket *bucket = (table_bucket *)store;
    PQ_AUTO pq_table_access *access = NULL;
    PQ_AUTO_GRANT pq_grant grant = {0};
    PQ_AUTO_FREE char *url = pq_path_join(store->name, path);
    PQ_TRY(pq_catalog_access_of(bucket->catalog, bucket->table_path, bucket->identity, false,
                                cancel, &access, err));
    PQ_TRY(pq_grant_find(access, url, time(NULL), &grant, err));
    const char *parts[] = {grant.bucket, grant.endpoint, grant.region, bucket->key, grant.prefix};
    PQ_AUTO_BUFFER pq_buffer name = {0};
    for (size_t i = 0; i < (grant.keys ? PQ_COUNT(parts) : PARTS_OF_SERVER); i++)
        pq_buffer_printf(&name, "%zu:%s", parts[i] ? strlen(parts[i]) : 0,
                         parts[i] ? parts[i] : "");
    return pq_connection_use(bucket->catalog->connections, pq_buffer_text(&name), connect_bucket,
                             &(request){bucket, url, &grant, cancel}, cancel, out, err);
}

static pq_status stat_path(pq_store *store, const char *path, const pq_cancel *cancel, pq_stat *out,
                           pq_error *err)
{
    PQ_AUTO_CONNECTION pq_connection *connection = NULL;
    PQ_TRY(borrow(store, path, cancel, &connection, err));
    pq_store *inner = pq_connection_store(connection);
    return inner->backend->stat(inner, path, cancel, out, err);
}

static pq_status list(pq_store *store, unsigned levels_above, const char *path,
                      const pq_cancel *cancel, pq_listing *into, pq_error *err)
{
    PQ_AUTO_CONNECTION pq_connection *connection = NULL;
    PQ_TRY(borrow(store, path, cancel, &connection, err));
    pq_store *inner = pq_connection_store(connection);
    return inner->backend->list(inner, levels_above, path, cancel, into, err);
}

static void destroy_object(void *shared)
{
    borrowed_object *object = shared;
    pq_release(object->inner);
    pq_connection_leave(&object->connection);
    free(object->base.path);
}

static pq_status open_object(pq_store *store, const char *path, const pq_stat *stat,
                             pq_object **out, pq_error *err)
{
    PQ_AUTO borrowed_object *object = pq_shared_new(sizeof *object, destroy_object);
    object->base = (pq_object){store, pq_strdup(path), *stat};
    PQ_TRY(borrow(store, path, NULL, &object->connection, err));
    pq_store *inner = pq_connection_store(object->connection);
    PQ_TRY(inner->backend->open(inner, path, stat, &object->inner, err));
    *out = &PQ_STEAL(object)->base;
    return PQ_OK;
}

static pq_status read_ranges(pq_object *object, const pq_range *ranges, size_t count,
                             const pq_cancel *cancel, pq_error *err)
{
    pq_object *inner = ((borrowed_object *)object)->inner;
    for (size_t i = 0; i < count; i++)
        ((table_bucket *)object->store)->catalog->base.bytes_asked += ranges[i].size;
    return inner->store->backend->read(inner, ranges, count, cancel, err);
}

static void prefetch(pq_object *object, const pq_range *ranges, size_t count, uint64_t gap_bytes)
{
    pq_object *inner = ((borrowed_object *)object)->inner;
    inner->store->backend->prefetch(inner, ranges, count, gap_bytes);
}

static void forgo(pq_object *object, pq_range range)
{
    pq_object_forgo(((borrowed_object *)object)->inner, range);
}

static void close_bucket(pq_store *store)
{
    table_bucket *bucket = (table_bucket *)store;
    free(bucket->table_path);
    free(bucket->key);
    free(bucket);
}

static const pq_backend backend = {
    .remote = true,
    .close = close_bucket,
    .stat = stat_path,
    .list = list,
    .open = open_object,
    .read = read_ranges,
    .prefetch = prefetch,
    .forgo = forgo,
};

pq_store *pq_table_bucket_get(pq_catalog *catalog, const char *path, pq_version identity,
                              const char *bucket)
{
    PQ_AUTO_FREE char *table = pq_catalog_table_key(path, identity),
                      *key = pq_path_join(bucket, table);
    PQ_LOCK(&catalog->lock);
    table_bucket *found;
    HASH_FIND_STR(catalog->buckets, key, found);
    if (found)
        return &found->base;
    found = pq_alloc(1, sizeof *found);
    found->base = (pq_store){.backend = &backend,
                             .runtime = catalog->base.runtime,
                             .options.disk_cache = catalog->options.disk_cache,
                             .name = pq_strdup(bucket)};
    found->catalog = catalog;
    found->table_path = pq_strdup(path);
    found->identity = identity;
    found->key = PQ_STEAL(key);
    HASH_ADD_KEYPTR(hh, catalog->buckets, found->key, strlen(found->key), found);
    return &found->base;
}

void pq_table_buckets_free(pq_catalog *catalog)
{
    table_bucket *each = catalog->buckets;
    HASH_CLEAR(hh, catalog->buckets);
    for (table_bucket *next; each; each = next) {
        next = each->hh.next;
        pq_store_close(&each->base);
    }
}
