/* Azure's addresses, listings and signatures, as strings: nothing here makes a request. */
#include "support/unit.h"

#include "store/azure/credentials.h"
#include "store/azure/page.h"
#include "store/azure/shared_key.h"
#include "store/http/reply.h"
#include "store/source.h"

#define STRING "AZURE_STORAGE_CONNECTION_STRING"
#define LAKE "abfss://c@lake.dfs.core.windows.net"
#define LAKE_URL "https://lake.blob.core.windows.net"

static int clear_environment(void **state)
{
    (void)state;
    return clearenv();
}

/* Gives "NAME KEY ACCOUNT ENDPOINT", and " secret" if a key or SAS serves it; or else the error. */
static char *describe(const char *source, const char *endpoint, const char *config)
{
    pq_error err;
    PQ_AUTO_AZURE_SETTINGS pq_azure_settings settings = {0};
    __attribute__((cleanup(pq_azure_address_free))) pq_azure_address address = {0};
    if (pq_azure_settings_parse(pq_bytes_of(config), &settings, &err) != PQ_OK ||
        pq_azure_address_find(source, endpoint, &settings, &address, &err) != PQ_OK)
        return pq_strdup(err.message);
    bool has_secret = false;
    for (const pq_azure_connection *at = settings.places; at < settings.places + PQ_AZURE_PLACES;
         at++)
        has_secret |= (at->key || at->sas) && pq_azure_connection_serves(at, &address);
    return pq_format("%s %s %s %s%s.", address.name, address.key,
                     address.account ? address.account : "-", address.endpoint,
                     has_secret ? " secret" : "");
}

static void assert_address(const char *source, const char *endpoint, const char *config,
                           const char *words)
{
    PQ_AUTO_FREE char *found = describe(source, endpoint, config);
    if (!strstr(found, words))
        fail_msg("for %s, \"%s\" does not say \"%s\"", source, found, words);
}

static void each_spelling_is_read_through_the_blob_host(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {LAKE "/a%20b/c", LAKE " a%20b/c lake " LAKE_URL "."},
        {"wasb://c@LAKE.blob.core.windows.net/a", LAKE " a lake " LAKE_URL "."},
        {"abfs://lake.blob.core.windows.net/c/a", LAKE " a lake " LAKE_URL "."},
        {"abfs://$web@lake/a", "abfss://$web@lake a lake " LAKE_URL "."},
        {"az://c@lake.dfs.core.chinacloudapi.cn", "https://lake.blob.core.chinacloudapi.cn."},
        {"az://c@lake.dfs.core.usgovcloudapi.net", "https://lake.blob.core.usgovcloudapi.net."},
        {"az://c@lake.z12.dfs.storage.azure.net", " lake https://lake.z12.blob.storage.azure.net."},
        {"az://c@lake-secondary.dfs.core.windows.net", " lake https://lake-secondary.blob."},
        {"az://c/a", "set AZURE_STORAGE_ACCOUNT"},
        {"az://", "SOURCE must be"},
        {"az://My_Container", "only small letters"},
        {"abfss://lake.dfs.core.windows.net", "SOURCE must be"},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++)
        assert_address(cases[i][0], NULL, "", cases[i][1]);
}

static void a_host_that_is_not_azures_is_refused(void **state)
{
    (void)state;
    setenv(STRING, "AccountName=lake;AccountKey=AAAA", 1);
    static const char *const others[] = {"lake.example.org",
                                         "lake.dfs.core.windows.net.example.org",
                                         "lake.dfs.notcore.windows.net",
                                         "lake.web.core.windows.net",
                                         "lake.z.dfs.storage.azure.net",
                                         "lake.z1.dfs.core.windows.net",
                                         "lake.example.org#.dfs.core.windows.net",
                                         "lake.dfs.core.windows.net@example.org",
                                         "lake.dfs.core.windows.net:8443"};
    for (size_t i = 0; i < PQ_COUNT(others); i++) {
        PQ_AUTO_FREE char *source = pq_format("abfss://c@%s/a", others[i]);
        assert_address(source, NULL, "", "-o endpoint");
    }
    setenv(STRING, "AccountName=lake;AccountKey=AAAA;EndpointSuffix=stack.test", 1);
    assert_address("abfss://c@lake.dfs.stack.test", NULL, "",
                   "https://lake.blob.stack.test secret");
}

