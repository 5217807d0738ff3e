/* The role of an EC2 instance, from its metadata service. */
#pragma once

#include "store/auth/machine.h"
#include "store/aws/search.h"

/* PQ_NOT_FOUND if there is no role, or the service is not to be asked, and PQ_INVALID for a bad
 * setting. Any other failure may pass. */
PQ_CHECKED pq_status pq_aws_instance_load(const pq_aws_search *search, pq_credential **out,
                                          pq_error *err);

/* The service's URL, on a machine of that cloud. It fails in the same ways. */
PQ_CHECKED pq_status pq_aws_instance_endpoint(const pq_aws_profile *profile, pq_cloud cloud,
                                              char **out, pq_error *err);
