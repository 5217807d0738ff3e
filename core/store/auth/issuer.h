/* Asking for a token. Such a request carries neither the user's headers nor the store's own
 * credential, and follows no redirect, so that its secrets reach one host only. */
#pragma once

#include "store/http/client.h"

typedef struct {
    const char *method; /* NULL for a GET, or a POST if there is a body */
    const char *url;
    const char *headers; /* lines, each ended by LF; or NULL */
    const char *body;    /* a form, unless the headers give its type; or NULL */
    const char *secret;  /* in the request, which an error must not quote; or NULL */
    bool is_metadata;    /* the server is on the machine's own link, so no proxy is used */
    unsigned tries;      /* 0 for four */
    unsigned stall_ms;   /* after which a try fails; 0 for a quarter of -o timeout */
} pq_issuer_request;

/* Uses the connections and authorities of `http`. It gives the last reply, whatever its status. If
 * none comes, the failure is PQ_UNAVAILABLE, or PQ_IO if it broke off or timed out. */
PQ_CHECKED pq_status pq_issuer_ask(pq_http *http, const pq_issuer_request *request,
                                   const pq_cancel *cancel, pq_reply *reply, pq_error *err);

/* The same, but anything other than a 200 fails, in the server's words. */
PQ_CHECKED pq_status pq_issuer_get(pq_http *http, const pq_issuer_request *request,
                                   const pq_cancel *cancel, pq_reply *reply, pq_error *err);

/* The same, for a reply in OAuth 2's form. */
PQ_CHECKED pq_status pq_issuer_get_bearer(pq_http *http, const pq_issuer_request *request,
                                          const pq_cancel *cancel, pq_credential **out,
                                          pq_error *err);

/* Reads `access_token`, and `expires_in` or else `expires_on`: numbers, or digits in strings. */
PQ_CHECKED pq_status pq_oauth_token_parse(pq_bytes json, time_t now, pq_credential **out,
                                          pq_error *err);
