#include "store/auth/issuer.h"
#include "store/auth/machine.h"
#include "support/folder.h"

static pq_cloud cloud_with(const char *field, const char *value)
{
    char *folder = test_folder_new();
    test_folder_write(folder, field, value);
    pq_cloud cloud = pq_cloud_of_dmi(folder);
    test_folder_remove(folder);
    return cloud;
}

static void only_a_clouds_own_firmware_marks_its_machines(void **state)
{
    (void)state;
    assert_int_equal(cloud_with("sys_vendor", "Amazon EC2\n"), PQ_AWS_CLOUD);
    assert_int_equal(cloud_with("product_version", "4.11.amazon\n"), PQ_AWS_CLOUD);
    assert_int_equal(cloud_with("product_name", "Google Compute Engine\n"), PQ_GOOGLE_CLOUD);
    assert_int_equal(cloud_with("chassis_asset_tag", "7783-7084-3265-9085-8269-3286-77\n"),
                     PQ_AZURE_CLOUD);
    assert_int_equal(cloud_with("sys_vendor", "LENOVO\n"), PQ_NO_CLOUD);
    assert_int_equal(cloud_with("sys_vendor", "Google\n"), PQ_NO_CLOUD); /* a Chromebook */
    assert_int_equal(cloud_with("sys_vendor", "Microsoft Corporation\n"), PQ_NO_CLOUD);
    assert_int_equal(pq_cloud_of_dmi("/nonexistent"), PQ_NO_CLOUD);
}

static time_t expiry_of(const char *members)
{
    PQ_AUTO_FREE char *json = pq_format("{\"access_token\": \"t\"%s}", members);
    PQ_AUTO pq_credential *token = NULL;
    pq_error err;
    assert_ok(pq_oauth_token_parse(pq_bytes_of(json), 1000, &token, &err));
    assert_string_equal(token->token, "t");
    return token->expires_at;
}

static void a_lifetime_is_believed_before_a_time(void **state)
{
    (void)state;
    assert_int_equal(expiry_of(", \"expires_in\": 3599"), 4599);
    assert_int_equal(expiry_of(", \"expires_in\": \"60\", \"expires_on\": \"99\""), 1060);
    assert_int_equal(expiry_of(", \"expires_on\": \"5000\""), 5000);
    assert_int_equal(expiry_of(""), 0);
}

static void an_answer_with_no_usable_token_is_an_error(void **state)
{
    (void)state;
    pq_credential *token;
    pq_error err;
#define PARSE(text) pq_oauth_token_parse(pq_bytes_of(text), 0, &token, &err)
    assert_fails(PARSE("<html>"), PQ_IO, "access_token");
    assert_fails(PARSE("{\"access_token\": \"\"}"), PQ_IO, "access_token");
    assert_fails(PARSE("{\"access_token\": \"a\\r\\nHost: b\"}"), PQ_INVALID, "control character");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_clouds_own_firmware_marks_its_machines),
        cmocka_unit_test(a_lifetime_is_believed_before_a_time),
        cmocka_unit_test(an_answer_with_no_usable_token_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
