/* Lays out the file: each row group's chunks and then its bloom filters; then all the column
 * indexes, all the offset indexes, and the footer. */
#pragma once

#include "parquet/footer.h"
#include "writer/chunk_writer.h"
#include "writer/sink.h"

typedef struct {
    uint64_t rows, uncompressed_bytes;
    pq_extent pages;
} pq_written_group;

/* Each is the size of the chunk's share of a buffer or spool, which holds all chunks in order. */
typedef struct {
    size_t description, column_index, offset_index;
} pq_written_chunk;

/* Its nulls come last. */
typedef struct {
    uint32_t leaf;
    bool descending;
} pq_sorting_column;

typedef struct {
    const pq_schema *schema;
    pq_codec codec;
    pq_sink sink;
    PQ_ARRAY(pq_sorting_column) sorting; /* for the caller to fill */
    uint64_t rows;

    /* What the end of the file will need. */
    PQ_ARRAY(pq_written_group) groups;
    PQ_ARRAY(pq_written_chunk) chunks;
    pq_buffer descriptions;
    pq_spool column_indexes, offset_indexes;
} pq_file_writer;

/* It writes nothing until there is more than the magic to write. */
pq_file_writer pq_file_writer_make(const pq_schema *schema, pq_codec codec, pq_destination *to,
                                   pq_spill *spill, const pq_cancel *cancel);
void pq_file_writer_free(pq_file_writer *file); /* accepts a zeroed one */

/* Writes a finished chunk for each leaf, and resets them. */
PQ_CHECKED pq_status pq_file_writer_add_group(pq_file_writer *file, pq_chunk_writer *chunks,
                                              uint64_t rows, pq_error *err);
PQ_CHECKED pq_status pq_file_writer_finish(pq_file_writer *file, pq_pairs pairs, pq_error *err);
