/* An HTTP client for GET. It follows redirects, retries until a deadline, and sends credentials to
 * their own origin only. Safe for any thread. */
#pragma once

#include "store/auth/credential.h"
#include "store/http/refusal.h"
#include "store/http/transfer.h"
#include "store/store.h"

typedef struct pq_http pq_http;

/* One try at a request, as a service prepares it. */
typedef struct {
    pq_credential *credential; /* the one that is held, which the service may replace */
    const char *range;         /* the request's */
    pq_buffer url;
    pq_buffer signature; /* header lines that are good for this URL alone */
    void *basis;         /* shared, or NULL: what it was prepared from, for `recover` */
} pq_attempt;

/* What a service adds to plain HTTP. Any function may be NULL. */
typedef struct {
    void *context;

    /* Turns a request's target into a URL. It is called again for each try. */
    pq_status (*prepare)(void *context, const char *target, const pq_cancel *cancel,
                         pq_attempt *attempt, pq_error *err);

    /* Sees a reply that did not succeed, and says whether it has mended the cause. */
    bool (*recover)(void *context, const char *target, const pq_attempt *attempt,
                    const pq_reply *reply, const pq_cancel *cancel);

    /* The client holds and renews the credential, and sends a bearer token to `origin`. The service
     * applies any other kind in `prepare`. None is loaded if the header file has an Authorization.
     */
    pq_credential_loader credentials;

    /* Whether a reply turns down the credential itself, so that another is worth loading. A 401
     * always does, as does a 403 to an anonymous request. */
    bool (*refuses_credential)(const pq_reply *reply);

    const char *origin;        /* that gets the user's headers; NULL for that of any prepared URL */
    const char *authorization; /* that header's value, unless the header file has one; or NULL */
    const char *ca_file;       /* unless the option names one; or NULL */
} pq_http_service;

typedef enum {
    PQ_REDIRECTS_FOLLOW,   /* start from the target */
    PQ_REDIRECTS_REMEMBER, /* the same, and remember where its redirects lead */
    PQ_REDIRECTS_REUSE,    /* start from where they led, while that is accepted */
} pq_redirect_policy;

typedef struct {
    const char *target;
    const char *range;   /* "0-99" or "-100"; NULL for all */
    const char *headers; /* lines that go where the user's do; or NULL */
    uint64_t most_bytes;
    pq_redirect_policy redirects;
    bool once;         /* no failure is retried */
    bool has_fallback; /* the caller has another way, so a malformed or cut reply is not retried */

    /* Each of these may be NULL. */
    pq_http_body_callback *on_body;
    bool (*stop_at)(void *context, const pq_reply *redirect); /* true: give it, do not follow it */
    pq_status (*check)(void *context, const pq_reply *success, pq_error *err); /* PQ_IO: retry */
    void *context;
} pq_http_request;

PQ_CHECKED pq_status pq_http_new(pq_runtime *runtime, const pq_store_options *options,
                                 const pq_http_service *service, pq_http **out, pq_error *err);
void pq_http_free(pq_http *http); /* accepts NULL */

const char *pq_http_headers(const pq_http *http); /* the user's and `authorization`, as lines */
char *pq_http_advice(pq_http *http);              /* of its credential, to free; or NULL */
uint64_t pq_http_timeout_ms(const pq_http *http);
pq_transfers *pq_http_transfers(const pq_http *http);
uint64_t pq_http_backoff_ms(unsigned failures); /* a random pause, which grows with them */

/* Gives the last reply, which may be a refusal that no retry would change, such as a 404. */
PQ_CHECKED pq_status pq_http_get(pq_http *http, const pq_http_request *request,
                                 const pq_cancel *cancel, pq_reply *reply, pq_error *err);

/* The whole of a listing or the like. Anything but a 200 fails. */
PQ_CHECKED pq_status pq_http_get_document(pq_http *http, const char *target,
                                          const pq_cancel *cancel, pq_reply *reply, pq_error *err);
