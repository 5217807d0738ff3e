/* How to reach one storage account, and the connection string that says it in one line. */
#pragma once

#include "base/memory.h"

/* Any member may be NULL. The name and the endpoint have been checked; the secrets have not. */
typedef struct {
    char *account, *endpoint;
    char *key, *sas;
} pq_azure_connection;

/* An error quotes nothing. Free `out`, which starts zeroed, even after one. */
PQ_CHECKED pq_status pq_azure_connection_parse(pq_bytes text, pq_azure_connection *out,
                                               pq_error *err);
void pq_azure_connection_free(pq_azure_connection *connection);
