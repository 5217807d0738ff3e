/* What an Iceberg REST catalog answers: its configuration, its listings, and a loaded table with
 * its keys. The first byte chooses the parser. Nothing is fetched. */
#include "parsers.h"
#include "store/catalog/grant.h"
#include "store/catalog/names.h"
#include "store/cloud.h"
#include "store/listing.h"

/* No route may leave the catalog's origin. */
static bool config(pq_bytes json, pq_error *err)
{
    pq_rest_config parsed;
    bool is_valid = pq_rest_config_parse(json, "https://host/api", NULL, &parsed, err) == PQ_OK;
    FUZZ_CHECK(!is_valid || strncmp(parsed.routes, "https://host/", strlen("https://host/")) == 0);
    pq_rest_config_free(&parsed);
    return is_valid;
}

/* Each entry must lead back to the name that it was made from. */
static bool listing(pq_bytes json, const pq_listing *tables, pq_error *err)
{
    PQ_AUTO pq_listing *into = pq_listing_new();
    pq_identifier parent = {.items = (char *[]){(char[]){"a"}}, .count = 1};
    pq_catalog_page page = {&parent, "\x1F", tables, into, NULL};
    bool is_valid = pq_catalog_page_parse(json, &page, err) == PQ_OK;
    free(page.next_token);
    for (size_t i = 0; i < into->count; i++) {
        bool is_marked;
        PQ_AUTO_FREE char *name = pq_catalog_name_of(into->entries[i].name, &is_marked);
        FUZZ_CHECK(name);
        PQ_AUTO_FREE char *component = pq_catalog_component_of(name);
        FUZZ_CHECK(is_marked ? tables && pq_listing_find(tables, component)
                             : strcmp(component, into->entries[i].name) == 0);
    }
    return is_valid;
}

static bool tables(pq_bytes json, pq_error *err)
{
    return listing(json, NULL, err);
}

static bool namespaces(pq_bytes json, pq_error *err)
{
    PQ_AUTO pq_listing *taken = pq_listing_new();
    pq_listing_add(taken, pq_bytes_of("b"));
    return listing(json, taken, err);
}

static bool loaded(pq_bytes json, pq_error *err)
{
    PQ_AUTO pq_catalog_table *table = NULL;
    PQ_AUTO pq_table_access *access = NULL;
    if (pq_loaded_table_parse(json, &(pq_rest_config){0}, &table, &access, err) != PQ_OK)
        return false;
    const char *urls[] = {"s3://b/t/x", "gs://b/t/x", "abfs://c@acct.dfs.core.windows.net/x",
                          "az://c/x", table->location};
    for (size_t i = 0; i < PQ_COUNT(urls); i++) {
        PQ_AUTO_GRANT pq_grant grant = {0};
        if (pq_cloud_of_url(urls[i]) &&
            pq_grant_find(access, urls[i], 1700000000, &grant, err) == PQ_OK && grant.keys)
            FUZZ_CHECK(!grant.keys->token || !strpbrk(grant.keys->token, "\r\n"));
    }
    return true;
}

static const fuzz_parser parsers[] = {
    {config, "{\"defaults\":{\"prefix\":\"a%7Cb\",\"rest.sigv4-enabled\":\"false\"},"
             "\"overrides\":{\"uri\":\"https://host/x\",\"namespace-separator\":\"%2E\"}}"},
    {tables, "{\"identifiers\":[{\"namespace\":[\"a\"],\"name\":\"b/%namespace\"}],"
             "\"next-page-token\":\"2\"}"},
    {namespaces, "{\"namespaces\":[[\"a\"],[\"a\",\"b\"],[\"a\",\"..\",\"c\"]]}"},
    {loaded,
     "{\"metadata-location\":\"s3://b/t/1.json\",\"metadata\":{\"a\":[\"}\\\"\",{}],"
     "\"location\":\"s3://b/t\"},\"config\":{\"gcs.oauth2.token\":\"t\","
     "\"gcs.oauth2.token-expires-at\":\"1700000001000\",\"adls.sas-token.acct\":\"?sig=1\"},"
     "\"storage-credentials\":[{\"prefix\":\"s3\",\"config\":{\"s3.access-key-id\":\"i\","
     "\"s3.secret-access-key\":\"s\",\"s3.session-token\":\"t\"}}]}"},
    {loaded, "{\"metadata\":{\"location\":\"az://c/t\"},\"storage-credentials\":[{\"prefix\":"
             "\"az://c\",\"config\":{\"adls.connection-string\":\"AccountName=acct\","
             "\"adls.sas-token.acct.dfs.core.windows.net\":\"sig=1\"}}]}"},
};

FUZZ_PARSERS(parsers)
