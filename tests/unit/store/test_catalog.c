#include "store/catalog/grant.h"
#include "support/unit.h"

enum { NOW = 1700000000 };
#define ADLS "abfs://box@acct.dfs.core.windows.net/t/x"

/* Takes JSON with ' for ". */
static char *json_of(const char *text)
{
    char *json = pq_strdup(text);
    for (char *at = json; (at = strchr(at, '\''));)
        *at = '"';
    return json;
}

static pq_table_access *access_at(const char *location, const char *members)
{
    PQ_AUTO_FREE char *text = pq_format("{'metadata':{'location':'%s'},%s}", location, members);
    PQ_AUTO_FREE char *json = json_of(text);
    pq_table_access *access = NULL;
    pq_error err;
    assert_ok(pq_loaded_table_parse(pq_bytes_of(json), &(pq_rest_config){0}, NULL, &access, &err));
    return access;
}

static pq_table_access *access_of(const char *members)
{
    return access_at("s3://b/t", members);
}

static void each_clouds_keys_become_its_credential(void **state)
{
    static const struct {
        const char *url, *settings;
        pq_credential_kind kind;
        const char *id, *secret, *token;
        time_t expires_at;
    } cases[] = {
        {"s3://b/t/x",
         "'s3.access-key-id':'i','s3.secret-access-key':'s','s3.session-token':'t',"
         "'s3.session-token-expires-at-ms':'1700003600000'",
         PQ_SIGNING_KEYS, "i", "s", "t", NOW + 3600},
        {"gs://b/t/x", "'gcs.oauth2.token':'t','gcs.oauth2.token-expires-at':'1700000060999'",
         PQ_BEARER_TOKEN, .token = "t", NOW + 60},
        {ADLS,
         "'adls.sas-token.acct2.dfs.core.windows.net':'sig=other',"
         "'adls.sas-token-expires-at-ms.acct.dfs.core.windows.net':'1700000060000',"
         "'adls.sas-token.acct.dfs.core.windows.net':'?sv=1&sig=a%2B'",
         PQ_SIGNED_QUERY, .token = "sv=1&sig=a%2B", NOW + 60},
        {ADLS, "'adls.sas-token.acct':'sig=a'", PQ_SIGNED_QUERY, .token = "sig=a"},
        {"az://box/t/x", "'adls.sas-token':'sig=a'", PQ_SIGNED_QUERY, .token = "sig=a"},
        {ADLS,
         "'adls.auth.shared-key.account.name':'acct','adls.auth.shared-key.account.key':'aw=='",
         PQ_SIGNING_KEYS, "acct", "aw=="},
        {ADLS, "'adls.account-name':'acct','adls.account-key':'aw=='", PQ_SIGNING_KEYS, "acct",
         "aw=="},
        {ADLS, "'adls.token':'t'", PQ_BEARER_TOKEN, .token = "t"},
        {ADLS, "'adls.token':'t','adls.sas-token.else':'sig=a'", PQ_BEARER_TOKEN, .token = "t"},
        {"abfss://box@acct-secondary.dfs.core.windows.net/t/x",
         "'adls.account-name':'acct','adls.token':'t'", PQ_BEARER_TOKEN, .token = "t"},
        {ADLS,
         "'adls.token':'t','adls.connection-string':'AccountName=acct;"
         "BlobEndpoint=https://acct.privatelink.blob.core.windows.net'",
         PQ_BEARER_TOKEN, .token = "t"},
        {ADLS, "'adls.sas-token.other':'sig=a','gcs.oauth2.token':'t'", PQ_ANONYMOUS},
        {"gs://b/t/x", "'s3.access-key-id':'i','s3.secret-access-key':'s'", PQ_ANONYMOUS},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        PQ_AUTO_FREE char *members = pq_format("'config':{%s}", cases[i].settings);
        PQ_AUTO pq_table_access *access = access_of(members);
        PQ_AUTO_GRANT pq_grant grant = {0};
        pq_error err;
        assert_ok(pq_grant_find(access, cases[i].url, NOW, &grant, &err));
        pq_credential expected = {cases[i].kind, (char *)cases[i].id, (char *)cases[i].secret,
                                  (char *)cases[i].token};
        assert_int_equal(grant.keys != NULL, cases[i].kind != PQ_ANONYMOUS);
        if (grant.keys) {
            assert_true(pq_credential_equal(grant.keys, &expected));
            assert_int_equal(grant.keys->expires_at, cases[i].expires_at);
        }
    }
}

