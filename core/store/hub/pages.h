/* The pages of one listing of Hugging Face's tree, recursive or not, sorted into directories. It
 * does no I/O, and is for one thread at a time. */
#pragma once

#include "store/listing.h"

typedef struct pq_hub_pages pq_hub_pages;

/* `top` is the directory that is listed, as a path in the repository. */
PQ_FRESH pq_hub_pages *pq_hub_pages_new(const char *top);
void pq_hub_pages_free(pq_hub_pages *pages); /* accepts NULL */

/* Versions are not set. Adding a page twice does no harm. */
PQ_CHECKED pq_status pq_hub_pages_add(pq_hub_pages *pages, pq_bytes page, pq_error *err);

uint64_t pq_hub_pages_bytes(const pq_hub_pages *pages); /* of memory, roughly */

/* Takes out the finished listing of a directory, whose path the caller frees; NULL after the last.
 * `top` comes first, and then each directory in which something was seen. */
pq_listing *pq_hub_pages_take(pq_hub_pages *pages, char **path);
