/* Which places in a table's metadata stand for the folder above its metadata file.
 *
 * That is usually its `location`. But metadata may be kept elsewhere, as with write.metadata.path,
 * and a tool that moves a table may rewrite its paths and leave its `location`. */
#pragma once

#include "lake/iceberg/metadata.h"
#include "lake/locations.h"

typedef struct {
    const char *places[3]; /* for pq_locate() */
} pq_iceberg_origins;

/* `site` has a metadata file or a catalog, and `snapshot` is from that. It makes a request only for
 * a table that is not laid out as usual. The strings are in `arena`. */
PQ_CHECKED pq_status pq_iceberg_origins_find(const pq_table_site *site,
                                             const pq_iceberg_metadata *metadata,
                                             const json_t *snapshot, const pq_cancel *cancel,
                                             pq_arena *arena, pq_iceberg_origins *out,
                                             pq_error *err);