static void an_endpoint_and_a_prefix_belong_to_one_cloud(void **state)
{
    PQ_AUTO pq_table_access *access =
        access_of("'config':{'s3.endpoint':'http://s3','gcs.service.host':'http://gcs'},"
                  "'storage-credentials':[{'prefix':'gs','config':{'gcs.oauth2.token':'any'}},"
                  "{'prefix':'s3://b/t','config':{'gcs.oauth2.token':'wrong'}}]");
    PQ_AUTO_GRANT pq_grant gcs = {0}, azure = {0};
    pq_error err;
    assert_ok(pq_grant_find(access, "gs://b/t/x", NOW, &gcs, &err));
    assert_string_equal(gcs.endpoint, "http://gcs");
    assert_string_equal(gcs.keys->token, "any");
    assert_ok(pq_grant_find(access, ADLS, NOW, &azure, &err));
    assert_null(azure.endpoint);
}

static void the_longest_prefix_wins_in_any_spelling(void **state)
{
    PQ_AUTO pq_table_access *access = access_of(
        "'storage-credentials':["
        "{'prefix':'abfss://box@acc/t/x','config':{'adls.token':'shorter account'}},"
        "{'prefix':'abfss://bi@acct.dfs.core.windows.net','config':{'adls.token':'shorter box'}},"
        "{'prefix':'abfss://box/t/x','config':{'adls.token':'named','adls.account-name':'else'}},"
        "{'prefix':'abfss://two','config':{'adls.token':'no host'}},"
        "{'prefix':'abfss://two@acct','config':{'adls.token':'host'}},"
        "{'prefix':'wasbs://acct.blob.core.windows.net/','config':{'adls.token':'account'}},"
        "{'prefix':'wasbs://box@ACCT.blob.core.windows.net/t','config':{'adls.token':'table'}},"
        "{'prefix':'abfss://acct.dfs.core.windows.net/box/t/y','config':{'adls.token':'file'}},"
        "{'prefix':'abfss://box@else.dfs.core.windows.net/t/x','config':{'adls.token':'else'}}]");
    static const char *const cases[][2] = {
        {ADLS, "table"},
        {"abfss://two@acct.dfs.core.windows.net/x", "host"},
        {"abfss://box@acct.dfs.core.windows.net/t/y", "file"},
        {"abfss://bin@acct.dfs.core.windows.net/t/x", "account"},
        {"abfss://box@acct.dfs.core.chinacloudapi.cn/t/x", ""},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        PQ_AUTO_GRANT pq_grant grant = {0};
        pq_error err;
        assert_ok(pq_grant_find(access, cases[i][0], NOW, &grant, &err));
        assert_string_equal(grant.keys ? grant.keys->token : "", cases[i][1]);
    }
}

static void a_location_takes_the_account_and_cloud_of_the_catalog(void **state)
{
    static const char *const in_china[] = {
        "'config':{'adls.account-name':'acct','adls.sas-token.else':'sig=b',"
        "'adls.sas-token.acct.blob.core.chinacloudapi.cn':'sig=a'}",
        "'config':{'adls.connection-string':'AccountName=acct;EndpointSuffix=core.chinacloudapi.cn'"
        "}",
        "'config':{'adls.connection-string.acct.dfs.core.chinacloudapi.cn':'https://x'}",
        "'config':{'adls.connection-string':'AccountName=acct;"
        "BlobEndpoint=https://acct.privatelink.blob.core.chinacloudapi.cn'}",
        "'config':{'adls.account-name':'else'},'storage-credentials':["
        "{'prefix':'abfss://bin@else/t','config':{}},"
        "{'prefix':'abfss://box@acct.dfs.core.chinacloudapi.cn/t','config':{}}]",
    };
    for (size_t i = 0; i < PQ_COUNT(in_china); i++) {
        PQ_AUTO pq_table_access *access = access_at("az://box/t", in_china[i]);
        assert_string_equal(access->location, "abfss://box@acct.dfs.core.chinacloudapi.cn/t");
    }
    PQ_AUTO pq_table_access *replica =
        access_at("az://box/t", "'config':{'adls.connection-string':'AccountName=acct;"
                                "BlobEndpoint=https://acct-secondary.blob.core.chinacloudapi.cn'}");
    assert_string_equal(replica->location,
                        "abfss://box@acct-secondary.dfs.core.chinacloudapi.cn/t");
    PQ_AUTO pq_table_access *bare =
        access_at("az://box@acct/t", "'config':{'adls.connection-string':'bad','adls.sas-token."
                                     "else.dfs.core.windows.net':'sig=b',"
                                     "'adls.sas-token.acct.dfs.core.chinacloudapi.cn':'sig=a'}");
    assert_string_equal(bare->location, "abfss://box@acct.dfs.core.chinacloudapi.cn/t");
    PQ_AUTO pq_table_access *bare_replica =
        access_at("az://box@acct-secondary/t", "'config':{'adls.account-name':'acct'}");
    assert_string_equal(bare_replica->location, "az://box@acct-secondary/t");
    PQ_AUTO pq_table_access *stranger =
        access_at("az://box/t", "'config':{'adls.sas-token.Acct.example.org':'sig=a'}");
    assert_string_equal(stranger->location, "abfss://box@acct.example.org/t");
}

