/* Azure's text: a listing, a SOURCE, a connection string, the az command's config and output, and
 * what is signed. The first byte chooses the parser. Nothing is fetched or run. */
#include "parsers.h"
#include "store/azure/credentials.h"
#include "store/azure/page.h"
#include "store/azure/shared_key.h"
#include "store/http/url.h"
#include "store/lexer.h"
#include "store/source.h"

#define AUTO_ADDRESS __attribute__((cleanup(pq_azure_address_free)))

static bool page(pq_bytes text, pq_error *err)
{
    PQ_AUTO pq_listing *listing = pq_listing_new();
    pq_bucket_page summary = {.prefix = "d/", .into = listing};
    bool accepted = fuzz_ok(pq_azure_page_parse(text, &summary, err), err);
    FUZZ_CHECK(accepted || !summary.next);
    free(summary.next);
    for (size_t i = 0; i < listing->count; i++)
        FUZZ_CHECK(pq_name_is_component(pq_bytes_of(listing->entries[i].name)));
    return accepted && listing->count;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

/* With no endpoint set, libcurl must find that any SOURCE leads to Azure. */
static bool source(pq_bytes text, pq_error *err)
{
    PQ_AUTO_FREE char *rest = pq_lex_copy(text);
    PQ_AUTO_FREE char *url = pq_format("abfss://%s", rest);
    PQ_AUTO_FREE char *name = pq_source_public_name(url);
    FUZZ_CHECK(!strstr(name, "?sig="));
    pq_azure_settings none = {.cloud_name = (char[]){PQ_AZURE_PUBLIC_CLOUD}};
    AUTO_ADDRESS pq_azure_address address = {0};
    if (pq_azure_address_find(url, NULL, &none, &address, err) != PQ_OK)
        return false;
    PQ_AUTO_FREE char *origin = pq_url_origin(address.endpoint);
    FUZZ_CHECK(origin && pq_lex_starts(origin, "https://"));
    FUZZ_CHECK(ends_with(origin, ".blob.core.windows.net") ||
               ends_with(origin, ".blob.storage.azure.net") ||
               ends_with(origin, ".blob.core.chinacloudapi.cn") ||
               ends_with(origin, ".blob.core.usgovcloudapi.net"));
    return true;
}

static bool connection_string(pq_bytes text, pq_error *err)
{
    __attribute__((cleanup(pq_azure_connection_free))) pq_azure_connection connection = {0};
    PQ_AUTO_BUFFER pq_buffer key = {0};
    return pq_azure_connection_parse(text, &connection, err) == PQ_OK &&
           (!connection.key || pq_azure_key_decode(connection.key, &key, err) == PQ_OK);
}

static bool config(pq_bytes text, pq_error *err)
{
    PQ_AUTO_AZURE_SETTINGS pq_azure_settings settings = {0};
    AUTO_ADDRESS pq_azure_address address = {0};
    return pq_azure_settings_parse(text, &settings, err) == PQ_OK &&
           pq_azure_address_find("az://c", NULL, &settings, &address, err) == PQ_OK;
}

static bool az_output(pq_bytes text, pq_error *err)
{
    PQ_AUTO pq_credential *token = NULL;
    return pq_azure_az_token_parse(text, 1700000000, &token, err) == PQ_OK;
}

static bool signed_request(pq_bytes text, pq_error *err)
{
    PQ_AUTO_FREE char *lines = pq_lex_copy(text);
    PQ_AUTO_FREE char *url = pq_format("http://127.0.0.1/%.*s", (int)strcspn(lines, "\n"), lines);
    PQ_AUTO pq_credential *keys = NULL;
    PQ_AUTO_BUFFER pq_buffer header = {0};
    return pq_credential_keys("lake", "AAAA", NULL, &keys, err) == PQ_OK &&
           pq_azure_sign(keys, url, lines, &header, err) == PQ_OK;
}

static const fuzz_parser parsers[] = {
    {page, "<EnumerationResults><Blobs><Blob><Name Encoded=\"true\">d%2Fa</Name><Deleted>false"
           "</Deleted><Snapshot/><Properties><Last-Modified>Wed, 31 Jan 2024 12:00:00 GMT"
           "</Last-Modified><Etag>0x1</Etag><Content-Length>12</Content-Length><ResourceType>file"
           "</ResourceType></Properties><Metadata><hdi_isfolder>true</hdi_isfolder></Metadata>"
           "</Blob><BlobPrefix><Name>d/b/</Name></BlobPrefix></Blobs><NextMarker>2!a</NextMarker>"
           "</EnumerationResults>"},
    {source, "c@lake.dfs.core.windows.net/a?b&c"},
    {source, "lake-secondary.z12.blob.storage.azure.net/$web/a"},
    {connection_string, "DefaultEndpointsProtocol=https;AccountName=lake;AccountKey=Zm9vYg==;"
                        "EndpointSuffix=core.windows.net"},
    {connection_string, "UseDevelopmentStorage=true;DevelopmentStorageProxyUri=http://a.test"},
    {config, "[cloud]\nname = AzureCloud\n[storage]\nauth_mode = key\nsas_token = sig=a%%3D\n"
             "service_endpoint = http://a.test/lake\nconnection_string = BlobEndpoint="
             "https://lake.dfs.core.windows.net;SharedAccessSignature=sig=a\n"},
    {az_output, "{\"accessToken\":\"t\",\"expiresOn\":\"2024-01-31 12:00:00.000000\"}"},
    {az_output, "{\"accessToken\":\"t\",\"expires_on\":1706702400}"},
    {signed_request, "c?comp=list&prefix=a%2F\nx-ms-version: 1\nX-MS-Date: a\nRange: bytes=0-0\n"},
};

FUZZ_PARSERS(parsers)
