/* The data pages of a chunk so far, from which its page index is written. */
#pragma once

#include "writer/stats_builder.h"

typedef struct {
    uint64_t first_row;
    size_t stored_bytes;
} pq_page_extent;

/* A zeroed list is empty. */
typedef struct {
    size_t count;
    uint64_t rows;
    PQ_ARRAY(pq_page_extent) extents;
    pq_buffer null_pages, mins, maxes, null_counts, nan_counts; /* as items of Thrift lists */
    pq_stats_builder last;                                      /* of the last page with bounds */
    bool rises, falls, lacks_bounds;
} pq_page_list;

/* `stored_bytes` includes the header. */
void pq_page_list_add(pq_page_list *list, const pq_type *type, uint64_t rows, size_t stored_bytes,
                      const pq_stats_builder *stats);

/* Adds nothing unless every page that has values has bounds. */
void pq_page_list_column_index(const pq_page_list *list, const pq_type *type, pq_buffer *out);
void pq_page_list_offset_index(const pq_page_list *list, int64_t first_offset, pq_buffer *out);

void pq_page_list_free(pq_page_list *list); /* and leaves it empty */
