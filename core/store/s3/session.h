/* S3 Express. A directory bucket is read with keys of its own, which last five minutes. */
#pragma once

#include "store/auth/token_holder.h"
#include "store/http/client.h"
#include "store/s3/address.h"

#define PQ_S3_EXPRESS_SERVICE "s3express"
#define PQ_S3_SESSION_TOKEN_HEADER "x-amz-s3session-token"

/* Asks the bucket for them, with the keys in `base`. If that has none, it gives none. */
PQ_CHECKED pq_status pq_s3_session_create(pq_http *http, const pq_s3_address *address,
                                          pq_token_holder *base, const pq_cancel *cancel,
                                          pq_credential **out, pq_error *err);

/* Whether S3 turns down the keys themselves, and not what they were used for. */
bool pq_s3_refuses_keys(const pq_reply *reply);
