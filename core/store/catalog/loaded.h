/* What a catalog answers when a table is loaded. */
#pragma once

#include "store/catalog/catalog.h"
#include "store/catalog/rest.h"

/* How to reach one table's files. Shared and frozen. */
typedef struct {
    pq_version identity; /* of the table */
    char *location;
    json_t *credentials; /* a list of prefixes, each with its settings; or NULL */
    json_t *settings[3]; /* the table's, then the catalog's overrides and defaults; or NULL */
    size_t memory_bytes;
    uint64_t loaded_ms;
} pq_table_access;

/* `table` may be NULL, and `access` borrows from `config`. No error quotes the answer, which has
 * keys in it. */
PQ_CHECKED pq_status pq_loaded_table_parse(pq_bytes json, const pq_rest_config *config,
                                           pq_catalog_table **table, pq_table_access **access,
                                           pq_error *err);

/* From the first of its settings that has it; or NULL. */
const char *pq_table_access_setting(const pq_table_access *access, const char *name);
