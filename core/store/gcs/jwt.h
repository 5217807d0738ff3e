/* Signing a JSON Web Token with RS256. */
#pragma once

#include "base/buffer.h"
#include "store/json.h"

/* Adds the token to `out`. `key_id` may be NULL. An error quotes nothing of the key. */
PQ_CHECKED pq_status pq_jwt_sign(const json_t *claims, const char *pem_key, const char *key_id,
                                 pq_buffer *out, pq_error *err);
