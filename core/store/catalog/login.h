/* The catalog's own token: one that the user has, or one for the user's client credentials. */
#pragma once

#include "store/http/client.h"

typedef struct {
    char *token, *credential, *scope, *token_url; /* from the environment; each may be NULL */
    pq_http *http;                                /* set by the owner, as is the next */
    const char *catalog_url;
    atomic_bool lacks_token_route; /* `catalog_url` was asked for a token, and said 404 */
} pq_login;

PQ_CHECKED pq_status pq_login_read(pq_login *out, pq_error *err); /* free it even after a failure */
void pq_login_free(pq_login *login);

pq_credential_loader pq_login_loader(pq_login *login);
