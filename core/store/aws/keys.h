/* The keys that sign requests to S3, from the places where AWS's own tools look for them, except
 * those that need the network. */
#pragma once

#include <time.h>

#include "store/auth/credential.h"
#include "store/aws/profile.h"

/* Reads the files again, and runs any credential_process for at most `timeout_ms`. */
PQ_CHECKED pq_status pq_aws_keys_load(const pq_aws_profile_spec *spec, uint64_t timeout_ms,
                                      const pq_cancel *cancel, pq_credential **out, pq_error *err);

/* Reads what a credential_process printed. An error never quotes it. */
PQ_CHECKED pq_status pq_aws_keys_parse(pq_bytes json, time_t now, pq_credential **out,
                                       pq_error *err);
