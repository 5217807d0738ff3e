/* Where an Azure SOURCE is: its account, container and endpoint. It makes no request.
 *
 * A SOURCE may come from a table's log, so its host is believed only if it is Azure Storage's own.
 * Every other endpoint is one that the user set. */
#pragma once

#include "store/azure/host.h"
#include "store/azure/settings.h"

typedef struct {
    char *name; /* az://CONTAINER, or abfss://CONTAINER@HOST if SOURCE has an account */
    char *container, *key;
    char *host;                  /* as SOURCE has it, but the blob host; NULL if it has none */
    char *account;               /* NULL if nothing names it, as may be with a custom domain */
    char *endpoint;              /* the account's URL, with no slash at the end */
    const pq_azure_cloud *cloud; /* NULL for one that we do not know */
} pq_azure_address;

/* `endpoint_option` may be NULL. Free `out`, which starts zeroed, even after a failure. */
PQ_CHECKED pq_status pq_azure_address_find(const char *source, const char *endpoint_option,
                                           const pq_azure_settings *settings, pq_azure_address *out,
                                           pq_error *err);
void pq_azure_address_free(pq_azure_address *address);

/* Whether the connection is for the account at this address, or does not say which it is for. */
bool pq_azure_connection_serves(const pq_azure_connection *connection,
                                const pq_azure_address *address);
