/* A path or a URI from a table's log, in one spelling of the many that writers have. Only its text
 * is looked at, and nothing in it is an escape. */
#pragma once

#include "base/memory.h"

#define PQ_LOCAL_SERVICE "file://"

typedef struct {
    char *service; /* such as s3://bucket or PQ_LOCAL_SERVICE; empty for a bare path */
    char *path;    /* with no "." and no spare slash, and ".." only in front of a relative one */
    bool is_absolute;
} pq_address;

#define PQ_AUTO_ADDRESS __attribute__((cleanup(pq_address_free)))

pq_address pq_address_parse(pq_bytes text); /* up to any NUL */
pq_address pq_address_join(const pq_address *folder, const char *relative_path);
/* Puts an Azure container that has no account in the account of `neighbour`, if that has one. */
void pq_address_borrow_account(pq_address *address, const pq_address *neighbour);
void pq_address_free(pq_address *address);

/* The end of the address's path that is below `folder`, or NULL if it lies elsewhere. A bare
 * absolute path is on the writer's default file system, which may have been any. */
const char *pq_address_below(const pq_address *address, const pq_address *folder);
