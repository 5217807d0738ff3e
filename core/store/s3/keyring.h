/* The AWS keys of one store, through their renewals. Safe for any thread. */
#pragma once

#include "base/log.h"
#include "store/s3/keys.h"

typedef struct pq_aws_keyring pq_aws_keyring;

/* Borrows `spec` and `log`. Nothing is loaded until the keys are asked for. */
PQ_FRESH pq_aws_keyring *pq_aws_keyring_new(const pq_aws_profile_spec *spec, uint64_t timeout_ms,
                                            pq_log *log);
void pq_aws_keyring_free(pq_aws_keyring *ring); /* accepts NULL */

/* Gives the current keys, loaded again if they are due or are the ones that the server `refused`,
 * which may be NULL. Keys that were only due stay in use if that fails, until they expire. */
PQ_CHECKED pq_status pq_aws_keyring_get(pq_aws_keyring *ring, const pq_aws_keys *refused,
                                        const pq_cancel *cancel, pq_aws_keys **out, pq_error *err);
