/* What S3, Google Cloud Storage and Azure share: objects under flat keys, in which a directory is a
 * prefix, listed a page at a time. Private to core/store. */
#pragma once

#include "store/bucket/page.h"
#include "store/remote/remote.h"

typedef struct pq_bucket pq_bucket;

typedef struct {
    const char *prefix; /* empty, or ended by a slash */
    const char *token;  /* NULL for the first page */
    unsigned most_keys; /* 0 for as many as the service gives */
} pq_page_request;

/* The first member of a service's own store. */
struct pq_bucket {
    pq_remote remote;

    /* Set by the service. */
    char *(*page_target)(const pq_bucket *bucket, const pq_page_request *request);
    pq_page_parser *parse_page;
    const char *code_of_hiding; /* of a 404 that denies a listing; or NULL */
    bool doubts_listed_tags;    /* the server may list other tags than it sends */

    char *key;          /* of the root, with no slash at the end */
    bool is_prefix;     /* it had one, or is empty */
    pq_cache *compared; /* has an entry once a listed tag has been compared with a reply's */
};

/* Sets the root to `key`, as SOURCE has it after the bucket and its slash. The store's name is then
 * `bucket_name`, such as s3://lake, and the key. */
void pq_bucket_set_root(pq_bucket *bucket, const char *bucket_name, const char *key);

/* Makes the HTTP client. The options' vended credentials, or no_sign_request, take the place of the
 * service's own. `place` tells this server, and account, from any other with such a bucket. */
PQ_CHECKED pq_status pq_bucket_connect(pq_bucket *bucket, const char *place,
                                       const pq_store_options *options, pq_http_service service,
                                       pq_error *err);
void pq_bucket_close(pq_bucket *bucket);

/* The key of a path, escaped for a URL except for the characters in `keep`. */
PQ_FRESH char *pq_bucket_escaped_key(const pq_bucket *bucket, const char *path, const char *keep);

/* For a pq_service. */
pq_status pq_bucket_stat(pq_remote *remote, const char *path, const pq_cancel *cancel, pq_stat *out,
                         pq_error *err);
pq_status pq_bucket_list(pq_remote *remote, unsigned levels_above, const char *path,
                         const pq_cancel *cancel, pq_listing *into, pq_error *err);
pq_status pq_bucket_check_root(pq_remote *remote, const pq_cancel *cancel, pq_error *err);
