/* The keys that sign requests to S3, from the first place that has them, in botocore's order. */
#pragma once

#include "store/aws/search.h"

/* Gives an anonymous credential if there are none. Either kind has advice. */
PQ_CHECKED pq_status pq_aws_chain_load(const pq_aws_search *search, pq_credential **out,
                                       pq_error *err);
