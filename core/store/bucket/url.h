/* The URL of a place in a bucket, in any of the spellings that writers have. Only its text is
 * looked at, nothing in it is an escape, and any part may be empty. */
#pragma once

#include "base/memory.h"

typedef struct {
    char *name;       /* of the bucket, as a URL in one spelling of the many */
    char *bucket;     /* in Azure, the container */
    char *host;       /* in Azure, the account or its dfs host, in lower case; or NULL */
    const char *path; /* the rest of the URL, from its slash on */
} pq_bucket_url;

#define PQ_AUTO_BUCKET_URL __attribute__((cleanup(pq_bucket_url_free)))

/* pq_cloud_of_url() must know `url`, which must outlive the result. */
pq_bucket_url pq_bucket_url_parse(const char *url);
void pq_bucket_url_free(pq_bucket_url *url);
