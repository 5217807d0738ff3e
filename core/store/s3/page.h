/* One page of a bucket's listing, as ListObjectsV2 sends it. */
#pragma once

#include "store/bucket/page.h"

/* A file is partial if its ETag is absent or weak. */
PQ_CHECKED pq_page_parser pq_s3_page_parse;
