/* An Iceberg table in a catalog. Its log is the metadata that the catalog gives, so nothing is
 * searched for or guessed, and its files are where that says. */
#pragma once

#include "lake/lake.h"

/* `site` is a table of a catalog's store. */
PQ_CHECKED pq_status pq_iceberg_catalog_read_log(const pq_table_site *site, const pq_cancel *cancel,
                                                 pq_table_log **out, pq_error *err);
