/* One page of a bucket's listing, in any service's format. It does no I/O. */
#pragma once

#include "store/listing.h"

typedef struct {
    const char *prefix; /* that was asked for */
    pq_listing *into;
    size_t keys; /* under the prefix, including its own marker and those left out */
    char *next;  /* the token of the next page, for the caller to free; NULL on the last */
} pq_bucket_page;

/* Calls pq_bucket_page_add() for each key, and sets `next` unless it fails. */
typedef pq_status pq_page_parser(pq_bytes text, pq_bucket_page *page, pq_error *err);

/* Adds a whole key to the listing, unsorted, or notes there why it cannot. It is a directory if it
 * ends in a slash, or if `stat` says so. Of a file's version only the high half is given, as the
 * service's validator hash. The file is partial if that is 0, or if it is not `sized`. */
void pq_bucket_page_add(pq_bucket_page *page, pq_bytes key, pq_stat stat, bool sized);
