#include "store/auth/credential.h"

#include <stdarg.h>
#include <stdio.h>

#include "store/http/headers.h"

enum { RENEW_EARLY_SECONDS = 15 * 60 };

static void destroy(void *object)
{
    pq_credential *credential = object;
    free(credential->id);
    free(credential->secret);
    free(credential->token);
    free(credential->headers);
    free(credential->advice);
}

pq_credential *pq_credential_none(void)
{
    return pq_shared_new(sizeof(pq_credential), destroy);
}

static pq_status check_safe(const char *text, pq_error *err)
{
    if (text && !pq_header_value_is_safe(pq_bytes_of(text)))
        return pq_fail(err, PQ_INVALID, "a key or token has a control character in it");
    return PQ_OK;
}

pq_status pq_credential_keys(const char *id, const char *secret, const char *token,
                             pq_credential **out, pq_error *err)
{
    PQ_TRY(check_safe(id, err));
    PQ_TRY(check_safe(token, err));
    *out = pq_credential_none();
    **out = (pq_credential){.kind = PQ_SIGNING_KEYS,
                            .id = pq_strdup(id),
                            .secret = pq_strdup(secret),
                            .token = token && *token ? pq_strdup(token) : NULL};
    return PQ_OK;
}

pq_status pq_credential_token(pq_credential_kind kind, const char *token, pq_credential **out,
                              pq_error *err)
{
    PQ_TRY(check_safe(token, err));
    *out = pq_credential_none();
    **out = (pq_credential){.kind = kind, .token = pq_strdup(token)};
    return PQ_OK;
}

void pq_credential_advise(pq_credential *credential, const char *format, ...)
{
    char advice[sizeof((pq_error *)NULL)->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(advice, sizeof advice, format, arguments);
    va_end(arguments);
    free(credential->advice);
    credential->advice = pq_strdup(advice);
}

void pq_credential_set_expiry(pq_credential *credential, time_t now, time_t expires_at)
{
    credential->expires_at = expires_at;
    credential->renew_at = expires_at - PQ_MIN((expires_at - now) / 2, RENEW_EARLY_SECONDS);
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool pq_credential_equal(const pq_credential *a, const pq_credential *b)
{
    return a->kind == b->kind && same_text(a->id, b->id) && same_text(a->secret, b->secret) &&
           same_text(a->token, b->token) && same_text(a->headers, b->headers);
}

static pq_status load_none(void *advice, const pq_cancel *cancel, pq_credential **out,
                           pq_error *err)
{
    (void)cancel, (void)err;
    *out = pq_credential_none();
    pq_credential_advise(*out, "%s", (const char *)advice);
    return PQ_OK;
}

pq_credential_loader pq_credential_loader_of_none(const char *advice)
{
    return (pq_credential_loader){load_none, (void *)advice};
}
