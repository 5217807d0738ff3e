/* One credential through its renewals, since a mount outlives its tokens. It is renewed early, kept
 * until it expires if that fails, and loaded again when a server refuses it. Safe for any thread.
 */
#pragma once

#include "base/log.h"
#include "store/auth/credential.h"

typedef struct pq_token_holder pq_token_holder;

/* Borrows the loader's context and `log`. Nothing is loaded until it is asked for. */
PQ_FRESH pq_token_holder *pq_token_holder_new(pq_credential_loader loader, pq_log *log);
void pq_token_holder_free(pq_token_holder *holder); /* accepts NULL */

/* Gives the credential to use now. A failure is PQ_REFUSED, unless it is PQ_CANCELLED. Callers that
 * wait for one load share its outcome. */
PQ_CHECKED pq_status pq_token_holder_get(pq_token_holder *holder, const pq_cancel *cancel,
                                         pq_credential **out, pq_error *err);

/* As pq_token_holder_get(), after a server has turned `refused` away. The answer may equal it. */
PQ_CHECKED pq_status pq_token_holder_replace(pq_token_holder *holder, const pq_credential *refused,
                                             const pq_cancel *cancel, pq_credential **out,
                                             pq_error *err);

/* The advice of the credential that is held, to free; NULL for none. It loads nothing. */
char *pq_token_holder_advice(pq_token_holder *holder);
