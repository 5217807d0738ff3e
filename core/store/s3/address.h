/* Where a bucket is. Nothing here uses the network. */
#pragma once

#include "store/aws/profile.h"
#include "store/store.h"

typedef enum { PQ_S3_AUTOMATIC, PQ_S3_PATH_STYLE, PQ_S3_VIRTUAL_HOST } pq_s3_style;

typedef struct {
    char *bucket;
    char *key;      /* as SOURCE has it */
    char *endpoint; /* NULL for AWS */
    char *region;   /* to try first */
    char *ca_file;  /* may be NULL */
    pq_s3_style style;
} pq_s3_address;

/* From SOURCE, the options, the environment and the profile. Free it even after a failure. */
PQ_CHECKED pq_status pq_s3_address_find(const char *source, const pq_store_options *options,
                                        const pq_aws_profile_spec *spec, pq_s3_address *out,
                                        pq_error *err);
void pq_s3_address_free(pq_s3_address *address);

/* The bucket's URL, with no slash at the end. */
void pq_s3_bucket_url(const pq_s3_address *address, const char *region, pq_buffer *out);

/* A region goes into a host's name, and may come from a server. */
bool pq_s3_region_is_valid(const char *region);
