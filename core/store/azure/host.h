/* The names of Azure's clouds, accounts and hosts, as text. */
#pragma once

#include "base/memory.h"

typedef struct {
    const char *name;      /* as the az command has it */
    const char *suffix;    /* of its storage hosts */
    const char *authority; /* that issues its tokens */
} pq_azure_cloud;

#define PQ_AZURE_PUBLIC_CLOUD "AzureCloud"
#define PQ_AZURE_HOST_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-."

const pq_azure_cloud *pq_azure_cloud_named(const char *name); /* in any case; or NULL */

PQ_FRESH char *pq_azure_host_of(const char *endpoint);

/* NULL unless the host is one of Azure Storage's own, such as ACCOUNT.blob.core.windows.net. */
const pq_azure_cloud *pq_azure_cloud_of_host(const char *host);
const pq_azure_cloud *pq_azure_cloud_of_endpoint(const char *endpoint);

/* An account's host for another service: `from` and `to` are ".blob." and ".dfs.". */
PQ_FRESH char *pq_azure_host_for(const char *host, const char *from, const char *to);

/* Checks an account's URL as a person gave it. One on Azure's dfs host becomes the blob host's. */
PQ_CHECKED pq_status pq_azure_endpoint(const char *typed, char **out, pq_error *err);

/* Checks an account's name, and gives it in lower case. The error quotes nothing. */
PQ_CHECKED pq_status pq_azure_account(pq_bytes typed, char **out, pq_error *err);

/* How much of a host's first label is its account, which is not checked. */
size_t pq_azure_account_length(const char *host);

/* The account in a host's first label, to free; NULL if that is no account's name. */
char *pq_azure_account_of_host(const char *host);

/* The account in Azure's own host, or else in the path, as an emulator has it; or NULL. */
char *pq_azure_account_of_endpoint(const char *endpoint);

PQ_FRESH char *pq_azure_lower_case(pq_bytes text);
