/* Signing a GET with an account's key. */
#pragma once

#include "base/buffer.h"
#include "store/auth/credential.h"

/* Adds the bytes of a key that is in base64. The error quotes nothing. */
PQ_CHECKED pq_status pq_azure_key_decode(const char *key, pq_buffer *out, pq_error *err);

/* Adds the Authorization line to `out`. `headers` has a line for each other header of the request,
 * x-ms-date and Range too. The fields of the URL's query must be sorted by name. */
PQ_CHECKED pq_status pq_azure_sign(const pq_credential *keys, const char *url, const char *headers,
                                   pq_buffer *out, pq_error *err);

/* The value of a header in such lines; empty if there is none. */
pq_bytes pq_azure_header(const char *lines, const char *wanted);
