/* The header before each page. */
#pragma once

#include "parquet/footer.h"

/* Numbered as in parquet.thrift. A file may hold other numbers. */
typedef enum { PQ_DATA_PAGE, PQ_INDEX_PAGE, PQ_DICTIONARY_PAGE, PQ_DATA_PAGE_V2 } pq_page_type;

typedef struct {
    pq_page_type type;
    uint32_t header_bytes, compressed_bytes, uncompressed_bytes;
    bool has_crc;
    uint32_t crc;
    uint32_t values; /* level entries, or a dictionary's entries */
    pq_encoding encoding;
    pq_encoding def_encoding, rep_encoding;     /* v1 */
    uint32_t nulls, rows, def_bytes, rep_bytes; /* v2 */
    bool is_compressed;                         /* v2; true for the others */
    uint32_t ordinal; /* not stored: if it is encrypted, its place among the data pages */
} pq_page_header;

/* Of a v2 page; 0 for the others. */
static inline uint64_t pq_page_level_bytes(const pq_page_header *header)
{
    return (uint64_t)header->rep_bytes + header->def_bytes;
}

/* Decodes the header at the front of `in`. No number in it is negative, and a page has the inner
 * header that its type calls for. Gives PQ_SHORT if more bytes could complete it. `statistics` may
 * be NULL; its bounds point into `in`. */
PQ_CHECKED pq_status pq_page_header_decode(pq_bytes in, pq_page_header *out,
                                           pq_statistics *statistics, pq_error *err);
