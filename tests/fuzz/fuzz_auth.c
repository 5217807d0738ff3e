/* What token servers say, when they give a token and when they refuse. Nothing is fetched. */
#include "fuzz.h"
#include "store/auth/issuer.h"

bool fuzz_one(pq_bytes input)
{
    pq_error err;
    PQ_AUTO_REPLY pq_reply refusal = {.status = 400};
    pq_buffer_add(&refusal.body, input.data, input.size);
    FUZZ_CHECK(!fuzz_ok(pq_reply_fail(&refusal, &err), &err));
    pq_reply_asks_for_retry(&refusal);

    PQ_AUTO_FREE char *code = pq_reply_error_code(&refusal);
    PQ_AUTO pq_credential *token = NULL;
    if (!fuzz_ok(pq_oauth_token_parse(input, 1700000000, &token, &err), &err))
        return code != NULL;
    FUZZ_CHECK(*token->token && !strpbrk(token->token, "\r\n"));
    return true;
}

void fuzz_seeds(fuzz_sink *sink)
{
    static const char *const seeds[] = {
        "{\"access_token\":\"a.b\",\"token_type\":\"Bearer\",\"expires_in\":3599}",
        "{\"access_token\":\"a.b\",\"expires_on\":\"1700003599\"}",
        "{\"error\":\"invalid_grant\",\"error_description\":\"It is old.\\r\\nTrace: 1\"}",
        "{\"error\":{\"message\":\"No\",\"type\":\"T\",\"errors\":[{\"reason\":\"forbidden\"}]}}",
        "<ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse>",
    };
    for (size_t i = 0; i < PQ_COUNT(seeds); i++)
        sink(pq_bytes_of(seeds[i]));
}
