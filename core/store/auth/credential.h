/* What a request is authorised with, in any service. */
#pragma once

#include <time.h>

#include "base/cancel.h"
#include "base/memory.h"

typedef enum {
    PQ_ANONYMOUS,
    PQ_SIGNING_KEYS, /* `id` and `secret`, and perhaps a session's `token` */
    PQ_BEARER_TOKEN, /* `token` */
    PQ_SIGNED_QUERY, /* `token` is added to each URL, as Azure's SAS is */
} pq_credential_kind;

/* Shared, and frozen once its loader returns. It frees its strings; those not in use are NULL. */
typedef struct {
    pq_credential_kind kind;
    char *id, *secret, *token;
    char *headers; /* lines, each ended by LF, that go wherever a bearer token does */
    char *advice;  /* follows a denial: where this came from or what was tried, and what to do */
    time_t renew_at, expires_at; /* 0 for never */
} pq_credential;

/* These copy their strings, and refuse one that could start another header. `token` may be NULL or
 * empty with keys. An error quotes nothing. */
PQ_FRESH pq_credential *pq_credential_none(void);
PQ_CHECKED pq_status pq_credential_keys(const char *id, const char *secret, const char *token,
                                        pq_credential **out, pq_error *err);
PQ_CHECKED pq_status pq_credential_token(pq_credential_kind kind, const char *token,
                                         pq_credential **out, pq_error *err);

/* Replaces the advice. */
void pq_credential_advise(pq_credential *credential, const char *format, ...) PQ_PRINTF(2, 3);

/* Makes it due 15 minutes before `expires_at`, or half-way there if that is later. */
void pq_credential_set_expiry(pq_credential *credential, time_t now, time_t expires_at);

bool pq_credential_equal(const pq_credential *a, const pq_credential *b); /* on the wire */

/* Finds the credential that is good now, reading its files and asking its servers afresh. Finding
 * none is no failure: it gives an anonymous one. A holder calls it on one thread at a time. */
typedef struct {
    pq_status (*load)(void *context, const pq_cancel *cancel, pq_credential **out, pq_error *err);
    void *context;
} pq_credential_loader;

/* Always gives an anonymous credential, with this advice, which it borrows. */
pq_credential_loader pq_credential_loader_of_none(const char *advice);
