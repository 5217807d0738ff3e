/* Whether a local inventory is still true, which costs far less to learn than taking another. */
#pragma once

#include "table/inventory.h"

/* True if another walk would find the same. False if it might not, or on any failure. It takes a
 * stat of each file and directory, and lists none of them. */
bool pq_inventory_recheck(pq_runtime *runtime, pq_store *store, const pq_inventory *inventory,
                          const pq_cancel *cancel);

/* For the walk: whether the version of a directory, which was listed after `started`, will show any
 * change in what its listing means. */
bool pq_listing_can_be_rechecked(const pq_listing *listing, struct timespec started);
