/* One column of one row group, as pages. A chunk is shared by every thread that reads it. It keeps
 * a list of its pages, from the offset index or from walking their headers, so that any row can be
 * found again. The pages and the dictionary are in the page cache, unless the chunk is small.
 * Errors name the place. */
#pragma once

#include "base/array.h"
#include "parquet/page_header.h"
#include "parquet/vector.h"
#include "reader/file.h"

typedef struct pq_chunk pq_chunk;

/* Reads nothing. `index` may be NULL, and is retained. Refuses a chunk whose key is locked, or
 * that lies in another file. */
PQ_CHECKED pq_status pq_chunk_open(const pq_file *file, size_t group, uint32_t leaf,
                                   const pq_offset_index *index, pq_chunk **out, pq_error *err);

/* Gives NULL if the chunk has no dictionary page. It stays pinned while the chunk lives, or until
 * the second function parks it. */
PQ_CHECKED pq_status pq_chunk_dictionary(pq_chunk *chunk, const pq_cancel *cancel,
                                         pq_dictionary **out, pq_error *err);
void pq_chunk_park_dictionary(pq_chunk *chunk);

/* `statistics` lasts until this returns. */
typedef pq_status pq_page_visit(void *context, uint64_t offset, const pq_page_header *header,
                                const pq_statistics *statistics, pq_error *err);

/* Visits the header of every page, of any type, in the order stored. It ignores the index. */
PQ_CHECKED pq_status pq_chunk_each_page(pq_chunk *chunk, pq_page_visit *visit, void *context,
                                        const pq_cancel *cancel, pq_error *err);

/* The start of the last page that begins after `first` and not after `end`; `end` if there is none,
 * or if it cannot be found by reading headers from a local file. */
uint64_t pq_chunk_page_start(pq_chunk *chunk, uint64_t first, uint64_t end);

/* The stored bytes that some rows need. */
typedef struct {
    pq_range dictionary; /* if one of their pages may use it */
    pq_range pages;      /* exact with an offset index; otherwise a guess, from the chunk's start */
} pq_chunk_need;

pq_chunk_need pq_chunk_needs(const pq_chunk *chunk, uint64_t first, uint64_t end);

/* The same, but exact for a local chunk with no index too, whose headers it reads. */
PQ_CHECKED pq_status pq_chunk_find_needs(pq_chunk *chunk, uint64_t first, uint64_t end,
                                         const pq_cancel *cancel, pq_chunk_need *out,
                                         pq_error *err);

typedef PQ_ARRAY(pq_range) pq_ranges;

/* Adds to `ranges` what a remote source should now be asked for if these rows are to be read, less
 * what has been asked for already. */
void pq_chunk_ask_ahead(pq_chunk *chunk, uint64_t first, uint64_t end, pq_ranges *ranges);

/* The same for rows that a filter has picked out, which threads may come to in any order. */
void pq_chunk_ask_for(pq_chunk *chunk, uint64_t first, uint64_t end, pq_ranges *ranges);

/* With no offset index, a chunk up to this size is read in one piece: fetch none just for it. */
enum { PQ_SMALL_CHUNK_BYTES = 64 * 1024 };

/* Reads now, with one call, each run of small chunks that lie end to end. They are of one file. */
void pq_chunks_read_together(pq_chunk *const *chunks, size_t count, const pq_cancel *cancel);

/* Whether it is small enough to keep its pages itself, and not in the page cache. */
bool pq_chunk_keeps_own_pages(const pq_chunk *chunk);

const pq_chunk_info *pq_chunk_info_of(const pq_chunk *chunk);

/* The memory that reading a chunk takes, judged from its entry in the footer. */
typedef struct {
    uint64_t shared_bytes;  /* for the chunk, however many read it */
    uint64_t column_bytes;  /* for each pq_column on it */
    uint64_t loading_bytes; /* for a moment, while one loads a page */
    uint64_t seek_bytes;    /* not memory: what a new pq_column may decompress to reach its row */
    bool is_split;          /* its pages are likely to be large, and to come in pieces */
} pq_chunk_memory;

pq_chunk_memory pq_chunk_estimate(const pq_chunk_info *info);
