/* The request for a token that one of Google's credentials files stands for. It does no I/O. */
#pragma once

#include <time.h>

#include "base/buffer.h"

/* The way round any kind of credentials that we lack. */
#define PQ_GOOGLE_GIVE_A_TOKEN                                                                     \
    "keep the output of `gcloud auth print-access-token` in a file, and name that with "           \
    "CLOUDSDK_AUTH_ACCESS_TOKEN_FILE"

typedef struct {
    char *url;
    pq_buffer form;
    char *service_account; /* its address; NULL for a user */
    char *quota_project;   /* may be NULL */
} pq_google_grant;

#define PQ_AUTO_GOOGLE_GRANT __attribute__((cleanup(pq_google_grant_free)))
void pq_google_grant_free(pq_google_grant *grant);

/* `token_url`, unless it is NULL, beats the file's and Google's. An error quotes no secret. Free
 * `out` even after one. */
PQ_CHECKED pq_status pq_google_grant_parse(pq_bytes json, const char *token_url, time_t now,
                                           pq_google_grant *out, pq_error *err);
