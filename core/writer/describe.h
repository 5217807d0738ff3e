/* The parts of a footer that describe the schema and a chunk. Each puts one field, `id`. */
#pragma once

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
