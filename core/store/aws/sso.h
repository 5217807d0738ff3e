/* A role's keys from IAM Identity Center, for someone who has run `aws sso login`. */
#pragma once

#include "store/aws/search.h"

/* It leaves `*out` unless the profile names an account or a role. */
PQ_CHECKED pq_status pq_aws_sso_load(const pq_aws_search *search, const pq_aws_profile *profile,
                                     pq_credential **out, pq_error *err);
