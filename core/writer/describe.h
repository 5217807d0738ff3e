/* The Thrift that describes the schema, a chunk and a page. Those with an `id` put that field. */
#pragma once

#include "parquet/page_header.h"
#include "parquet/thrift_writer.h"
#include "writer/chunk_writer.h"

/* A list of SchemaElement, from the root of a pq_out_schema. */
void pq_put_schema(pq_thrift_writer *t, int id, const pq_field *root);

/* Where a finished chunk's spools were written. */
typedef struct {
    pq_extent dictionary_page, data_pages, bloom_filter;
} pq_chunk_place;

/* A ColumnMetaData. */
void pq_put_chunk(pq_thrift_writer *t, int id, const pq_chunk_writer *chunk, pq_codec codec,
                  const pq_chunk_place *place);

/* A chunk that is one PLAIN page. */
typedef struct {
    pq_codec codec;
    uint64_t entries, uncompressed_bytes;
    pq_extent page;
} pq_plain_chunk;

/* The least of a ColumnMetaData that our own reader needs. */
void pq_put_plain_chunk(pq_thrift_writer *t, int id, const pq_field *leaf,
                        const pq_plain_chunk *chunk);

void pq_put_page_header(const pq_page_header *header, pq_buffer *out);