static void only_its_own_prefixes_give_a_location_an_account(void **state)
{
    static const char *const cases[][2] = {
        {"az://box/t/data", "entry"}, {"az://box/", "entry"},  {"az", "entry"},
        {"az://box/t2", "table"},     {"az://box/T", "table"}, {"az://bo", "table"},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        PQ_AUTO_FREE char *members =
            pq_format("'config':{'adls.account-name':'table'},'storage-credentials':["
                      "{'prefix':'%s','config':{'adls.account-name':'entry'}}]",
                      cases[i][0]);
        PQ_AUTO pq_table_access *access = access_at("az://box/t", members);
        PQ_AUTO_FREE char *expected = pq_format("abfss://box@%s/t", cases[i][1]);
        assert_string_equal(access->location, expected);
    }
}

static void keys_for_another_place_are_not_used(void **state)
{
    static const char *const cases[][2] = {
        {ADLS, "'config':{'adls.account-name':'else','adls.sas-token':'sig=a'}"},
        {ADLS, "'config':{'adls.account-name':'else','adls.sas-token':'sig=a',"
               "'adls.connection-string':'bad'}"},
        {ADLS, "'config':{'adls.sas-token':'sig=a','adls.sas-token.else':'sig=a'}"},
        {ADLS, "'config':{'adls.account-name':'acct','adls.sas-token':'sig=a',"
               "'adls.sas-token.acct.dfs.core.chinacloudapi.cn':'sig=a'}"},
        {ADLS, "'storage-credentials':[{'prefix':'az://box@ab/t','config':{'adls.token':'t'}}]"},
        {ADLS, "'storage-credentials':[{'prefix':'az://box@acct.example.org',"
               "'config':{'adls.token':'t'}}]"},
        {"gs://b/t/x",
         "'storage-credentials':[{'prefix':'gs://b/T','config':{'gcs.oauth2.token':'t'}}]"},
        {"gs://b/t/x", "'storage-credentials':[{'prefix':'gs://b/t'},"
                       "{'prefix':'gs://b','config':{'gcs.oauth2.token':'t'}}]"},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        PQ_AUTO pq_table_access *access = access_of(cases[i][1]);
        PQ_AUTO_GRANT pq_grant grant = {0};
        pq_error err;
        assert_ok(pq_grant_find(access, cases[i][0], NOW, &grant, &err));
        assert_null(grant.keys);
    }
}

static void bad_keys_are_refused_unquoted(void **state)
{
    PQ_AUTO pq_table_access *access =
        access_of("'config':{'s3.access-key-id':'SECRET','gcs.oauth2.token':'SECRET\\nHost: x'}");
    pq_error err;
    PQ_AUTO_GRANT pq_grant s3 = {0}, gcs = {0};
    assert_fails(pq_grant_find(access, "s3://b/x", NOW, &s3, &err), PQ_IO, "only one");
    assert_fails(pq_grant_find(access, "gs://b/x", NOW, &gcs, &err), PQ_IO, "control");
    assert_null(strstr(err.message, "SECRET"));
}

static void metadata_is_kept_as_it_came(void **state)
{
    PQ_AUTO_FREE char *metadata =
        json_of("{'p':{'location':'no','s':'\\'},\\\\'},'id':18446744073709551615,'location':'a'}");
    PQ_AUTO_FREE char *json = pq_format(" {\"x\":[1,{}],\n\"metadata\" : %s }", metadata);
    PQ_AUTO pq_catalog_table *table = NULL;
    PQ_AUTO pq_table_access *access = NULL;
    pq_error err;
    assert_ok(
        pq_loaded_table_parse(pq_bytes_of(json), &(pq_rest_config){0}, &table, &access, &err));
    assert_true(pq_bytes_is(pq_blob_bytes(table->metadata), metadata));
    assert_string_equal(table->location, "a");
}

static void catalogs_of_aws_are_known_by_their_hosts(void **state)
{
    assert_true(pq_rest_origin_needs_sigv4("https://glue.us-east-1.amazonaws.com"));
    assert_true(pq_rest_origin_needs_sigv4("https://s3tables.cn-north-1.amazonaws.com.cn"));
    assert_false(pq_rest_origin_needs_sigv4("https://polaris.us-east-1.elb.amazonaws.com"));
    assert_false(pq_rest_origin_needs_sigv4("https://glue.example.org"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_clouds_keys_become_its_credential),
        cmocka_unit_test(an_endpoint_and_a_prefix_belong_to_one_cloud),
        cmocka_unit_test(the_longest_prefix_wins_in_any_spelling),
        cmocka_unit_test(a_location_takes_the_account_and_cloud_of_the_catalog),
        cmocka_unit_test(only_its_own_prefixes_give_a_location_an_account),
        cmocka_unit_test(keys_for_another_place_are_not_used),
        cmocka_unit_test(bad_keys_are_refused_unquoted),
        cmocka_unit_test(metadata_is_kept_as_it_came),
        cmocka_unit_test(catalogs_of_aws_are_known_by_their_hosts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
