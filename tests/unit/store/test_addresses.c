/* From SOURCE and settings to URLs, as strings: nothing here makes a request. */
#include "support/folder.h"

#include "store/http/url.h"
#include "store/hub/address.h"
#include "store/s3/address.h"
#include "store/source.h"

static int start_in_an_empty_home(void **state)
{
    *state = test_folder_new();
    return clearenv() || setenv("HOME", *state, 1);
}

static int remove_home(void **state)
{
    test_folder_remove(*state);
    return 0;
}

/* Gives the bucket's URL, or else the error. */
static void assert_bucket(const char *source, pq_store_options options, const char *expected)
{
    pq_error err;
    pq_aws_profile_spec spec = pq_aws_profile_spec_find(options.profile);
    pq_s3_address address = {0};
    PQ_AUTO_BUFFER pq_buffer url = {0};
    if (pq_s3_address_find(source, &options, &spec, &address, &err) == PQ_OK) {
        pq_s3_bucket_url(&address, address.region, &url);
        assert_string_equal(pq_buffer_text(&url), expected);
    } else if (!strstr(err.message, expected)) {
        fail_msg("\"%s\" does not say \"%s\"", err.message, expected);
    }
    pq_s3_address_free(&address);
    pq_aws_profile_spec_free(&spec);
}

static void aws_uses_a_virtual_host_where_the_name_allows(void **state)
{
    (void)state;
    pq_store_options none = {0};
    assert_bucket("s3://lake/a", none, "https://lake.s3.us-east-1.amazonaws.com");
    assert_bucket("s3://my.lake", none, "https://s3.us-east-1.amazonaws.com/my.lake");
    assert_bucket("s3://Old_Lake", none, "https://s3.us-east-1.amazonaws.com/Old_Lake");
    assert_bucket("s3://lake", (pq_store_options){.region = "cn-north-1"},
                  "https://lake.s3.cn-north-1.amazonaws.com.cn");
}

static void what_could_name_another_host_is_refused(void **state)
{
    (void)state;
    assert_bucket("s3://a@b/c", (pq_store_options){0}, "a bucket's name");
    assert_bucket("s3:///c", (pq_store_options){0}, "a bucket's name");
    assert_bucket("s3://a", (pq_store_options){.region = "x.test/"}, "not a region");
    assert_bucket("s3://a", (pq_store_options){.endpoint = "store.test:9000"}, "http://HOST");
}

static void endpoints_rank_as_in_awss_tools(void **state)
{
    pq_store_options none = {0};
    test_folder_write(*state, ".aws/config",
                      "[default]\nendpoint_url = http://profile.test\nregion=eu-west-1\n"
                      "[profile b]\nservices = mine\nendpoint_url = http://profile.test\n"
                      "s3 =\n  addressing_style = virtual\n"
                      "[services mine]\nsqs =\n  endpoint_url = http://sqs.test\n"
                      "s3 =\n  endpoint_url = http://services.test\n");
    assert_bucket("s3://a", none, "http://profile.test/a");
    assert_bucket("s3://a", (pq_store_options){.profile = "b"}, "http://a.services.test");
    assert_bucket("s3://a", (pq_store_options){.profile = "c"}, "the profile c is in neither");
    setenv("AWS_ENDPOINT_URL", "HTTPS://General.test:443/base/ ", 1);
    assert_bucket("s3://a", none, "https://general.test/base/a");
    setenv("AWS_ENDPOINT_URL_S3", "http://s3.test:9000", 1);
    assert_bucket("s3://a", none, "http://s3.test:9000/a");
    setenv("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true", 1);
    assert_bucket("s3://a", none, "https://a.s3.eu-west-1.amazonaws.com");
    assert_bucket("s3://a", (pq_store_options){.endpoint = "http://o.test"}, "http://o.test/a");
}

