/* From SOURCE and settings to URLs, as strings: nothing here makes a request. */
#include "support/folder.h"

#include "store/aws/container.h"
#include "store/aws/endpoint.h"
#include "store/aws/instance.h"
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
    assert_bucket("s3://lake", none, "http://profile.test/lake");
    assert_bucket("s3://lake", (pq_store_options){.profile = "b"}, "http://lake.services.test");
    assert_bucket("s3://lake", (pq_store_options){.profile = "c"}, "the profile c is in neither");
    setenv("AWS_ENDPOINT_URL", "HTTPS://General.test:443/base/ ", 1);
    assert_bucket("s3://lake", none, "https://general.test/base/lake");
    setenv("AWS_ENDPOINT_URL_S3", "http://s3.test:9000", 1);
    assert_bucket("s3://lake", none, "http://s3.test:9000/lake");
    setenv("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true", 1);
    assert_bucket("s3://lake", none, "https://lake.s3.eu-west-1.amazonaws.com");
    assert_bucket("s3://lake", (pq_store_options){.endpoint = "http://o.test"},
                  "http://o.test/lake");
}

enum { FIPS = 1, DUAL = 2 };

static void choose_variant(unsigned variant)
{
    setenv("AWS_USE_FIPS_ENDPOINT", variant & FIPS ? "True" : "false", 1);
    setenv("AWS_USE_DUALSTACK_ENDPOINT", variant & DUAL ? "true" : "", 1);
}

#define POINT "arn:aws:s3:us-west-2:123456789012:accesspoint"

/* The URLs here and in the next test are what botocore 1.43's EndpointProvider resolves. */
static void buckets_are_where_botocore_finds_them(void **state)
{
    (void)state;
    static const struct {
        const char *bucket, *region;
        unsigned variant;
        const char *url;
    } cases[] = {
        {"lake", "eu-west-1", 0, "https://lake.s3.eu-west-1.amazonaws.com"},
        {"lake", "cn-north-1", 0, "https://lake.s3.cn-north-1.amazonaws.com.cn"},
        {"lake", "eusc-de-east-1", 0, "https://lake.s3.eusc-de-east-1.amazonaws.eu"},
        {"lake", "us-gov-west-1", 0, "https://lake.s3.us-gov-west-1.amazonaws.com"},
        {"lake", "us-iso-east-1", 0, "https://lake.s3.us-iso-east-1.c2s.ic.gov"},
        {"lake", "us-isob-east-1", 0, "https://lake.s3.us-isob-east-1.sc2s.sgov.gov"},
        {"lake", "eu-isoe-west-1", 0, "https://lake.s3.eu-isoe-west-1.cloud.adc-e.uk"},
        {"lake", "us-isof-south-1", 0, "https://lake.s3.us-isof-south-1.csp.hci.ic.gov"},
        {"lake", "aws-global", 0, "https://lake.s3.amazonaws.com"},
        {"lake", "eu-west-1", FIPS, "https://lake.s3-fips.eu-west-1.amazonaws.com"},
        {"lake", "eu-west-1", DUAL, "https://lake.s3.dualstack.eu-west-1.amazonaws.com"},
        {"lake", "eu-west-1", FIPS | DUAL,
         "https://lake.s3-fips.dualstack.eu-west-1.amazonaws.com"},
        {"lake", "aws-global", FIPS, "https://lake.s3-fips.us-east-1.amazonaws.com"},
        {"lake", "aws-global", DUAL, "https://lake.s3.dualstack.us-east-1.amazonaws.com"},
        {"lake", "aws-global", FIPS | DUAL,
         "https://lake.s3-fips.dualstack.us-east-1.amazonaws.com"},
        {"lake", "cn-north-1", DUAL, "https://lake.s3.dualstack.cn-north-1.amazonaws.com.cn"},
        {"lake", "us-gov-west-1", FIPS, "https://lake.s3-fips.us-gov-west-1.amazonaws.com"},
        {"my.lake", "aws-global", 0, "https://s3.amazonaws.com/my.lake"},
        {"my.lake", "eu-west-1", FIPS, "https://s3-fips.eu-west-1.amazonaws.com/my.lake"},
        {"ab", "eu-west-1", 0, "https://s3.eu-west-1.amazonaws.com/ab"},
        {"lake-", "eu-west-1", 0, "https://s3.eu-west-1.amazonaws.com/lake-"},
        {"ap-1a2b-s3alias", "eu-west-1", 0, "https://ap-1a2b-s3alias.s3.eu-west-1.amazonaws.com"},
        {"b--usw2-az1--x-s3", "us-west-2", 0,
         "https://b--usw2-az1--x-s3.s3express-usw2-az1.us-west-2.amazonaws.com"},
        {"b--usw2-az1--x-s3", "us-west-2", FIPS,
         "https://b--usw2-az1--x-s3.s3express-fips-usw2-az1.us-west-2.amazonaws.com"},
        {"b--usw2-az1--x-s3", "us-west-2", DUAL,
         "https://b--usw2-az1--x-s3.s3express-usw2-az1.dualstack.us-west-2.amazonaws.com"},
        {"b--usw2-az1--x-s3", "us-west-2", FIPS | DUAL,
         "https://b--usw2-az1--x-s3.s3express-fips-usw2-az1.dualstack.us-west-2.amazonaws.com"},
        {"a--b--usw2-lax1-az1--x-s3", "us-west-2", 0,
         "https://a--b--usw2-lax1-az1--x-s3.s3express-usw2-lax1-az1.us-west-2.amazonaws.com"},
        {"b--usw2-az1--xa-s3", "us-west-2", 0,
         "https://b--usw2-az1--xa-s3.s3express-usw2-az1.us-west-2.amazonaws.com"},
        {POINT "/ap", "eu-west-1", 0,
         "https://ap-123456789012.s3-accesspoint.us-west-2.amazonaws.com"},
        {POINT "/ap", "eu-west-1", FIPS,
         "https://ap-123456789012.s3-accesspoint-fips.us-west-2.amazonaws.com"},
        {POINT "/ap", "eu-west-1", DUAL,
         "https://ap-123456789012.s3-accesspoint.dualstack.us-west-2.amazonaws.com"},
        {POINT "/ap", "eu-west-1", FIPS | DUAL,
         "https://ap-123456789012.s3-accesspoint-fips.dualstack.us-west-2.amazonaws.com"},
        {POINT ":ap", "us-west-2", 0,
         "https://ap-123456789012.s3-accesspoint.us-west-2.amazonaws.com"},
        {"arn:aws-cn:s3:cn-north-1:123456789012:accesspoint/ap", "cn-northwest-1", 0,
         "https://ap-123456789012.s3-accesspoint.cn-north-1.amazonaws.com.cn"},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        choose_variant(cases[i].variant);
        PQ_AUTO_FREE char *source = pq_format("s3://%s/a/b", cases[i].bucket);
        assert_bucket(source, (pq_store_options){.region = cases[i].region}, cases[i].url);
    }
}

