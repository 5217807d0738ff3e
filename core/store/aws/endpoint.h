/* Regions, and where AWS's services are in them. Nothing here uses the network. */
#pragma once

#include "store/aws/profile.h"

/* Not a place: it stands for the hosts that have no region in their names. */
#define PQ_AWS_GLOBAL "aws-global"

/* A group of regions, with accounts and buckets of its own. */
typedef struct {
    const char *name, *region_prefix;
    const char *domain, *dual_stack_domain; /* S3 uses only the first */
} pq_aws_partition;

const pq_aws_partition *pq_aws_partition_of(const char *region);
const char *pq_aws_signing_region(const char *region);

/* A region goes into a host's name, and may come from a server. */
bool pq_aws_region_is_valid(const char *region);
PQ_CHECKED pq_status pq_aws_region_check(const char *region, pq_error *err);

/* From the option, the environment or the profile; NULL if none has one. It is not checked. */
char *pq_aws_region_find(const char *option, const pq_aws_profile *profile);

bool pq_aws_wants_fips(const pq_aws_profile *profile);
bool pq_aws_wants_dual_stack(const pq_aws_profile *profile);

typedef enum { PQ_AWS_S3, PQ_AWS_STS, PQ_AWS_SSO, PQ_AWS_SSO_OIDC } pq_aws_service;

/* The URL that the environment or the profile gives for a service; it leaves `*out` if none does.
 * Like the next, it has no slash at the end. */
PQ_CHECKED pq_status pq_aws_configured_endpoint(const pq_aws_profile *profile,
                                                pq_aws_service service, char **out, pq_error *err);

/* That, or else AWS's own host. It is not for S3, whose hosts depend on the bucket. */
PQ_CHECKED pq_status pq_aws_endpoint(const pq_aws_profile *profile, pq_aws_service service,
                                     const char *region, char **out, pq_error *err);
