/* Which of a table's storage-credentials are for a place in a bucket. */
#pragma once

#include "store/catalog/loaded.h"

/* The settings of the longest prefix that `url` has, and that prefix in `*out`; or NULL. */
json_t *pq_prefixes_choose(const pq_table_access *access, const char *url, const char **out);

/* Gives an Azure location that has no account the one that its prefixes name, or else the table's
 * settings. The user's default account may have a container of the same name. */
PQ_CHECKED pq_status pq_prefixes_complete_location(pq_table_access *access, pq_error *err);