static void issuers_are_where_botocore_finds_them(void **state)
{
    (void)state;
    static const struct {
        pq_aws_service service;
        unsigned variant;
        const char *region, *url;
    } cases[] = {
        {PQ_AWS_STS, 0, "eu-west-1", "https://sts.eu-west-1.amazonaws.com"},
        {PQ_AWS_STS, FIPS, "eu-west-1", "https://sts-fips.eu-west-1.amazonaws.com"},
        {PQ_AWS_STS, DUAL, "eu-west-1", "https://sts.eu-west-1.api.aws"},
        {PQ_AWS_STS, FIPS | DUAL, "eu-west-1", "https://sts-fips.eu-west-1.api.aws"},
        {PQ_AWS_STS, 0, "aws-global", "https://sts.amazonaws.com"},
        {PQ_AWS_STS, FIPS, "us-gov-west-1", "https://sts.us-gov-west-1.amazonaws.com"},
        {PQ_AWS_STS, FIPS | DUAL, "us-gov-west-1", "https://sts-fips.us-gov-west-1.api.aws"},
        {PQ_AWS_STS, 0, "cn-north-1", "https://sts.cn-north-1.amazonaws.com.cn"},
        {PQ_AWS_STS, DUAL, "cn-north-1", "https://sts.cn-north-1.api.amazonwebservices.com.cn"},
        {PQ_AWS_STS, DUAL, "eusc-de-east-1", "https://sts.eusc-de-east-1.api.amazonwebservices.eu"},
        {PQ_AWS_STS, DUAL, "us-iso-east-1", "https://sts.us-iso-east-1.api.aws.ic.gov"},
        {PQ_AWS_STS, DUAL, "us-isob-east-1", "https://sts.us-isob-east-1.api.aws.scloud"},
        {PQ_AWS_STS, DUAL, "eu-isoe-west-1", "https://sts.eu-isoe-west-1.api.cloud-aws.adc-e.uk"},
        {PQ_AWS_STS, DUAL, "us-isof-south-1", "https://sts.us-isof-south-1.api.aws.hci.ic.gov"},
        {PQ_AWS_SSO, 0, "eu-west-1", "https://portal.sso.eu-west-1.amazonaws.com"},
        {PQ_AWS_SSO, FIPS | DUAL, "eu-west-1", "https://portal.sso-fips.eu-west-1.api.aws"},
        {PQ_AWS_SSO, FIPS, "us-gov-west-1", "https://portal.sso.us-gov-west-1.amazonaws.com"},
        {PQ_AWS_SSO_OIDC, 0, "eu-west-1", "https://oidc.eu-west-1.amazonaws.com"},
        {PQ_AWS_SSO_OIDC, 0, "cn-north-1", "https://oidc.cn-north-1.amazonaws.com.cn"},
        {PQ_AWS_SSO_OIDC, FIPS, "us-east-1", "https://oidc-fips.us-east-1.amazonaws.com"},
        {PQ_AWS_SSO_OIDC, FIPS, "us-gov-west-1", "https://oidc.us-gov-west-1.amazonaws.com"},
    };
    pq_error err;
    const pq_aws_profile empty = {.name = "default"};
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        choose_variant(cases[i].variant);
        PQ_AUTO_FREE char *url = NULL;
        assert_ok(pq_aws_endpoint(&empty, cases[i].service, cases[i].region, &url, &err));
        assert_string_equal(url, cases[i].url);
    }
    PQ_AUTO_FREE char *url = NULL;
    assert_fails(pq_aws_endpoint(&empty, PQ_AWS_SSO, "x.test/", &url, &err), PQ_INVALID,
                 "not a region");
}

