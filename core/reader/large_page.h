/* A page too large to hold whole. Its levels are held, and its values come in pieces, each an entry
 * of the page cache. DuckDB writes pages of 100 MiB. Shared, and safe for any thread. */
#pragma once

#include "base/array.h"
#include "reader/chunk_private.h"

enum { PQ_PIECES_IN_A_LARGE_PAGE = 8 }; /* in the least that counts as one */

typedef struct pq_large_page pq_large_page;

/* Some of a large page's values, decoded. Shared and frozen. */
typedef struct {
    uint64_t first, count; /* among the page's values, which leave out nulls */
    const void *values;    /* as vector.h describes */
    uint64_t offset;       /* of `bytes` in the page's body */
    pq_range stored;       /* what had to be read from the file for it */
    pq_buffer bytes;
    PQ_ARRAY(pq_bytes) arrays;
} pq_page_piece;

/* Whether a page with this codec and encoding can be read in pieces. */
bool pq_page_can_split(pq_codec codec, pq_encoding encoding);

/* Whether this one should be. */
bool pq_page_is_large(const pq_chunk *chunk, const pq_page_header *header);

/* As pq_page_open(), for such a page, whose body is at `offset`. `known` is the start of that body,
 * within `owner`, or nothing. */
PQ_CHECKED pq_status pq_large_page_open(pq_chunk *chunk, uint64_t offset,
                                        const pq_page_header *header, const pq_blob *owner,
                                        pq_bytes known, const pq_cancel *cancel, pq_page **out,
                                        pq_error *err);

uint64_t pq_large_page_value_count(const pq_large_page *large);

/* Pins the pq_page_piece that holds a value, which the page has. */
PQ_CHECKED pq_status pq_large_page_find(pq_chunk *chunk, const pq_located_page *page,
                                        uint64_t value, const pq_cancel *cancel, pq_pin **out,
                                        pq_error *err);
