/* Which of a table's storage-credentials are for a place in a bucket. */
#pragma once

#include "store/catalog/loaded.h"

/* The settings of the longest prefix that `url` has, and that prefix in `*out`; or NULL. */
json_t *pq_prefixes_choose(const pq_table_access *access, const char *url, const char **out);

/* Copies `url`. If it is Azure's and lacks an account or a domain, it gains those of its prefixes,
 * or else of the table's location, or else of the table's settings. The user's default account may
 * have a container of the same name. */
PQ_CHECKED pq_status pq_prefixes_complete(const pq_table_access *access, const char *url,
                                          char **out, pq_error *err);
