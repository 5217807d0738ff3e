/* One page of a bucket's listing, as ListObjectsV2 sends it. It does no I/O. */
#pragma once

#include "store/listing.h"

typedef struct {
    size_t keys; /* under the prefix, including its own marker and those left out */
    char *next;  /* the continuation token, for the caller to free; NULL on the last page */
} pq_s3_page;

/* Adds to `into`, unsorted, and notes there as an omission what it cannot add. Of a file's version
 * only the high half is set, to pq_etag_hash(). The file is partial if its ETag is absent or weak.
 */
PQ_CHECKED pq_status pq_s3_page_parse(pq_bytes page, const char *prefix, pq_listing *into,
                                      pq_s3_page *summary, pq_error *err);
