/* What an s3:// SOURCE names. */
#pragma once

#include "base/memory.h"

typedef enum {
    PQ_S3_BUCKET,
    PQ_S3_DIRECTORY_BUCKET, /* of S3 Express */
    PQ_S3_ACCESS_POINT,     /* by its ARN */
} pq_s3_kind;

typedef struct {
    pq_s3_kind kind;
    char *bucket, *key; /* as SOURCE has them */
    char *label;        /* that stands for the bucket in a host's name or a path */
    char *zone;         /* of a directory bucket; else NULL */
    char *region;       /* of an access point; else NULL */
} pq_s3_name;

/* Free it even after a failure. */
PQ_CHECKED pq_status pq_s3_name_parse(const char *source, pq_s3_name *out, pq_error *err);
void pq_s3_name_free(pq_s3_name *name);

/* Whether it can be one part of a host's name. A dot would not match AWS's wildcard certificate. */
bool pq_s3_label_fits_host(const char *label);
