/* Where a Hugging Face repository is. Nothing here uses the network. */
#pragma once

#include "store/store.h"

typedef struct {
    char *endpoint;
    const char *kind;  /* "datasets", "spaces" or "models" */
    char *repository;  /* OWNER/NAME */
    char *revision;    /* as the server spells it, not encoded */
    char *path;        /* with no slash at either end */
    char *token_path;  /* absolute; NULL if there is no home */
    bool is_directory; /* it had one at the end, or is empty */
} pq_hub_address;

/* From SOURCE, -o endpoint and the environment. Free it even after a failure. */
PQ_CHECKED pq_status pq_hub_address_find(const char *source, const pq_store_options *options,
                                         pq_hub_address *out, pq_error *err);
void pq_hub_address_free(pq_hub_address *address);

/* From the environment or the token file as it is now; NULL if there is none. */
PQ_CHECKED pq_status pq_hub_token_find(const pq_hub_address *address, char **token, pq_error *err);
