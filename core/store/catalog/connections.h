/* The remote stores that a catalog's tables are read through. Each set of keys needs its own, with
 * threads and sockets, so only those in use and a few more are kept open. Together they have the
 * memory for fetched ranges that one would. Safe for any thread. */
#pragma once

#include "store/store.h"

typedef struct pq_connections pq_connections;
typedef struct pq_connection pq_connection;

PQ_FRESH pq_connections *pq_connections_new(uint64_t memory_bytes);
void pq_connections_free(pq_connections *connections); /* when none is in use */

/* Opens a remote store. It may set `*kept` to a shared object, which is released after the store
 * is closed, or if this fails. */
typedef pq_status pq_connect(void *context, pq_store **out, void **kept, pq_error *err);

/* Gives the connection of this name, which stays open until it is left. Two misses share one
 * `connect`, unless it fails. */
PQ_CHECKED pq_status pq_connection_use(pq_connections *connections, const char *name,
                                       pq_connect *connect, void *context, const pq_cancel *cancel,
                                       pq_connection **out, pq_error *err);
pq_store *pq_connection_store(const pq_connection *connection);

#define PQ_AUTO_CONNECTION __attribute__((cleanup(pq_connection_leave)))
void pq_connection_leave(pq_connection **connection); /* which may be NULL */
