/* The files and commands that people write by hand. */
#include "support/unit.h"

#include "store/auth/command.h"
#include "store/aws/keys.h"
#include "store/http/headers.h"
#include "store/ini.h"

static void headers_are_tidied(void **state)
{
    (void)state;
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer headers = {0};
    pq_bytes text = pq_bytes_of("# mine\r\n\r\n  A :  b: c \t\r\nrange: bytes=0-1\rD:e");
    assert_ok(pq_header_file_parse(text, &headers, &err));
    assert_string_equal(pq_buffer_text(&headers), "A: b: c\nD: e\n");
}

static void a_bad_header_is_named_by_its_line_alone(void **state)
{
    (void)state;
    static const char *const cases[] = {"Bearer secret", "my key: secret",
                                        "secret:", "A: secret\x01", ": secret"};
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        pq_error err;
        PQ_AUTO_BUFFER pq_buffer headers = {0};
        PQ_AUTO_FREE char *text = pq_format("A: b\r\n\r\n%s\r\n", cases[i]);
        assert_fails(pq_header_file_parse(pq_bytes_of(text), &headers, &err), PQ_INVALID, "line 3");
        assert_null(strstr(err.message, "secret"));
    }
}

static void aws_files_are_read_as_people_write_them(void **state)
{
    (void)state;
    pq_bytes text = pq_bytes_of("; note\r\n[default]\r\n  region=a  \r\n  KEY = \"x/y+z==\"\r\n"
                                "#region = no\r\n"
                                "[ profile  \"my own\" ] # note\r\n"
                                "s3 =\r\n\tregion = nested\r\nregion = b # usual\r\nempty =\r\n"
                                "credential_process = \"/a b/c\" # kept\r\n");
    static const char *const cases[][4] = {
        {"default", NULL, "region", "a"},
        {"default", NULL, "key", "x/y+z=="},
        {"profile my own", NULL, "region", "b"},
        {"profile my own", "s3", "region", "nested"},
        {"profile my own", NULL, "credential_process", "\"/a b/c\" # kept"},
        {"profile my own", NULL, NULL, ""},
        {"profile my own", NULL, "key", "none"},
        {"profile my own", NULL, "empty", "none"},
        {"profile my", NULL, NULL, "none"},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        PQ_AUTO_FREE char *value = pq_ini_get(text, cases[i][0], cases[i][1], cases[i][2]);
        assert_string_equal(value ? value : "none", cases[i][3]);
    }
}

/* The lines belong to the settings that Python's configparser gives them to. */
static void an_indented_line_continues_a_value(void **state)
{
    (void)state;
    pq_bytes text = pq_bytes_of("[p]\n a = 1\n   b = 2\n\n # note\n   [q]\n c = 3\nd = 4\n");
    static const char *const cases[][2] = {
        {"a", "1\n(an indented line continues it)"}, {"b", "none"}, {"c", "3"}, {"d", "4"}};
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        PQ_AUTO_FREE char *value = pq_ini_get(text, "p", NULL, cases[i][0]);
        assert_string_equal(value ? value : "none", cases[i][1]);
    }
}

static void commands_split_as_pythons_shlex_does(void **state)
{
    (void)state;
    static const char expected[] = "/a b/c\0-x=$HOME\0\0it's\0d e\0q\"\\n";
    PQ_AUTO_BUFFER pq_buffer words = {0};
    assert_true(
        pq_command_split(" \"/a b/c\"\t-x='$HOME' '' \"it's\" d\\ e \"q\\\"\\n\" ", &words));
    assert_int_equal(words.size, sizeof expected);
    assert_memory_equal(words.data, expected, sizeof expected);
    assert_false(pq_command_split("a 'b", &words));
}

static void a_command_that_fails_or_hangs_is_an_error(void **state)
{
    (void)state;
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer output = {0};
    assert_fails(
        pq_command_output((pq_command_line){"sh -c 'exit 3'", {0}, -1, 60000}, NULL, &output, &err),
        PQ_IO, "status 3");
    assert_fails(
        pq_command_output((pq_command_line){"sleep 600", {0}, -1, 10}, NULL, &output, &err), PQ_IO,
        "in time");
    assert_fails(pq_command_output((pq_command_line){"yes", {0}, -1, 60000}, NULL, &output, &err),
                 PQ_IO, "1 MiB");
}

