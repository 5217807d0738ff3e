/* Google Cloud Storage's addresses, listings and credentials files. Nothing is fetched. */
#include "support/unit.h"

#include "store/gcs/address.h"
#include "store/gcs/grant.h"
#include "store/gcs/metadata.h"
#include "store/gcs/page.h"
#include "store/http/refusal.h"

#define AUTO_ADDRESS __attribute__((cleanup(pq_gcs_address_free)))
#define USER "\"type\":\"authorized_user\",\"client_id\":\"i\",\"client_secret\":\"s&\""

static int forget_environment(void **state)
{
    return clearenv();
}

static void check_endpoint(const char *option, const char *properties, const char *expected)
{
    pq_error err;
    AUTO_ADDRESS pq_gcs_address address = {0};
    assert_ok(pq_gcs_address_find("gs://a.b_c/k%20?#", &(pq_store_options){.endpoint = option},
                                  pq_bytes_of(properties), &address, &err));
    assert_string_equal(address.bucket, "a.b_c");
    assert_string_equal(address.key, "k%20?#");
    assert_string_equal(address.endpoint, expected);
}

static void check_refused(const char *source, const char *properties, pq_status status,
                          const char *words)
{
    pq_error err;
    AUTO_ADDRESS pq_gcs_address address = {0};
    assert_fails(pq_gcs_address_find(source, &(pq_store_options){0}, pq_bytes_of(properties),
                                     &address, &err),
                 status, words);
}

static void endpoints_in_order(void **state)
{
    const char *file = "[api_endpoint_overrides]\nstorage = https://file.test/storage/v1/\n";
    check_endpoint(NULL, "", "https://storage.googleapis.com");
    check_endpoint(NULL, file, "https://file.test");
    setenv("CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE", " https://variable.test/ ", 1);
    check_endpoint(NULL, file, "https://variable.test");
    setenv("STORAGE_EMULATOR_HOST", "localhost:4443", 1);
    check_endpoint(NULL, file, "http://localhost:4443");
    setenv("STORAGE_EMULATOR_HOST", "https://localhost:4443/", 1);
    check_endpoint(NULL, file, "https://localhost:4443");
    check_endpoint("http://option.test/a/storage/v1", file, "http://option.test/a");
    check_endpoint("http://storage/v1", file, "http://storage/v1");
}

static void bad_addresses(void **state)
{
    const char *sources[] = {"gs://", "gs:///k", "gs://../k", "gs://a b/k", "gs://a?b", "gs://a@b"};
    for (size_t i = 0; i < PQ_COUNT(sources); i++)
        check_refused(sources[i], "", PQ_INVALID, "gs://BUCKET");
    check_refused("gs://b", "[core]\nuniverse_domain = a.test", PQ_UNSUPPORTED, "a.test is not");
    setenv("GOOGLE_CLOUD_UNIVERSE_DOMAIN", "b.test", 1);
    check_refused("gs://b", "", PQ_UNSUPPORTED, "b.test is not");
    check_endpoint("https://storage.b.test", "", "https://storage.b.test");
    setenv("STORAGE_EMULATOR_HOST", "ftp://localhost", 1);
    check_refused("gs://b", "", PQ_INVALID, "STORAGE_EMULATOR_HOST");
}

static void gclouds_authorities(void **state)
{
    pq_error err;
    AUTO_ADDRESS pq_gcs_address address = {0};
    assert_ok(pq_gcs_address_find("gs://b", &(pq_store_options){0},
                                  pq_bytes_of("[core]\ncustom_ca_certs_file = /a b.pem\n"),
                                  &address, &err));
    assert_string_equal(address.ca_file, "/a b.pem");
}

static void check_metadata(pq_cloud cloud, const char *expected)
{
    pq_error err;
    PQ_AUTO_FREE char *url = NULL;
    assert_ok(pq_google_metadata_find(cloud, &url, &err));
    assert_string_equal(url ? url : "none", expected);
}

static void which_metadata_server(void **state)
{
    check_metadata(PQ_NO_CLOUD, "none");
    check_metadata(PQ_AWS_CLOUD, "none");
    check_metadata(PQ_GOOGLE_CLOUD, "http://metadata.google.internal");
    setenv("GCE_METADATA_ROOT", "older.test", 1);
    check_metadata(PQ_NO_CLOUD, "http://older.test");
    setenv("GCE_METADATA_HOST", " http://newer.test:8/ ", 1);
    check_metadata(PQ_GOOGLE_CLOUD, "http://newer.test:8");
    setenv("NO_GCE_CHECK", "True", 1);
    check_metadata(PQ_GOOGLE_CLOUD, "none");
}