static void a_profile_chooses_variants_and_an_endpoint_has_none(void **state)
{
    test_folder_write(
        *state, ".aws/config",
        "[default]\nuse_fips_endpoint = true\ns3 =\n use_dualstack_endpoint = true\n");
    pq_store_options named = {.endpoint = "http://e.test"}, numbered = {.endpoint = "http://[::1]"};
    assert_bucket("s3://lake", (pq_store_options){0},
                  "https://lake.s3-fips.dualstack.us-east-1.amazonaws.com");
    assert_bucket("s3://lake", (pq_store_options){.region = "cn-north-1"}, "no FIPS hosts");
    assert_bucket("s3://lake", named, "http://e.test/lake");
    assert_bucket("s3://b--usw2-az1--x-s3", named, "http://b--usw2-az1--x-s3.e.test");
    assert_bucket("s3://b--usw2-az1--x-s3", numbered, "http://[::1]/b--usw2-az1--x-s3");
    assert_bucket("s3://" POINT "/ap", named, "http://ap-123456789012.e.test");
    assert_bucket("s3://" POINT "/ap", numbered, "cannot be an IP address");
}

static void what_cannot_work_is_refused_by_name(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"s3://arn:aws:s3::123456789012:accesspoint/m.mrap/a", "need SigV4a"},
        {"s3://arn:aws:s3-outposts:us-west-2:1:outpost/op-1/accesspoint/ap", "Outposts"},
        {"s3://ap-o0b1d075431d83bebde8xz5w8ijx1qzlbp3i3kuse10--op-s3", "Outposts"},
        {"s3://arn:aws:s3-object-lambda:us-west-2:1:accesspoint/ap", "Object Lambda"},
        {"s3://arn:aws:s3:::lake/a", "write s3://BUCKET"},
        {"s3://" POINT "/", "an ARN in SOURCE must be"},
        {"s3://" POINT "/x.test#", "an ARN in SOURCE must be"},
        {"s3://arn:aws:s3:x.test#:1:accesspoint/ap", "an ARN in SOURCE must be"},
        {"s3://arn:aws:s3:cn-north-1:1:accesspoint/ap", "in the partition aws-cn"},
        {"s3://b--x-s3", "a directory bucket's name"},
        {"s3://b--x.test--x-s3", "a directory bucket's name"},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++)
        assert_bucket(cases[i][0], (pq_store_options){0}, cases[i][1]);
    assert_bucket("s3://" POINT "/ap", (pq_store_options){.region = "cn-north-1"}, "no good there");
    setenv("AWS_S3_USE_ARN_REGION", "false", 1);
    assert_bucket("s3://" POINT "/ap", (pq_store_options){.region = "eu-west-1"}, "forbids");
}

static void partitions_are_kept_apart(void **state)
{
    (void)state;
    pq_s3_address usual = {.region = "eu-west-1"}, government = {.region = "us-gov-west-1"};
    assert_string_equal(pq_s3_place(&usual), "aws");
    assert_string_equal(pq_s3_place(&government), "aws-us-gov");
    assert_true(pq_s3_may_be_in(&usual, "ap-south-1"));
    assert_false(pq_s3_may_be_in(&usual, "cn-north-1"));
    assert_false(pq_s3_may_be_in(&government, "us-east-1"));
}

