#include "store/s3/session.h"

#include "store/auth/issuer.h"
#include "store/aws/keys.h"
#include "store/aws/sigv4.h"

bool pq_s3_refuses_keys(const pq_reply *reply)
{
    static const char *const codes[] = {"ExpiredToken",       "InvalidToken",
                                        "InvalidTokenId",     "TokenRefreshRequired",
                                        "InvalidAccessKeyId", NULL};
    return pq_reply_has_error_code(reply, codes);
}

static pq_status ask(pq_http *http, const pq_s3_address *address, const pq_credential *keys,
                     const pq_cancel *cancel, pq_reply *reply, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer url = {0}, headers = {0};
    pq_s3_bucket_url(address, address->region, &url);
    pq_buffer_add_text(&url, "/?session=");
    pq_sigv4_request signing = {PQ_S3_EXPRESS_SERVICE, address->region, "GET", pq_buffer_text(&url),
                                .headers = pq_http_headers(http)};
    pq_buffer_add_text(&headers, signing.headers);
    pq_sigv4_sign(keys, &signing, time(NULL), &headers);
    pq_issuer_request request = {.url = signing.url, .headers = pq_buffer_text(&headers)};
    return pq_issuer_get(http, &request, cancel, reply, err);
}

pq_status pq_s3_session_create(pq_http *http, const pq_s3_address *address, pq_token_holder *base,
                               const pq_cancel *cancel, pq_credential **out, pq_error *err)
{
    PQ_AUTO pq_credential *held = NULL, *fresh = NULL;
    PQ_TRY(pq_token_holder_get(base, cancel, &held, err));
    PQ_AUTO_REPLY pq_reply reply = {0};
    bool has_keys = held->kind == PQ_SIGNING_KEYS;
    pq_status status = has_keys ? ask(http, address, held, cancel, &reply, err) : PQ_REFUSED;
    if (!has_keys || (status != PQ_OK && pq_s3_refuses_keys(&reply))) {
        PQ_TRY(pq_token_holder_replace(base, held, cancel, &fresh, err));
        if (fresh->kind != PQ_SIGNING_KEYS) {
            *out = PQ_STEAL(fresh);
            return PQ_OK;
        }
        status = ask(http, address, fresh, cancel, &reply, err);
    }
    const char *advice = (fresh ? fresh : held)->advice;
    if (status == PQ_OK)
        status = pq_aws_session_keys_parse(pq_buffer_bytes(&reply.body), time(NULL), out, err);
    if (status != PQ_OK)
        return pq_fail(err, status,
                       "the directory bucket gave no session: %s; it must be in %s (-o region) "
                       "and allow s3express:CreateSession%s%s",
                       err->message, address->region, advice ? "; " : "", advice ? advice : "");
    if (advice)
        pq_credential_advise(*out, "%s", advice);
    return PQ_OK;
}
