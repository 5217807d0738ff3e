/* A page, checked and decompressed, with its levels and values found but not decoded. */
#pragma once

#include "parquet/encoding/levels.h"
#include "parquet/page_header.h"
#include "parquet/vector.h"

/* Shared and frozen. */
typedef struct {
    pq_page_header header;
    pq_levels rep, def; /* at their start */
    pq_bytes values;
    uint64_t rows;   /* that start here */
    bool starts_row; /* false if its first entry continues the row of the page before */
    const pq_blob *stored, *decompressed; /* what the above point into; either may be NULL */
    size_t memory_bytes;
    struct pq_large_page *large; /* a reference, if the values are not here but come in pieces */
} pq_page;

/* How a chunk's pages are to be read. */
typedef struct {
    const pq_field *leaf;
    pq_codec codec;
    bool always_compressed;   /* whatever a v2 header says */
    bool levels_from_low_bit; /* the order of BIT_PACKED levels */
} pq_page_format;

/* `body` is what follows the header, within `owner`. The caller has held the header's sizes against
 * its limit. */
PQ_CHECKED pq_status pq_page_open(const pq_page_format *format, const pq_page_header *header,
                                  const pq_blob *owner, pq_bytes body, pq_page **out,
                                  pq_error *err);

/* Holds the CRC of a page's whole body against its header, which has one. */
PQ_CHECKED pq_status pq_page_check_crc(const pq_page_header *header, uint32_t actual,
                                       pq_error *err);

/* Decodes a dictionary page, and retains it. */
PQ_CHECKED pq_status pq_dictionary_decode(const pq_page *page, const pq_type *type,
                                          pq_dictionary **out, pq_error *err);

/* Copies the entries that `indices` choose. */
void pq_dictionary_gather(const pq_dictionary *from, const pq_type *type, const uint32_t *indices,
                          size_t count, void *out);