static void a_users_grant_goes_to_google(void **state)
{
    pq_error err;
    PQ_AUTO_GOOGLE_GRANT pq_google_grant grant = {0};
    assert_ok(pq_google_grant_parse(
        pq_bytes_of("{" USER ",\"refresh_token\":\"1//r\",\"token_uri\":\"http://other.test\"}"),
        NULL, 0, &grant, &err));
    assert_string_equal(grant.url, "https://oauth2.googleapis.com/token");
    assert_string_equal(pq_buffer_text(&grant.form), "grant_type=refresh_token&client_id=i&"
                                                     "client_secret=s%26&refresh_token=1%2F%2Fr");
}

static void bad_credentials_files(void **state)
{
    static const struct {
        const char *json, *words;
        pq_status status;
    } cases[] = {
        {"", "not JSON", PQ_INVALID},
        {"{\"installed\":{}}", "not JSON with a type", PQ_INVALID},
        {"{" USER "}", "no refresh_token", PQ_INVALID},
        {"{\"type\":\"service_account\",\"client_email\":\"e\"}", "no private_key", PQ_INVALID},
        {"{\"type\":\"gdch_service_account\"}", "gdch_service_account is not", PQ_UNSUPPORTED},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        pq_error err;
        PQ_AUTO_GOOGLE_GRANT pq_google_grant grant = {0};
        assert_fails(pq_google_grant_parse(pq_bytes_of(cases[i].json), NULL, 0, &grant, &err),
                     cases[i].status, cases[i].words);
    }
}

static void a_page(void **state)
{
    pq_error err;
    PQ_AUTO pq_listing *listing = pq_listing_new();
    pq_bucket_page page = {.prefix = "d/", .into = listing};
    assert_ok(pq_gcs_page_parse(
        pq_bytes_of("{\"kind\":\"storage#objects\",\"nextPageToken\":\"t\",\"prefixes\":[\"d/c/\"],"
                    "\"items\":[{\"name\":\"d/\",\"size\":\"0\"},{\"name\":\"d/a\",\"size\":"
                    "\"5000000000\",\"generation\":\"17\",\"updated\":\"2024-01-31T12:00:00.5Z\"},"
                    "{\"name\":\"d/b\",\"size\":\"-1\",\"generation\":\"17\"}]}"),
        &page, &err));
    PQ_AUTO_FREE char *next = page.next;
    pq_listing_finish(listing);
    const pq_entry *entries = listing->entries;
    assert_string_equal(next, "t");
    assert_int_equal(listing->count, 3);
    assert_int_equal(entries[0].stat.size, 5000000000);
    assert_int_equal(entries[0].stat.mtime.tv_sec, 1706702400);
    assert_int_equal(entries[0].stat.version.high, pq_etag_hash("17"));
    assert_true(!entries[0].partial && entries[1].partial && entries[2].stat.is_directory);
}

/* Any of these would otherwise be a directory with files missing. */
static void what_is_not_a_page(void **state)
{
    const char *texts[] = {"",
                           "{}",
                           "{\"kind\":\"storage#bucket\"}",
                           "{\"kind\":\"storage#objects\",\"items\":{}}",
                           "{\"kind\":\"storage#objects\",\"items\":[{}]}",
                           "{\"kind\":\"storage#objects\",\"prefixes\":[1]}",
                           "{\"kind\":\"storage#objects\",\"nextPageToken\":1}"};
    for (size_t i = 0; i < PQ_COUNT(texts); i++) {
        pq_error err;
        PQ_AUTO pq_listing *listing = pq_listing_new();
        pq_bucket_page page = {.prefix = "", .into = listing};
        assert_fails(pq_gcs_page_parse(pq_bytes_of(texts[i]), &page, &err), PQ_CORRUPT, "listing");
    }
}

static void only_googles_plain_text_is_read(void **state)
{
    pq_error err;
    PQ_AUTO_REPLY pq_reply reply = {.status = 404};
    pq_buffer_add_text(&reply.body, "The specified bucket does not exist.");
    assert_int_equal(pq_reply_fail(&reply, &err), PQ_NOT_FOUND);
    assert_string_equal(err.message, "the server answered 404 Not Found");
    pq_reply_add_line(&reply, pq_bytes_of("x-guploader-uploadid: 1"));
    assert_fails(pq_reply_fail(&reply, &err), PQ_IO, "(NoSuchBucket): The specified bucket");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(endpoints_in_order, forget_environment),
        cmocka_unit_test_setup(bad_addresses, forget_environment),
        cmocka_unit_test_setup(gclouds_authorities, forget_environment),
        cmocka_unit_test_setup(which_metadata_server, forget_environment),
        cmocka_unit_test(a_users_grant_goes_to_google),
        cmocka_unit_test(bad_credentials_files),
        cmocka_unit_test(a_page),
        cmocka_unit_test(what_is_not_a_page),
        cmocka_unit_test(only_googles_plain_text_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