static void hub_sources_are_split(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"hf://datasets/o/n", "datasets o/n main "},
        {"hf://datasets/o/n.1/a/b c.parquet", "datasets o/n.1 main a/b c.parquet"},
        {"hf://datasets/o/n@v1/a@b/", "datasets o/n v1 a@b"},
        {"hf://datasets/o/n@~parquet/x", "datasets o/n refs/convert/parquet x"},
        {"hf://datasets/o/n@refs/convert/parquet/x", "datasets o/n refs/convert/parquet x"},
        {"hf://datasets/o/n@refs/pr/12", "datasets o/n refs/pr/12 "},
        {"hf://spaces/o/n@fix%2Fa/x", "spaces o/n fix/a x"},
        {"hf://o/n/x", "models o/n main x"},
        {"hf://models/o/n/x", "models o/n main x"},
        {"hf://models/o", NULL},
        {"hf://datasets/o", NULL},
        {"hf://datasets/../n", NULL},
        {"hf://datasets/o/n@/x", NULL},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        pq_error err;
        pq_hub_address found = {0};
        pq_status status = pq_hub_address_find(cases[i][0], &(pq_store_options){0}, &found, &err);
        assert_int_equal(status, cases[i][1] ? PQ_OK : PQ_INVALID);
        if (status == PQ_OK) {
            PQ_AUTO_FREE char *parts =
                pq_format("%s %s %s %s", found.kind, found.repository, found.revision, found.path);
            assert_string_equal(parts, cases[i][1]);
            assert_string_equal(found.endpoint, "https://huggingface.co");
        }
        pq_hub_address_free(&found);
    }
}

static void an_origin_is_scheme_host_and_port(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"HTTP://A.test:80/x", "http://a.test"},
        {"https://a.test:80", "https://a.test:80"},
        {"https://a.test:x@b.test/", "https://b.test"},
        {"https://a.test?@b.test/", "https://a.test"},
        {"http://[::1]:81/", "http://[::1]:81"},
        {"ftp://a.test/", "none"},
        {"http:///a.test", "none"},
        {"http://a.test:99999/", "none"},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        PQ_AUTO_FREE char *origin = pq_url_origin(cases[i][0]);
        assert_string_equal(origin ? origin : "none", cases[i][1]);
    }
}

static void a_source_is_told_and_named_before_it_is_opened(void **state)
{
    (void)state;
    static const struct {
        const char *source, *name;
        bool remote;
    } cases[] = {
        {"/a@b?c", "/a@b?c", false},
        {"file:///a", "file:///a", false},
        {" https://me:p@ss@a.test/b@c?sig=d\n", "https://a.test/b@c", true},
        {"https://a.test?me@secret", "https://a.test", true},
        {"hf://datasets/o/n@v1", "hf://datasets/o/n@v1", true},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        PQ_AUTO_FREE char *name = pq_source_public_name(cases[i].source);
        assert_string_equal(name, cases[i].name);
        assert_int_equal(pq_source_is_remote(cases[i].source), cases[i].remote);
    }
}

#define AT_HOME(test) cmocka_unit_test_setup_teardown(test, start_in_an_empty_home, remove_home)

static void a_glob_is_cut_before_its_first_wildcard(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        {"*.pq", ".", "*.pq", ""},
        {"/no such/y=1/m=2/d=*/x", "/no such/y=1/m=2/", "d=*/x", "y=1/m=2/"},
        {"file:///no%20such/?", "/no such/", "?", ""},
        {"gs://b/%41/a?", "gs://b/%41/", "a?", ""},
        {"az://c/%41/a?", "az://c/%41/", "a?", ""},
        {"iceberg+https://a.test/%41*?b", "iceberg+https://a.test/?b", "A*", ""},
        {"s3://b/y=1/a/%41?#/*", "s3://b/y=1/a/", "%41?#/*", ""},
        {"hf://datasets/o/n@refs/pr/1/[ab]", "hf://datasets/o/n@refs/pr/1/", "[ab]", ""},
        {"http://u:*@[::1]:8/k=%41/%5B*?q=/*", "http://u:*@[::1]:8/k=%41/?q=/*", "[[]*", "k=A/"},
        {"http://[::1]:8/a.pq?q=*"},
        {"http://[::1]"},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        pq_source_glob glob = {0};
        PQ_AUTO_FREE char *directory = pq_source_split_glob(cases[i][0], &glob);
        assert_int_equal(directory != NULL, cases[i][1] != NULL);
        if (!directory)
            continue;
        assert_string_equal(directory, cases[i][1]);
        assert_string_equal(glob.pattern, cases[i][2]);
        assert_string_equal(glob.partitions, cases[i][3]);
        pq_source_glob_free(&glob);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        AT_HOME(aws_uses_a_virtual_host_where_the_name_allows),
        AT_HOME(what_could_name_another_host_is_refused),
        AT_HOME(endpoints_rank_as_in_awss_tools),
        AT_HOME(hub_sources_are_split),
        cmocka_unit_test(a_source_is_told_and_named_before_it_is_opened),
        cmocka_unit_test(an_origin_is_scheme_host_and_port),
        cmocka_unit_test(a_glob_is_cut_before_its_first_wildcard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
