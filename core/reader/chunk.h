/* One column of one row group, as pages. A chunk is shared by every thread that reads it. It keeps
 * a directory of its pages, from the offset index or from walking their headers, so that any row
 * can be found again; and the dictionary, from when a page first uses it. Errors name the place. */
#pragma once

#include "parquet/page_header.h"
#include "parquet/vector.h"
#include "reader/file.h"

typedef struct pq_chunk pq_chunk;

/* Reads nothing. `index` may be NULL, and is retained. Refuses a chunk that is encrypted or lies
 * in another file. */
PQ_CHECKED pq_status pq_chunk_open(const pq_file *file, size_t group, uint32_t leaf,
                                   const pq_offset_index *index, pq_chunk **out, pq_error *err);

/* Gives NULL if the chunk has no dictionary page. */
PQ_CHECKED pq_status pq_chunk_dictionary(pq_chunk *chunk, const pq_cancel *cancel,
                                         pq_dictionary **out, pq_error *err);

/* `statistics` lasts until this returns. */
typedef pq_status pq_page_visit(void *context, uint64_t offset, const pq_page_header *header,
                                const pq_statistics *statistics, pq_error *err);

/* Visits the header of every page, of any type, in the order stored. It ignores the index. */
PQ_CHECKED pq_status pq_chunk_each_page(pq_chunk *chunk, pq_page_visit *visit, void *context,
                                        const pq_cancel *cancel, pq_error *err);
