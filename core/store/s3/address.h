/* Where a bucket is. Nothing here uses the network. */
#pragma once

#include "store/aws/profile.h"
#include "store/s3/name.h"
#include "store/store.h"

typedef struct {
    pq_s3_name name;
    char *endpoint;        /* NULL for AWS */
    char *region;          /* to try first */
    char *ca_file;         /* may be NULL */
    bool is_virtual;       /* the bucket goes in the host's name, and not in the path */
    bool fips, dual_stack; /* of AWS's own hosts */
    bool uses_sessions;    /* of S3 Express */
} pq_s3_address;

/* From SOURCE, the options, the environment and the profile. Free it even after a failure. */
PQ_CHECKED pq_status pq_s3_address_find(const char *source, const pq_store_options *options,
                                        const pq_aws_profile_spec *spec, pq_s3_address *out,
                                        pq_error *err);
void pq_s3_address_free(pq_s3_address *address);

/* The bucket's URL, with no slash at the end. */
void pq_s3_bucket_url(const pq_s3_address *address, const char *region, pq_buffer *out);

/* What tells this bucket from others of its name: the endpoint, or AWS's partition. */
const char *pq_s3_place(const pq_s3_address *address);

/* Whether a server may be believed that the bucket is in `region`. */
bool pq_s3_may_be_in(const pq_s3_address *address, const char *region);
