/* The signatures are those of the worked examples in Amazon's S3 API reference. */
#include "support/unit.h"

#include "store/aws/sigv4.h"
#include "store/http/url.h"

#define BUCKET "https://examplebucket.s3.amazonaws.com"
enum { MAY_24_2013 = 1369353600 };

static void assert_signed_with(const char *url, char *token, const char *others, const char *words)
{
    pq_credential keys = {PQ_SIGNING_KEYS, "AKIAIOSFODNN7EXAMPLE",
                          "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", token};
    PQ_AUTO_BUFFER pq_buffer headers = {0};
    pq_sigv4_request request = {"s3", "us-east-1", "GET", url, .headers = others};
    pq_sigv4_sign(&keys, &request, MAY_24_2013, &headers);
    if (!strstr(pq_buffer_text(&headers), words))
        fail_msg("%s lacks %s", pq_buffer_text(&headers), words);
}

static void matches_the_published_examples(void **state)
{
    (void)state;
    assert_signed_with(
        BUCKET "/?max-keys=2&prefix=J", NULL, "",
        "Authorization: AWS4-HMAC-SHA256 Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/"
        "aws4_request, SignedHeaders=host;x-amz-content-sha256;x-amz-date, Signature="
        "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7\n");
    assert_signed_with(BUCKET "/?lifecycle=", NULL, "X-Other: is not signed\n",
                       "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543");
}

static void signs_the_token_and_the_users_amz_headers_in_order(void **state)
{
    (void)state;
    assert_signed_with(BUCKET "/a", "t", "X-Amz-Request-Payer: requester\nX-Amz-A: 1\n",
                       "SignedHeaders=host;x-amz-a;x-amz-content-sha256;x-amz-date;"
                       "x-amz-request-payer;x-amz-security-token,");
}

static void encodes_as_pythons_quote_does(void **state)
{
    (void)state;
    PQ_AUTO_BUFFER pq_buffer out = {0};
    pq_url_encode(&out, "a b/k=v+é~-_.%\n", "/");
    assert_string_equal(pq_buffer_text(&out), "a%20b/k%3Dv%2B%C3%A9~-_.%25%0A");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_the_published_examples),
        cmocka_unit_test(signs_the_token_and_the_users_amz_headers_in_order),
        cmocka_unit_test(encodes_as_pythons_quote_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
