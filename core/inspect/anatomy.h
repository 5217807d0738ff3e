/* A chunk's parts as they are stored, for the reports on one chunk and for verify. */
#pragma once

#include "base/array.h"
#include "reader/chunk.h"
#include "view/view.h"

/* The leaves of one column in one row group. */
typedef struct {
    pq_file *file;
    size_t group;
    const pq_origin *origins;
    uint32_t leaf_count; /* 0 for a column that the file does not store */
    pq_arena arena;
} pq_chunk_set;

#define PQ_AUTO_CHUNK_SET __attribute__((cleanup(pq_chunk_set_free)))

/* `out` must be zeroed, and freed whether or not this succeeds. */
PQ_CHECKED pq_status pq_chunk_set_of(const pq_view *view, const pq_cancel *cancel,
                                     pq_chunk_set *out, pq_error *err);
void pq_chunk_set_free(pq_chunk_set *set);

typedef struct {
    uint64_t offset;
    pq_page_header header;
    pq_statistics statistics;
} pq_stored_page;

typedef struct {
    PQ_ARRAY(pq_stored_page) pages; /* of every type */
    pq_arena bounds;

    /* Each is NULL if the chunk has none, or if it is damaged: then its fault has a status. */
    pq_offset_index *offsets;
    pq_column_index *index;
    pq_error offsets_fault, index_fault;

    pq_error walk_fault; /* has a status if a damaged header ends `pages` early */
} pq_anatomy;

/* Reads the page headers and the page index, into a zeroed `out`. Damage is no failure here. */
PQ_CHECKED pq_status pq_anatomy_read(const pq_file *file, size_t group, pq_chunk *chunk,
                                     const pq_cancel *cancel, pq_anatomy *out, pq_error *err);

/* The two halves of that, for a caller that keeps no list of the pages. */
PQ_CHECKED pq_status pq_anatomy_read_indexes(const pq_file *file, size_t group, pq_chunk *chunk,
                                             const pq_cancel *cancel, pq_anatomy *out,
                                             pq_error *err);
PQ_CHECKED pq_status pq_anatomy_walk(pq_chunk *chunk, pq_page_visit *visit, void *context,
                                     const pq_cancel *cancel, pq_anatomy *out, pq_error *err);

void pq_anatomy_free(pq_anatomy *anatomy);

static inline bool pq_is_data_page(const pq_page_header *header)
{
    return header->type == PQ_DATA_PAGE || header->type == PQ_DATA_PAGE_V2;
}

/* The number that the offset index gives the page at this offset, or -1. */
ptrdiff_t pq_anatomy_index_of(const pq_anatomy *anatomy, uint64_t offset);
