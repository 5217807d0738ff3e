/* AWS Signature Version 4. It is ours because no spelling of a plus in a query is signed correctly
 * by every libcurl in use, and continuation tokens hold them. */
#pragma once

#include "base/buffer.h"
#include "store/auth/credential.h"

typedef struct {
    const char *service, *region, *method;

    /* Its path and query must be canonical already: encoded once by pq_url_encode(), with
     * parameters in order, each with its "=". */
    const char *url;

    /* Each of these may be NULL. */
    const char *headers; /* lines that will be sent too; Content-Type and x-amz-* are signed */
    const char *body;
    const char *token_header; /* in place of x-amz-security-token */
} pq_sigv4_request;

/* Adds the header lines that sign it. */
void pq_sigv4_sign(const pq_credential *keys, const pq_sigv4_request *request, time_t now,
                   pq_buffer *headers);
