/* The directory index that a web server sends: HTML with links, or nginx's JSON or XML.
 * It does no I/O. */
#pragma once

#include "store/listing.h"

/* Adds to `into`, unsorted, and notes there as an omission what it cannot add. `directory` is the
 * index's URL or the path in that, ending in a slash. Every file is partial. */
PQ_CHECKED pq_status pq_web_index_parse(pq_bytes page, const char *directory, pq_listing *into,
                                        pq_error *err);
