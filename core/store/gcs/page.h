/* One page of the JSON API's objects.list. */
#pragma once

#include "store/bucket/page.h"

/* What the parser reads, for the request's `fields`. */
#define PQ_GCS_PAGE_FIELDS "kind,nextPageToken,prefixes,items(name,size,generation,updated)"

pq_page_parser pq_gcs_page_parse;
