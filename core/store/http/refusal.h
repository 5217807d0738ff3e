/* What a reply that did not succeed means, in the words of any service. */
#pragma once

#include "store/http/reply.h"

bool pq_reply_asks_for_retry(const pq_reply *reply);

#define PQ_NO_TABLE_BUCKET "NoSuchTableBucket"

/* The service's own name for the fault, such as ExpiredToken, to free; NULL if it gives none. */
char *pq_reply_error_code(const pq_reply *reply);
bool pq_reply_has_error_code(const pq_reply *reply, const char *const *codes); /* ended by NULL */

/* Blots a secret that was sent out of a refusal, which may quote it. Long words are left out of
 * an error in any case. */
void pq_reply_hide(pq_reply *reply, pq_bytes secret);

/* The error, in the server's words where it gave any. PQ_DENIED and PQ_NOT_FOUND are only for what
 * may be about the one thing that was asked for. */
pq_status pq_reply_fail(const pq_reply *reply, pq_error *err);