static void a_catalogs_keys_need_no_profile(void **state)
{
    pq_store_options own = {.endpoint = "http://e.test"}, vended = own;
    vended.vended = pq_credential_loader_of_none("");
    setenv("AWS_PROFILE", "absent", 1);
    assert_bucket("s3://lake", own, "is in neither");
    assert_bucket("s3://lake", vended, "http://e.test/lake");
    test_folder_write(*state, ".aws/config", "\xFF\xFE");
    assert_bucket("s3://lake", own, "UTF-16");
    assert_bucket("s3://lake", vended, "http://e.test/lake");
}

static void assert_instance(pq_cloud cloud, pq_status status, const char *expected)
{
    pq_error err;
    PQ_AUTO_FREE char *url = NULL;
    assert_int_equal(pq_aws_instance_endpoint(&(pq_aws_profile){.name = "p"}, cloud, &url, &err),
                     status);
    if (url)
        assert_string_equal(url, expected);
    else
        assert_non_null(strstr(err.message, expected));
}

static void only_an_instance_has_a_metadata_address_unless_one_is_named(void **state)
{
    (void)state;
    assert_instance(PQ_NO_CLOUD, PQ_NOT_FOUND, "set AWS_EC2_METADATA_SERVICE_ENDPOINT=");
    assert_instance(PQ_AWS_CLOUD, PQ_OK, "http://169.254.169.254");
    setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "ipv6", 1);
    assert_instance(PQ_AZURE_CLOUD, PQ_NOT_FOUND, "does not look like");
    assert_instance(PQ_AWS_CLOUD, PQ_OK, "http://[fd00:ec2::254]");
    setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "6", 1);
    assert_instance(PQ_AWS_CLOUD, PQ_INVALID, "IPv4 or IPv6");
    setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", " http://imds.test/ ", 1);
    assert_instance(PQ_NO_CLOUD, PQ_OK, "http://imds.test");
    setenv("AWS_EC2_METADATA_DISABLED", "TRUE", 1);
    assert_instance(PQ_AWS_CLOUD, PQ_NOT_FOUND, "AWS_EC2_METADATA_DISABLED");
}

static void a_containers_token_stays_on_the_machine_or_in_tls(void **state)
{
    (void)state;
    static const char *const allowed[] = {"https://agent.test/k",    "http://127.1.2.3:81/k",
                                          "http://localhost/k",      "http://[::1]:81",
                                          "http://169.254.170.23/k", "http://[fd00:ec2::23]/k"};
    static const char *const refused[] = {"http://agent.test/k", "http://127.0.0.1.test/k",
                                          "http://localhost@agent.test/", "http://169.254.170.24",
                                          "localhost/k"};
    pq_error err;
    for (size_t i = 0; i < PQ_COUNT(allowed); i++) {
        PQ_AUTO_FREE char *url = NULL;
        assert_ok(pq_aws_container_url(NULL, allowed[i], &url, &err));
        assert_string_equal(url, allowed[i]);
    }
    PQ_AUTO_FREE char *url = NULL;
    for (size_t i = 0; i < PQ_COUNT(refused); i++)
        assert_fails(pq_aws_container_url(NULL, refused[i], &url, &err), PQ_INVALID, "https URL");
    assert_fails(pq_aws_container_url("@agent.test/", NULL, &url, &err), PQ_INVALID, "a slash");
    assert_ok(pq_aws_container_url("/v2/k", allowed[0], &url, &err));
    assert_string_equal(url, "http://169.254.170.2/v2/k");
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
        PQ_AUTO_FREE char *directory = pq_source_split_glob(cases[i][0], 0, &glob);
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
        AT_HOME(buckets_are_where_botocore_finds_them),
        AT_HOME(issuers_are_where_botocore_finds_them),
        AT_HOME(a_profile_chooses_variants_and_an_endpoint_has_none),
        AT_HOME(what_cannot_work_is_refused_by_name),
        AT_HOME(partitions_are_kept_apart),
        AT_HOME(a_catalogs_keys_need_no_profile),
        AT_HOME(only_an_instance_has_a_metadata_address_unless_one_is_named),
        AT_HOME(a_containers_token_stays_on_the_machine_or_in_tls),
        AT_HOME(hub_sources_are_split),
        cmocka_unit_test(a_source_is_told_and_named_before_it_is_opened),
        cmocka_unit_test(an_origin_is_scheme_host_and_port),
        cmocka_unit_test(a_glob_is_cut_before_its_first_wildcard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
