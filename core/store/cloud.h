/* The clouds that have buckets. */
#pragma once

typedef enum { PQ_NO_CLOUD, PQ_AWS_CLOUD, PQ_GOOGLE_CLOUD, PQ_AZURE_CLOUD } pq_cloud;

/* Whose storage a URL names, in any of the schemes that writers use. A scheme alone will do. */
pq_cloud pq_cloud_of_url(const char *url);