static pq_status parse_keys(const char *rest, time_t now, time_t *renew_at, pq_error *err)
{
    PQ_AUTO_FREE char *json =
        pq_format("{\"AccessKeyId\":\"i\",\"SecretAccessKey\":\"s\",%s}", rest);
    PQ_AUTO pq_credential *keys = NULL;
    PQ_TRY(pq_aws_process_keys_parse(pq_bytes_of(json), now, &keys, err));
    *renew_at = keys->renew_at;
    return PQ_OK;
}

static void keys_are_renewed_before_they_expire(void **state)
{
    (void)state;
    const time_t noon = 1706702400;
    const char *at_noon = "\"Version\":1,\"Expiration\":\"2024-01-31T14:00:00.5+02:00\"";
    pq_error err;
    time_t at = -1;
    assert_ok(parse_keys(at_noon, noon - 3600, &at, &err));
    assert_int_equal(at, noon - 900);
    assert_ok(parse_keys(at_noon, noon - 60, &at, &err));
    assert_int_equal(at, noon - 30);
    assert_ok(parse_keys("\"Version\":1,\"SessionToken\":null", noon, &at, &err));
    assert_int_equal(at, 0);
    assert_fails(parse_keys(at_noon, noon, &at, &err), PQ_IO, "expired");
    assert_fails(parse_keys("\"Version\":2", noon, &at, &err), PQ_IO, "Version 1");
    assert_fails(parse_keys("\"Version\":1,\"SessionToken\":\"a\\nB: c\"", noon, &at, &err),
                 PQ_INVALID, "control character");
}

#define METADATA_KEYS                                                                              \
    "{\"AccessKeyId\":\"i\",\"SecretAccessKey\":\"s\",\"Token\":\"t\","                            \
    "\"Expiration\":\"2024-01-31T12:00:00Z\"}"

static void each_issuers_expiry_is_read_in_its_own_form(void **state)
{
    (void)state;
    const time_t noon = 1706702400;
    static const struct {
        pq_aws_keys_parser *parse;
        const char *text;
    } cases[] = {
        {pq_aws_session_keys_parse,
         "<R><Credentials><AccessKeyId>i</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"
         "<SessionToken>\n t\n</SessionToken><Expiration>2024-01-31T12:00:00Z</Expiration>"
         "</Credentials></R>"},
        {pq_aws_sso_keys_parse, "{\"roleCredentials\":{\"accessKeyId\":\"i\",\"secretAccessKey\":"
                                "\"s\",\"sessionToken\":\"t\",\"expiration\":1706702400000}}"},
        {pq_aws_container_keys_parse, METADATA_KEYS},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        pq_error err;
        PQ_AUTO pq_credential *keys = NULL;
        pq_bytes text = pq_bytes_of(cases[i].text);
        assert_fails(cases[i].parse(text, noon, &keys, &err), PQ_IO, "expired");
        assert_ok(cases[i].parse(text, noon - 3600, &keys, &err));
        assert_string_equal(keys->token, "t");
        assert_int_equal(keys->expires_at, noon);
    }
}

static void an_instances_keys_outlast_their_expiry(void **state)
{
    (void)state;
    const time_t noon = 1706702400;
    pq_error err;
    PQ_AUTO pq_credential *fresh = NULL, *stale = NULL;
    assert_ok(pq_aws_instance_keys_parse(pq_bytes_of(METADATA_KEYS), noon - 3600, &fresh, &err));
    assert_ok(pq_aws_instance_keys_parse(pq_bytes_of(METADATA_KEYS), noon + 1, &stale, &err));
    assert_int_equal(fresh->renew_at, noon - 900);
    assert_int_equal(stale->renew_at, noon + 301);
    assert_true(!fresh->expires_at && !stale->expires_at);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(headers_are_tidied),
        cmocka_unit_test(a_bad_header_is_named_by_its_line_alone),
        cmocka_unit_test(aws_files_are_read_as_people_write_them),
        cmocka_unit_test(an_indented_line_continues_a_value),
        cmocka_unit_test(commands_split_as_pythons_shlex_does),
        cmocka_unit_test(a_command_that_fails_or_hangs_is_an_error),
        cmocka_unit_test(keys_are_renewed_before_they_expire),
        cmocka_unit_test(each_issuers_expiry_is_read_in_its_own_form),
        cmocka_unit_test(an_instances_keys_outlast_their_expiry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
