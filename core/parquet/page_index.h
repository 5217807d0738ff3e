/* A chunk's page index. Both halves are optional, so a caller that only reads data drops one that
 * fails to decode. They are shared and frozen. */
#pragma once

#include "parquet/footer.h"

typedef struct {
    uint64_t offset;
    uint64_t first_row; /* in the row group */
    uint32_t size;      /* as stated: with the header, though one writer leaves it out */
} pq_page_location;

typedef struct {
    size_t count;
    pq_page_location pages[];
} pq_offset_index;

typedef struct {
    pq_bytes min, max;
    int64_t null_count, nan_count; /* -1 if absent */
    bool all_null;                 /* as stated */
} pq_page_bounds;

typedef struct {
    size_t count;
    int boundary_order;
    pq_page_bounds pages[];
} pq_column_index;

/* Checks that there is a page, that offsets rise, and that rows start at 0, rise strictly and stay
 * below `group_rows`. */
PQ_CHECKED pq_status pq_offset_index_decode(pq_bytes in, uint64_t group_rows, pq_offset_index **out,
                                            pq_error *err);

/* Checks that its lists have one length. The result keeps its own copy of the bounds. */
PQ_CHECKED pq_status pq_column_index_decode(pq_bytes in, pq_column_index **out, pq_error *err);
