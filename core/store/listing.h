/* Building a listing from names that are not trusted. */
#pragma once

#include "store/store.h"

PQ_FRESH pq_listing *pq_listing_new(void);

/* Gives the entry to fill, or NULL for a name that cannot be one component of a path. */
pq_entry *pq_listing_add(pq_listing *listing, pq_bytes name);

/* The same for a name that the server says is there, so that a bad one is an omission. */
pq_entry *pq_listing_add_or_omit(pq_listing *listing, pq_bytes name);

/* Notes that `name` has no entry, and `why`. Only the first such name is kept. */
void pq_listing_omit(pq_listing *listing, pq_bytes name, const char *why);

/* Sorts, and keeps one entry of each name. A bucket can hold both `a` and `a/b`: the file wins,
 * as it does in a stat, unless it is empty, which is how some writers mark a directory. A
 * directory that loses is an omission. */
void pq_listing_finish(pq_listing *listing);

const pq_entry *pq_listing_find(const pq_listing *finished, const char *name);
bool pq_name_is_component(pq_bytes name);
