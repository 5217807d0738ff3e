/* Text that leads to AWS's keys and hosts: its settings files, each issuer's answer, a container's
 * URL, and the bucket in SOURCE. The first byte chooses the parser. Nothing is fetched or run. */
#include "parsers.h"
#include "store/auth/command.h"
#include "store/aws/container.h"
#include "store/aws/keys.h"
#include "store/aws/sso_token.h"
#include "store/http/url.h"
#include "store/ini.h"
#include "store/lexer.h"
#include "store/s3/address.h"

enum { NOW = 1700000000 };

static bool settings_file(pq_bytes text, pq_error *err)
{
    (void)err;
    free(pq_ini_get(text, "profile p", "s3", "addressing_style"));
    PQ_AUTO_FREE char *line = pq_ini_get(text, "profile p", NULL, "credential_process");
    PQ_AUTO_BUFFER pq_buffer words = {0};
    return line && pq_command_split(line, &words);
}

/* No key may start another header, or be dead on arrival. */
static bool keys(pq_bytes text, pq_error *err)
{
    pq_aws_keys_parser *const forms[] = {pq_aws_process_keys_parse, pq_aws_session_keys_parse,
                                         pq_aws_sso_keys_parse, pq_aws_container_keys_parse,
                                         pq_aws_instance_keys_parse};
    bool accepted = false;
    for (size_t i = 0; i < PQ_COUNT(forms); i++) {
        PQ_AUTO pq_credential *found = NULL;
        if (!fuzz_ok(forms[i](text, NOW, &found, err), err))
            continue;
        FUZZ_CHECK(!strpbrk(found->id, "\r\n") && !(found->token && strpbrk(found->token, "\r\n")));
        FUZZ_CHECK(!found->expires_at || found->expires_at > NOW);
        accepted = true;
    }
    return accepted;
}

static bool sso_renewal(pq_bytes text, pq_error *err)
{
    json_auto_t *cached = json_pack("{s:s}", "refreshToken", "old");
    bool accepted = fuzz_ok(pq_aws_sso_token_update(cached, text, NOW, err), err);
    FUZZ_CHECK(pq_json_member_text(cached, "refreshToken"));
    FUZZ_CHECK(accepted ? pq_lex_time(pq_json_member_text(cached, "expiresAt")) >= NOW
                        : json_object_size(cached) == 1);
    return accepted;
}

static bool container_url(pq_bytes text, pq_error *err)
{
    PQ_AUTO_FREE char *typed = pq_lex_copy(text), *relative = NULL, *full = NULL;
    if (fuzz_ok(pq_aws_container_url(typed, NULL, &relative, err), err)) {
        PQ_AUTO_FREE char *origin = pq_url_origin(relative);
        FUZZ_CHECK(!origin || strcmp(origin, "http://169.254.170.2") == 0);
    }
    return fuzz_ok(pq_aws_container_url(NULL, typed, &full, err), err);
}

/* No name may lead out of AWS's domain. */
static bool source(pq_bytes text, pq_error *err)
{
    PQ_AUTO_FREE char *typed = pq_lex_copy(text), *whole = pq_format("s3://%s", typed);
    const pq_aws_profile_spec no_files = {.name = "default"};
    const pq_store_options options = {.region = "us-west-2"};
    pq_s3_address address = {0};
    bool accepted = fuzz_ok(pq_s3_address_find(whole, &options, &no_files, &address, err), err);
    if (accepted && !address.endpoint) {
        PQ_AUTO_BUFFER pq_buffer url = {0};
        pq_s3_bucket_url(&address, address.region, &url);
        PQ_AUTO_FREE char *origin = pq_url_origin(pq_buffer_text(&url));
        const char *domain = ".amazonaws.com";
        FUZZ_CHECK(origin && strcmp(origin + strlen(origin) - strlen(domain), domain) == 0);
    }
    pq_s3_address_free(&address);
    return accepted;
}

static const fuzz_parser parsers[] = {
    {settings_file,
     "[default]\nregion = a ; b\n[profile p]\ncredential_process = \"a b\" 'c' d\\ e\n"
     "  --more=1\ns3 =\n  addressing_style = path\n"},
    {keys, "{\"Version\":1,\"AccessKeyId\":\"a\",\"SecretAccessKey\":\"b\","
           "\"SessionToken\":\"c\",\"Expiration\":\"2024-01-31T12:00:00+01:00\"}"},
    {keys, "{\"Code\":\"Success\",\"AccessKeyId\":\"a\",\"SecretAccessKey\":\"b\","
           "\"Token\":\"c\",\"Expiration\":\"2024-01-31T12:00:00Z\"}"},
    {keys, "{\"roleCredentials\":{\"accessKeyId\":\"a\",\"secretAccessKey\":\"b\","
           "\"sessionToken\":\"c\",\"expiration\":1706702400000}}"},
    {keys, "<AssumeRoleResponse><Credentials><AccessKeyId>a</AccessKeyId><SecretAccessKey>b"
           "</SecretAccessKey><SessionToken>c</SessionToken><Expiration>2024-01-31T12:00:00Z"
           "</Expiration></Credentials></AssumeRoleResponse>"},
    {sso_renewal, "{\"accessToken\":\"a\",\"expiresIn\":3600,\"refreshToken\":\"b\"}"},
    {container_url, "http://[::1]:8080/v1/credentials?a=b"},
    {source, "arn:aws:s3:us-west-2:123456789012:accesspoint/name/a/b.parquet"},
    {source, "name--usw2-az1--x-s3/a/"},
};

FUZZ_PARSERS(parsers)