static void the_account_comes_from_the_first_place_that_has_one(void **state)
{
    (void)state;
    const char *config = "[cloud]\nname = AzureChinaCloud\n[storage]\naccount = fourth\nkey = A\n";
    assert_address("az://c", NULL, config, "https://fourth.blob.core.chinacloudapi.cn secret");
    setenv("AZURE_STORAGE_ACCOUNT", " Third\n", 1);
    assert_address("az://c", NULL, config, "https://third.blob.core.chinacloudapi.cn.");
    assert_address("az://c", NULL, "[cloud]\nname = Mine", "cloud Mine are not known");
    setenv(STRING, "DefaultEndpointsProtocol=http;AccountName=second", 1);
    assert_address("az://c", NULL, config, "http://second.blob.core.windows.net.");
    assert_address("az://c", "https://first.dfs.core.windows.net/", config,
                   " first https://first.blob.core.windows.net.");
    setenv(STRING, "UseDevelopmentStorage=true", 1);
    assert_address("az://c", NULL, "", "http://127.0.0.1:10000/devstoreaccount1 secret");
    unsetenv(STRING);
    setenv("AZURE_STORAGE_ACCOUNT", "example.org/", 1);
    assert_address("az://c", NULL, "", "3 to 24 letters");
}

static void a_secret_and_an_endpoint_serve_only_their_account(void **state)
{
    (void)state;
    setenv("AZURE_STORAGE_SAS_TOKEN", "sig=a", 1);
    assert_address(LAKE, NULL, "", LAKE_URL " secret");
    assert_address(LAKE, NULL, "[storage]\naccount = other", LAKE_URL ".");
    clearenv();
    setenv(STRING, "BlobEndpoint=https://other.blob.core.windows.net/;SharedAccessSignature=s", 1);
    assert_address(LAKE, NULL, "", LAKE_URL ".");
    setenv(STRING, "AccountName=lake;AccountKey=A;EndpointSuffix=core.chinacloudapi.cn", 1);
    assert_address(LAKE, NULL, "", LAKE_URL ".");
    assert_address("az://c", LAKE_URL, "", LAKE_URL ".");
    assert_address(LAKE, "https://other.blob.core.windows.net", "", "account other, not of lake");
    assert_address(LAKE, LAKE_URL "/c", "", "no container after it");
    setenv(STRING, "BlobEndpoint=https://files.test;SharedAccessSignature=s", 1);
    assert_address("az://c", NULL, "", " - https://files.test secret");
    assert_address("az://c", "https://more.test", "", " - https://more.test.");
    assert_address(LAKE, NULL, "", "may not be that of account lake");
}

static void a_public_name_keeps_the_container_and_no_secret(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {LAKE "/a?b@c", LAKE "/a?b@c"},
        {LAKE "/a?sv=1&sig=x/y", LAKE "/a"},
        {"az://c?sig=x", "az://c"},
        {"abfs://c:key@lake/a", "abfs://lake/a"},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        PQ_AUTO_FREE char *name = pq_source_public_name(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
    }
}

