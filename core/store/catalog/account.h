/* The Azure account that a catalog's settings name, for a location that leaves it out. */
#pragma once

#include "base/error.h"
#include "store/json.h"

/* Gives the account, or its host, to free. Leaves `*out` NULL if `settings`, which may be NULL,
 * name none, and fails if they could mean either of two. */
PQ_CHECKED pq_status pq_catalog_find_account(json_t *settings, char **out, pq_error *err);
