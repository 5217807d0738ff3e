/* Roles, whose keys come from the Security Token Service. */
#pragma once

#include "store/aws/search.h"

/* The profile's role_arn, asked for with `keys`. */
PQ_CHECKED pq_status pq_aws_assume_role(const pq_aws_search *search, const pq_aws_profile *profile,
                                        const pq_credential *keys, pq_credential **out,
                                        pq_error *err);

/* A role that is asked for with the token in a file. It leaves `*out` if no file is named. */
PQ_CHECKED pq_status pq_aws_web_identity_load(const pq_aws_search *search,
                                              const pq_aws_profile *profile, bool reads_environment,
                                              pq_credential **out, pq_error *err);
