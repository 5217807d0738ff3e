/* What a reply's headers mean. */
#include "support/unit.h"

#include "store/http/refusal.h"
#include "store/lexer.h"

static pq_reply reply_of(const char *head)
{
    pq_reply reply = {0};
    for (pq_bytes rest = pq_bytes_of(head), line; pq_lex_line(&rest, &line);)
        pq_reply_add_line(&reply, line);
    return reply;
}

static void only_a_range_within_a_total_counts(void **state)
{
    (void)state;
    pq_content_range range;
    PQ_AUTO_REPLY pq_reply good = reply_of("HTTP/1.1 206 X\r\ncontent-range: bytes 5-9/10 \r\n");
    assert_true(pq_reply_range(&good, &range));
    assert_true(range.offset == 5 && range.size == 5 && range.total == 10);

    static const char *const bad[] = {"0--1/0", "*/10", "5-9/*",   "5-10/10",
                                      "6-5/10", "5-9",  "5-9/10x", "0-1/99999999999999999999"};
    for (size_t i = 0; i < PQ_COUNT(bad); i++) {
        PQ_AUTO_FREE char *head = pq_format("Content-Range: bytes %s", bad[i]);
        PQ_AUTO_REPLY pq_reply reply = reply_of(head);
        assert_false(pq_reply_range(&reply, &range));
    }
}

static void an_interim_reply_is_forgotten(void **state)
{
    (void)state;
    PQ_AUTO_REPLY pq_reply reply = reply_of("HTTP/1.1 103 Hints\nETag: a\n\nHTTP/1.1 200\nB: 1\n");
    assert_int_equal(reply.status, 200);
    assert_null(pq_reply_header(&reply, "ETag"));
    assert_string_equal(pq_reply_header(&reply, "b"), "1");
}

static uint64_t mark_of(const char *head)
{
    PQ_AUTO_REPLY pq_reply reply = reply_of(head);
    return pq_reply_validator_hash(&reply);
}

static void the_time_counts_unless_the_tag_is_strong(void **state)
{
    (void)state;
    assert_true(mark_of("ETag: \"a\"\nLast-Modified: 1") == pq_etag_hash("a"));
    assert_true(mark_of("ETag: \"a\"") != mark_of("ETag: \"b\""));
    assert_true(mark_of("ETag: W/\"a\"\nLast-Modified: 1") !=
                mark_of("ETag: W/\"a\"\nLast-Modified: 2"));
    assert_true(mark_of("Last-Modified: 1") != mark_of("Last-Modified: 2"));
    assert_true(mark_of("Server: x") == 0);
}

static void waits_and_next_pages_are_read(void **state)
{
    (void)state;
    PQ_AUTO_REPLY pq_reply reply =
        reply_of("Retry-After: 7\nRateLimit: \"api\";r=0;t=55\n"
                 "Link: <http://a.test/1>; rel=\"prev\", <http://a.test/3?c=a,b>; rel=\"next\"");
    assert_int_equal(pq_reply_retry_after_ms(&reply), 7000);
    assert_int_equal(pq_reply_rate_limit_ms(&reply), 55000);
    PQ_AUTO_FREE char *next = pq_reply_next_page(&reply);
    assert_string_equal(next, "http://a.test/3?c=a,b");

    PQ_AUTO_REPLY pq_reply other =
        reply_of("Retry-After: Fri, 31 Dec 2100 23:59:59 GMT\nRateLimit: \"api\";r=10;t=55");
    assert_int_equal(pq_reply_retry_after_ms(&other), 24 * 3600 * 1000);
    assert_int_equal(pq_reply_rate_limit_ms(&other), 0);
    assert_null(pq_reply_next_page(&other));
}

static void a_refusal_is_quoted_without_secrets(void **state)
{
    (void)state;
    pq_error err;
    PQ_AUTO_REPLY pq_reply reply = reply_of("HTTP/1.1 403 Whatever");
    pq_buffer_add_text(&reply.body,
                       "<Error><Code>InvalidAccessKeyId</Code><Message>The key "
                       "AKIAIOSFODNN7EXAMPLE is unknown</Message><Token>t</Token></Error>");
    assert_int_equal(pq_reply_fail(&reply, &err), PQ_REFUSED);
    assert_string_equal(
        err.message,
        "the server answered 403 Forbidden (InvalidAccessKeyId): The key ... is unknown");
}

static void assert_refusal(const char *head, const char *body, pq_status status, const char *words)
{
    pq_error err;
    PQ_AUTO_REPLY pq_reply reply = reply_of(head);
    pq_buffer_add_text(&reply.body, body);
    assert_int_equal(pq_reply_fail(&reply, &err), status);
    assert_string_equal(err.message + strlen("the server answered "), words);
}

static void each_services_errors_are_read(void **state)
{
    (void)state;
    assert_refusal("HTTP/1.1 403 x",
                   "<ErrorResponse><Error><Code>AccessDenied</Code><Message>No role</Message>"
                   "</Error></ErrorResponse>",
                   PQ_DENIED, "403 Forbidden (AccessDenied): No role");
    assert_refusal("HTTP/1.1 403 x\nx-ms-error-code: AuthenticationFailed",
                   "<Error><Message>Bad key.\nRequestId:1</Message></Error>", PQ_REFUSED,
                   "403 Forbidden (AuthenticationFailed): Bad key.");
    assert_refusal("HTTP/1.1 403 x",
                   "{\"error\": {\"message\": \"No\", \"errors\": [{\"reason\": \"forbidden\"}]}}",
                   PQ_DENIED, "403 Forbidden (forbidden): No");
    assert_refusal("HTTP/1.1 400 x",
                   "{\"error\": \"invalid_grant\", \"error_description\": \"Old\"}", PQ_IO,
                   "400 Bad Request (invalid_grant): Old");
    assert_refusal("HTTP/1.1 404 x",
                   "{\"error\": {\"message\": \"Gone\", \"type\": \"NoSuchTableException\"}}",
                   PQ_NOT_FOUND, "404 Not Found (NoSuchTableException): Gone");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_range_within_a_total_counts),
        cmocka_unit_test(an_interim_reply_is_forgotten),
        cmocka_unit_test(the_time_counts_unless_the_tag_is_strong),
        cmocka_unit_test(waits_and_next_pages_are_read),
        cmocka_unit_test(a_refusal_is_quoted_without_secrets),
        cmocka_unit_test(each_services_errors_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
