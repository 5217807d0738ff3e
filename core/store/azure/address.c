#include "store/azure/address.h"

#include "store/bucket/url.h"

#define CONTAINER_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-"
#define FULL_FORM "abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH"

/* Azure's own containers, such as $web, start with a dollar sign. */
static bool is_container(const char *name)
{
    name += *name == '$';
    return *name && !name[strspn(name, CONTAINER_LETTERS)];
}

/* Arrow also takes a bare account in place of its host. */
static pq_status parse_host(const char *host, pq_azure_address *out, pq_error *err)
{
    out->account = pq_azure_account_of_host(host);
    if (!out->account || host[strspn(host, PQ_AZURE_HOST_LETTERS)])
        return pq_fail(err, PQ_INVALID,
                       "SOURCE must be " FULL_FORM ", where an account's name has 3 to 24 letters "
                       "and digits; -o endpoint names any other server");
    if (strchr(host, '.'))
        out->host = pq_azure_host_for(host, ".dfs.", ".blob.");
    return PQ_OK;
}

static pq_status parse_source(const char *source, pq_azure_address *out, pq_error *err)
{
    PQ_AUTO_BUCKET_URL pq_bucket_url url = pq_bucket_url_parse(source);
    if (!is_container(url.bucket))
        return pq_fail(err, PQ_INVALID,
                       "SOURCE must be az://CONTAINER/PATH or " FULL_FORM ", where a container's "
                       "name has only small letters, digits and hyphens");
    if (url.host)
        PQ_TRY(parse_host(url.host, out, err));
    out->name = PQ_STEAL(url.name);
    out->container = PQ_STEAL(url.bucket);
    out->key = pq_strdup(url.path + (*url.path == '/'));
    return PQ_OK;
}

static bool same_text(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

/* Each cloud has its own accounts, so one name may be two strangers'. */
static bool is_in_other_cloud(const char *endpoint, const pq_azure_address *address)
{
    const pq_azure_cloud *cloud = pq_azure_cloud_of_endpoint(endpoint);
    const pq_azure_cloud *asked =
        address->endpoint ? pq_azure_cloud_of_endpoint(address->endpoint) : NULL;
    if (!asked && address->host)
        return cloud && cloud != pq_azure_cloud_of_host(address->host);
    return cloud && asked && cloud != asked;
}

bool pq_azure_connection_serves(const pq_azure_connection *connection,
                                const pq_azure_address *address)
{
    if (!connection->account)
        return !connection->endpoint || same_text(connection->endpoint, address->endpoint);
    return same_text(connection->account, address->account) &&
           !(connection->endpoint && is_in_other_cloud(connection->endpoint, address));
}

static void take_default_account(const pq_azure_settings *settings, pq_azure_address *out)
{
    for (size_t i = 0; i < PQ_AZURE_PLACES && !out->account; i++) {
        const pq_azure_connection *place = &settings->places[i];
        if (place->account) {
            out->account = pq_strdup(place->account);
        } else if (place->endpoint && !out->endpoint) {
            out->endpoint = pq_strdup(place->endpoint);
            return;
        }
    }
}

static pq_status take_set_endpoint(const pq_azure_settings *settings, pq_azure_address *out,
                                   pq_error *err)
{
    for (pq_azure_place i = 0; i < PQ_AZURE_PLACES && !out->endpoint; i++) {
        const pq_azure_connection *place = &settings->places[i];
        if (place->endpoint && !place->account)
            return pq_fail(err, PQ_INVALID,
                           "the endpoint from %s may not be that of account %s: name its account "
                           "there too, or give -o endpoint",
                           pq_azure_place_name(i), out->account);
        if (place->endpoint && pq_azure_connection_serves(place, out))
            out->endpoint = pq_strdup(place->endpoint);
    }
    return PQ_OK;
}

static pq_status take_usual_endpoint(const char *cloud_name, pq_azure_address *out, pq_error *err)
{
    const pq_azure_cloud *cloud = pq_azure_cloud_named(cloud_name);
    if (!out->account)
        return pq_fail(err, PQ_INVALID,
                       "no storage account is named: set AZURE_STORAGE_ACCOUNT or "
                       "AZURE_STORAGE_CONNECTION_STRING, or write SOURCE as " FULL_FORM);
    if (out->host && !pq_azure_cloud_of_host(out->host))
        return pq_fail(err, PQ_INVALID,
                       "its host is not one of Azure Storage's, such as "
                       "ACCOUNT.dfs.core.windows.net: to trust it with your credentials, give -o "
                       "endpoint=https://%s",
                       out->host);
    if (!out->host && !cloud)
        return pq_fail(err, PQ_INVALID,
                       "the hosts of the az command's cloud %s are not known: give -o endpoint",
                       cloud_name);
    out->endpoint = out->host ? pq_format("https://%s", out->host)
                              : pq_format("https://%s.blob.%s", out->account, cloud->suffix);
    return PQ_OK;
}

static pq_status check_owner(const pq_azure_address *address, pq_error *err)
{
    PQ_AUTO_FREE char *owner = pq_azure_account_of_endpoint(address->endpoint);
    if (owner && address->account && !same_text(owner, address->account))
        return pq_fail(err, PQ_INVALID, "the endpoint is that of account %s, not of %s", owner,
                       address->account);
    return PQ_OK;
}

static pq_status find_cloud(const char *cloud_name, pq_azure_address *out, pq_error *err)
{
    out->cloud = pq_azure_cloud_of_endpoint(out->endpoint);
    if (out->cloud)
        PQ_TRY(check_owner(out, err));
    if (!out->cloud && out->host)
        out->cloud = pq_azure_cloud_of_host(out->host);
    if (!out->cloud)
        out->cloud = pq_azure_cloud_named(cloud_name);
    return PQ_OK;
}

pq_status pq_azure_address_find(const char *source, const char *endpoint_option,
                                const pq_azure_settings *settings, pq_azure_address *out,
                                pq_error *err)
{
    PQ_TRY(parse_source(source, out, err));
    if (endpoint_option) {
        PQ_TRY(pq_azure_endpoint(endpoint_option, &out->endpoint, err));
        PQ_TRY(check_owner(out, err));
    }
    if (!out->account && out->endpoint)
        out->account = pq_azure_account_of_endpoint(out->endpoint);
    take_default_account(settings, out);
    PQ_TRY(take_set_endpoint(settings, out, err));
    if (!out->endpoint)
        PQ_TRY(take_usual_endpoint(settings->cloud_name, out, err));
    return find_cloud(settings->cloud_name, out, err);
}

void pq_azure_address_free(pq_azure_address *address)
{
    free(address->name);
    free(address->container);
    free(address->key);
    free(address->host);
    free(address->account);
    free(address->endpoint);
}
