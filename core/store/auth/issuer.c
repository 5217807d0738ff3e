#include "store/auth/issuer.h"

#include "store/http/refusal.h"
#include "store/json.h"

#define LARGEST_REPLY_BYTES PQ_MIB

enum { USUAL_TRIES = 4, LEAST_STALL_MS = 1000 };

pq_status pq_issuer_ask(pq_http *http, const pq_issuer_request *request, const pq_cancel *cancel,
                        pq_reply *reply, pq_error *err)
{
    uint64_t usual_stall_ms = PQ_MAX(pq_http_timeout_ms(http) / USUAL_TRIES, LEAST_STALL_MS);
    pq_exchange exchange = {.method = request->method,
                            .url = request->url,
                            .headers = request->headers ? request->headers : "",
                            .body = request->body,
                            .bypasses_proxy = request->is_metadata,
                            .most_bytes = LARGEST_REPLY_BYTES,
                            .stall_ms = request->stall_ms ? request->stall_ms : usual_stall_ms};
    unsigned tries = request->tries ? request->tries : USUAL_TRIES;
    for (unsigned failures = 0;; failures++) {
        pq_fault fault;
        pq_reply_free(reply);
        pq_status status =
            pq_transfer(pq_http_transfers(http), &exchange, cancel, reply, &fault, err);
        bool may_pass =
            status == PQ_OK ? pq_reply_asks_for_retry(reply) : fault != PQ_FAULT_PERMANENT;
        if (!may_pass || failures + 1 == tries)
            return status != PQ_OK && fault == PQ_FAULT_UNREACHABLE ? err->status = PQ_UNAVAILABLE
                                                                    : status;
        PQ_TRY(pq_sleep_until(pq_clock_ms() + pq_http_backoff_ms(failures + 1), cancel, err));
    }
}

pq_status pq_issuer_get(pq_http *http, const pq_issuer_request *request, const pq_cancel *cancel,
                        pq_reply *reply, pq_error *err)
{
    PQ_TRY(pq_issuer_ask(http, request, cancel, reply, err));
    if (request->secret)
        pq_reply_hide(reply, pq_bytes_of(request->secret));
    return reply->status == 200 ? PQ_OK : pq_reply_fail(reply, err);
}

pq_status pq_issuer_get_bearer(pq_http *http, const pq_issuer_request *request,
                               const pq_cancel *cancel, pq_credential **out, pq_error *err)
{
    PQ_AUTO_REPLY pq_reply reply = {0};
    PQ_TRY(pq_issuer_get(http, request, cancel, &reply, err));
    return pq_oauth_token_parse(pq_buffer_bytes(&reply.body), time(NULL), out, err);
}

pq_status pq_oauth_token_parse(pq_bytes json, time_t now, pq_credential **out, pq_error *err)
{
    json_auto_t *root = pq_json_load(json);
    const char *token = pq_json_member_text(root, "access_token");
    if (!token)
        return pq_fail(err, PQ_IO, "the answer is not JSON with an access_token");
    PQ_TRY(pq_credential_token(PQ_BEARER_TOKEN, token, out, err));
    /* A lifetime is right whatever our clock says. */
    uint64_t seconds;
    if (pq_json_member_count(root, "expires_in", &seconds))
        pq_credential_set_expiry(*out, now, now + (time_t)PQ_MIN(seconds, INT32_MAX));
    else if (pq_json_member_count(root, "expires_on", &seconds))
        pq_credential_set_expiry(*out, now, (time_t)seconds);
    return PQ_OK;
}
