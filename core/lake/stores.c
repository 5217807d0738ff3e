#include "lake/stores.h"

#include "base/ascii.h"
#include "store/cloud.h"
#include "store/path.h"

/* Each has threads, connections and memory for fetched ranges of its own. The local file system
 * is one more. */
enum { MOST_REMOTE_STORES = 15 };

/* A log names many files of one store, so a failure to open that is believed for a while. */
enum { RETRY_MS = 1000 };

static external_store *find_store(pq_lake *lake, const char *root)
{
    PQ_EACH (known, &lake->stores)
        if (strcmp(known->root, root) == 0)
            return known;
    return NULL;
}

/* False if the store has yet to be opened. Otherwise `*out` is NULL if `err` is set. */
static bool recall_store(pq_lake *lake, const char *root, pq_store **out, pq_error *err)
{
    PQ_LOCK(&lake->lock);
    external_store *known = find_store(lake, root);
    *out = known ? known->store : NULL;
    if (known) {
        if (!known->store)
            *err = known->failure;
        return known->store || pq_clock_ms() < known->retry_ms;
    }
    if (lake->stores.count > MOST_REMOTE_STORES) {
        pq_error_set(err, PQ_LIMIT, "external paths lead to over %d buckets and hosts",
                     MOST_REMOTE_STORES);
        return true;
    }
    pq_array_push(&lake->stores, (external_store){.root = pq_strdup(root)});
    return false;
}

/* Gives the store to use, which is another thread's if that opened one first. */
static pq_store *keep_store(pq_lake *lake, const char *root, pq_store *opened, const pq_error *err)
{
    PQ_LOCK(&lake->lock);
    external_store *known = find_store(lake, root);
    if (!known->store)
        known->store = opened;
    if (!known->store)
        known->failure = *err;
    known->retry_ms = pq_clock_ms() + RETRY_MS;
    return known->store;
}

/* Of abfss://CONTAINER@ACCOUNT.HOST; empty for a service that names none. */
static pq_bytes account_of(const char *service)
{
    const char *at_sign = strchrnul(service, '@');
    return (pq_bytes){(const uint8_t *)at_sign, strcspn(at_sign, ".")};
}

/* -o endpoint is for SOURCE's own service where that takes one, and otherwise for S3. So one
 * cloud's token never goes to another's endpoint. In Azure it is for one account. */
static bool takes_endpoint(const pq_lake *lake, const char *service)
{
    pq_cloud own = pq_cloud_of_url(lake->root.service);
    pq_bytes account = account_of(service);
    if (own == PQ_AZURE_CLOUD && account.size &&
        !pq_bytes_equal(account_of(lake->root.service), account))
        return false;
    return !pq_bytes_starts(pq_bytes_of(lake->root.service), "hf:") &&
           pq_cloud_of_url(service) == (own ? own : PQ_AWS_CLOUD);
}

pq_store *pq_lake_store_for(pq_lake *lake, const pq_address *address, pq_error *err)
{
    PQ_AUTO_FREE char *root = pq_format("%s/", address->service);
    pq_store *opened = NULL;
    if (recall_store(lake, root, &opened, err))
        return opened;
    pq_store_options options = lake->options;
    if (strcmp(address->service, lake->root.service) != 0)
        options.header_file = NULL; /* its secrets are for SOURCE's host */
    if (!takes_endpoint(lake, address->service))
        options.endpoint = NULL;
    if (pq_store_open(lake->runtime, root, &options, NULL, &opened, err) != PQ_OK)
        opened = NULL;
    pq_store *kept = keep_store(lake, root, opened, err);
    if (kept != opened)
        pq_store_close(opened);
    return kept;
}

static pq_address address_of_root(pq_store *store)
{
    PQ_AUTO_FREE char *name = pq_store_address(store);
    if (pq_store_io(store).has_real_paths) {
        PQ_AUTO_FREE char *path = pq_path_absolute(name);
        PQ_AUTO_FREE char *url = pq_format("file:%s", path);
        return pq_address_parse(pq_bytes_of(url));
    }
    PQ_AUTO_BUFFER pq_buffer decoded = {0};
    pq_bytes_percent_decode(pq_bytes_of(name), &decoded);
    bool has_escapes = pq_bytes_starts(pq_bytes_of(name), "http");
    return pq_address_parse(has_escapes ? pq_buffer_bytes(&decoded) : pq_bytes_of(name));
}

pq_lake *pq_lake_new(pq_runtime *runtime, pq_store *store, const pq_store_options *options,
                     bool external_paths)
{
    pq_lake *lake = pq_alloc(1, sizeof *lake);
    pthread_mutex_init(&lake->lock, NULL);
    lake->runtime = runtime;
    lake->external_paths = external_paths;
    lake->own = store;
    lake->root = address_of_root(store);
    lake->options = *options;
    /* A mount leaves its working directory. */
    if (options->header_file)
        lake->options.header_file = lake->header_file = pq_path_of_setting(options->header_file);
    if (options->ca_file)
        lake->options.ca_file = lake->ca_file = pq_path_of_setting(options->ca_file);
    /* A local store looks at the mount point, which is safe only before it is mounted. */
    if (external_paths) {
        PQ_AUTO_ADDRESS pq_address top = pq_address_parse(pq_bytes_of("file:/"));
        pq_lake_store_for(lake, &top, &(pq_error){0});
    }
    return lake;
}

void pq_lake_free(pq_lake *lake)
{
    if (!lake)
        return;
    PQ_EACH (known, &lake->stores) {
        pq_store_close(known->store);
        free(known->root);
    }
    pq_array_free(&lake->stores);
    pq_address_free(&lake->root);
    free(lake->header_file);
    free(lake->ca_file);
    pthread_mutex_destroy(&lake->lock);
    free(lake);
}
