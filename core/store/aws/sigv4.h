/* AWS Signature Version 4, for a GET from S3. It is ours because no spelling of a plus in a query
 * is signed correctly by every libcurl in use, and continuation tokens hold them. */
#pragma once

#include "base/buffer.h"
#include "store/auth/credential.h"

/* Adds the header lines that sign `url`. Its path and query must be canonical already: encoded once
 * by pq_url_encode(), with parameters in order, each with its "=". Of `others`, which are header
 * lines that will be sent too, those that start with x-amz- are signed, as S3 requires. */
void pq_sigv4_sign(const pq_credential *keys, const char *region, time_t now, const char *url,
                   const char *others, pq_buffer *headers);
