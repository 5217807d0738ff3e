/* What the environment and the az command's config file say of storage accounts. */
#pragma once

#include "store/azure/connection_string.h"

/* In the order in which they count. */
typedef enum {
    PQ_AZURE_STRING_VARIABLE,
    PQ_AZURE_VARIABLES,
    PQ_AZURE_STRING_IN_CONFIG,
    PQ_AZURE_CONFIG,
    PQ_AZURE_PLACES
} pq_azure_place;

typedef struct {
    pq_azure_connection places[PQ_AZURE_PLACES];
    char *cloud_name; /* never NULL once it is read */
} pq_azure_settings;

#define PQ_AUTO_AZURE_SETTINGS __attribute__((cleanup(pq_azure_settings_free)))

char *pq_azure_directory(void); /* the az command's: absolute, to free; NULL with no home */

/* A config file that is not there counts as empty. Free `out` even after a failure. */
PQ_CHECKED pq_status pq_azure_settings_read(const char *directory, pq_azure_settings *out,
                                            pq_error *err);
PQ_CHECKED pq_status pq_azure_settings_parse(pq_bytes config, pq_azure_settings *out,
                                             pq_error *err);
void pq_azure_settings_free(pq_azure_settings *settings);

const char *pq_azure_place_name(pq_azure_place place); /* for messages */
