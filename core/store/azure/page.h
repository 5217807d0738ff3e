/* One page of List Blobs. */
#pragma once

#include "store/bucket/page.h"

pq_page_parser pq_azure_page_parse;
