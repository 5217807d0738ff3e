/* The role of an ECS task or an EKS pod, from the agent that the environment names. */
#pragma once

#include "store/aws/search.h"

bool pq_aws_container_is_named(void);
PQ_CHECKED pq_status pq_aws_container_load(const pq_aws_search *search, pq_credential **out,
                                           pq_error *err);

/* The URL to ask, from the values of the two variables. Either may be NULL. */
PQ_CHECKED pq_status pq_aws_container_url(const char *relative, const char *full, char **out,
                                          pq_error *err);
