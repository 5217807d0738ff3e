/* Finding a token: where Google's libraries look, and where gcloud does. */
#pragma once

#include "store/gcs/gcloud.h"
#include "store/http/client.h"

/* The places that are fixed when a store is opened. Paths are absolute, and any may be NULL. */
typedef struct {
    const pq_gcloud *gcloud;
    char *token_file;    /* gcloud's auth/access_token_file */
    char *named_file;    /* GOOGLE_APPLICATION_CREDENTIALS */
    char *override_file; /* gcloud's auth/credential_file_override */
    bool withholds_machine_role;
} pq_google_places;

/* Borrows `gcloud`. Call it before the daemon leaves the directory that it was started in. */
pq_google_places pq_google_places_find(const pq_gcloud *gcloud, pq_bytes properties,
                                       const pq_store_options *options);
void pq_google_places_free(pq_google_places *places);

/* As a pq_credential_loader does. */
PQ_CHECKED pq_status pq_google_credential_load(const pq_google_places *places, pq_http *http,
                                               const pq_cancel *cancel, pq_credential **out,
                                               pq_error *err);
