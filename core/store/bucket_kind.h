/* Which cloud's storage a URL names, in any of the schemes that writers use. */
#pragma once

typedef enum { PQ_NO_BUCKET, PQ_S3_BUCKET, PQ_GCS_BUCKET, PQ_AZURE_CONTAINER } pq_bucket_kind;

pq_bucket_kind pq_bucket_kind_of(const char *url); /* a scheme alone will do */
