/* Finding a credential for a storage account: a key or a SAS, as the az command would, and then a
 * token, in the order of the SDKs' DefaultAzureCredential. */
#pragma once

#include "store/azure/address.h"
#include "store/http/client.h"

#define PQ_AZURE_RESOURCE "https://storage.azure.com"
#define PQ_AZURE_NEEDS_ROLE "which needs a role such as Storage Blob Data Reader"

/* What a search needs. Its paths are found at open, since a mount then changes directory. */
typedef struct {
    const pq_azure_address *address; /* borrowed */
    pq_http *http;                   /* likewise, and set once there is one */
    char *directory;                 /* the az command's; may be NULL */
    char *federated_token_path;      /* likewise */
    bool withholds_machine_role;
} pq_azure_chain;

pq_azure_chain pq_azure_chain_new(const pq_azure_address *address, const pq_store_options *options);
void pq_azure_chain_free(pq_azure_chain *chain);
pq_credential_loader pq_azure_chain_loader(pq_azure_chain *chain);

/* One search, as each link of the chain sees it. */
typedef struct {
    const pq_azure_chain *chain;
    const pq_cancel *cancel;
    pq_buffer passed; /* why links that were set up gave nothing, each after "; " */
} pq_azure_search;

/* Leaves `*out` NULL to go on to the next link. A failure ends the search. */
typedef pq_status pq_azure_link(pq_azure_search *search, pq_credential **out, pq_error *err);

pq_azure_link pq_azure_use_client_secret, pq_azure_use_workload_identity,
    pq_azure_use_managed_identity, pq_azure_use_az_command;

/* Reads what `az account get-access-token` prints. */
PQ_CHECKED pq_status pq_azure_az_token_parse(pq_bytes json, time_t now, pq_credential **out,
                                             pq_error *err);
