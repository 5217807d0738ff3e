/* The token that `aws sso login` leaves in ~/.aws/sso/cache. */
#pragma once

#include "store/aws/search.h"
#include "store/json.h"

/* Gives it as a bearer token. That of a `session`, which may be NULL, is first renewed and saved if
 * it is due. */
PQ_CHECKED pq_status pq_aws_sso_token_load(const pq_aws_search *search, const char *session,
                                           const char *start_url, const char *region,
                                           pq_credential **out, pq_error *err);

/* Puts the answer to a renewal into what the cache's file held. A failure changes nothing. */
PQ_CHECKED pq_status pq_aws_sso_token_update(json_t *cached, pq_bytes answer, time_t now,
                                             pq_error *err);
