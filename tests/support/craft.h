/* Parquet files of one column, `x`, built page by page, with any of the mistakes that writers make.
 *
 *     craft file = {.type = PQ_INT32};
 *     craft_page(&file, (page_spec){.values = 2, .body = INTS(7, 8)});
 *     craft_end_group(&file, (chunk_spec){.rows = 2});
 *     pq_table *table = craft_open(&file, (pq_settings){0});
 */
#pragma once

#include "parquet/page_header.h"
#include "table/table.h"

#define BYTES(literal) ((pq_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})
#define INTS(...)                                                                                  \
    ((pq_bytes){(const uint8_t *)(int32_t[]){__VA_ARGS__}, sizeof((int32_t[]){__VA_ARGS__})})

typedef enum { REQUIRED, OPTIONAL, REPEATED } repetition;

typedef struct {
    pq_page_type type;
    pq_encoding encoding;
    uint32_t values;
    pq_bytes body; /* as stored, with its levels */
    uint32_t uncompressed_bytes;
    bool legacy_levels;
    uint32_t rep_bytes, def_bytes, rows;
    bool says_uncompressed;
    bool has_crc;
    uint32_t crc;
    size_t statistics_bytes;
} page_spec;

/* Each `_error` is added to the true figure. */
typedef struct {
    uint64_t rows;
    int64_t size_error, values_error;
    bool zero_dictionary_offset;
    const uint64_t *first_rows; /* of each data page, for an offset index */
    bool index_omits_headers;
} chunk_spec;

typedef struct {
    int64_t offset;
    int32_t size, header_bytes;
    page_spec spec;
} written_page;

typedef struct {
    pq_physical type;
    repetition repetition;
    pq_codec codec;
    const char *created_by;

    pq_buffer bytes, groups;
    PQ_ARRAY(written_page) pages; /* of the row group that has not ended */
    size_t group_count;
    char path[32];
    pq_runtime *runtime;
    pq_store *store;
    pq_table *table;
} craft;

void craft_page(craft *file, page_spec page);
void craft_end_group(craft *file, chunk_spec chunk);

/* Writes it to a temporary file. The table lasts until craft_close(). */
pq_table *craft_open(craft *file, pq_settings settings);
void craft_close(craft *file);