static void a_page_has_only_what_is_there_now(void **state)
{
    (void)state;
    const char *text =
        "\xEF\xBB\xBF<EnumerationResults><Prefix>d/</Prefix><Blobs>"
        "<Blob><Name>d/a%20</Name><Properties><Etag>0x1</Etag><Content-Length>7</Content-Length>"
        "</Properties><Metadata><Etag>no</Etag><ResourceType>directory</ResourceType></Metadata>"
        "</Blob><Blob><Name Encoded=\"true\">d%2Fb%01+</Name><Properties><ResourceType>directory"
        "</ResourceType></Properties></Blob>"
        "<Blob><Name>d/c</Name><Metadata><Hdi_isfolder>true</Hdi_isfolder></Metadata></Blob>"
        "<Blob><Name>d/deleted</Name><Deleted>true</Deleted></Blob>"
        "<Blob><Name>d/snapshot</Name><Snapshot>2024-01-31T12:00:00Z</Snapshot></Blob>"
        "<BlobPrefix><Name>d/c/</Name></BlobPrefix></Blobs><NextMarker>2!a</NextMarker>"
        "</EnumerationResults>";
    pq_error err;
    PQ_AUTO pq_listing *listing = pq_listing_new();
    pq_bucket_page page = {.prefix = "d/", .into = listing};
    assert_ok(pq_azure_page_parse(pq_bytes_of(text), &page, &err));
    PQ_AUTO_FREE char *next = PQ_STEAL(page.next);
    assert_string_equal(next, "2!a");
    pq_listing_finish(listing);
    assert_int_equal(listing->count, 3);
    assert_null(listing->omission);
    const pq_entry *entries = listing->entries;
    assert_string_equal(entries[0].name, "a%20");
    assert_int_equal(entries[0].stat.size, 7);
    assert_int_equal(entries[0].stat.version.high, pq_etag_hash("\"0x1\""));
    assert_string_equal(entries[1].name, "b\x01+");
    assert_true(entries[1].stat.is_directory && entries[2].stat.is_directory);

    text = "<EnumerationResults><Containers/><NextMarker>a</NextMarker></EnumerationResults>";
    assert_fails(pq_azure_page_parse(pq_bytes_of(text), &page, &err), PQ_CORRUPT,
                 "not a container");
    assert_null(page.next);
}

static void a_key_is_decoded_to_its_length(void **state)
{
    (void)state;
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer key = {0};
    assert_ok(pq_azure_key_decode("Zm9vYg==", &key, &err)); /* RFC 4648 */
    assert_true(pq_bytes_is(pq_buffer_bytes(&key), "foob"));
    static const char *const bad[] = {"", "Zm9vYg", "Zm9vY===", "Zm=vYg==", "\"Zm9vYg\""};
    for (size_t i = 0; i < PQ_COUNT(bad); i++)
        assert_fails(pq_azure_key_decode(bad[i], &key, &err), PQ_INVALID, "not base64");
}

static void an_older_az_gives_its_expiry_in_local_time(void **state)
{
    (void)state;
    setenv("TZ", "JST-9", 1);
    static const struct {
        const char *json;
        time_t expires_at;
    } cases[] = {
        {"{\"accessToken\":\"t\",\"expiresOn\":\"1970-01-02 09:00:00.000000\"}", 86400},
        {"{\"accessToken\":\"t\",\"expiresOn\":\"1970-01-02 09:00:00\",\"expires_on\":50}", 50},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        pq_error err;
        PQ_AUTO pq_credential *token = NULL;
        assert_ok(pq_azure_az_token_parse(pq_bytes_of(cases[i].json), 1, &token, &err));
        assert_int_equal(token->expires_at, cases[i].expires_at);
    }
}

static void each_cloud_has_its_own_authority(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"a.dfs.core.windows.net", "https://login.microsoftonline.com"},
        {"a.dfs.core.chinacloudapi.cn", "https://login.chinacloudapi.cn"},
        {"a.blob.core.usgovcloudapi.net", "https://login.microsoftonline.us"},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++)
        assert_string_equal(pq_azure_cloud_of_host(cases[i][0])->authority, cases[i][1]);
}

#define CLEAN(test) cmocka_unit_test_setup(test, clear_environment)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLEAN(each_spelling_is_read_through_the_blob_host),
        CLEAN(a_host_that_is_not_azures_is_refused),
        CLEAN(the_account_comes_from_the_first_place_that_has_one),
        CLEAN(a_secret_and_an_endpoint_serve_only_their_account),
        CLEAN(a_public_name_keeps_the_container_and_no_secret),
        CLEAN(a_page_has_only_what_is_there_now),
        CLEAN(a_key_is_decoded_to_its_length),
        CLEAN(an_older_az_gives_its_expiry_in_local_time),
        CLEAN(each_cloud_has_its_own_authority),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
