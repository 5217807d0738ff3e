/* The body of one page, read from its file and decompressed front to back, in little memory. For
 * one thread at a time. */
#pragma once

#include "reader/chunk.h"

typedef struct {
    pq_codec codec;
    uint64_t offset, stored_bytes; /* in the file */
    uint64_t size;                 /* once it is decompressed */
} pq_page_body;

typedef struct pq_page_stream pq_page_stream;

/* `known` is the start of the stored bytes, or nothing. It lies in `owner`, which is retained. */
PQ_FRESH pq_page_stream *pq_page_stream_new(pq_page_body body, const pq_blob *owner,
                                            pq_bytes known);
void pq_page_stream_free(pq_page_stream *stream); /* accepts NULL */

uint64_t pq_page_stream_position(const pq_page_stream *stream);
uint64_t pq_page_stream_file_offset(const pq_page_stream *stream); /* of its next read */
size_t pq_page_stream_memory_bytes(const pq_page_stream *stream);

/* Gives the next `size` bytes, which the body has, or skips them if `out` is NULL. `chunk` is any
 * open of the page's chunk. A stream that has failed can only be freed. */
PQ_CHECKED pq_status pq_page_stream_read(pq_page_stream *stream, pq_chunk *chunk, uint8_t *out,
                                         uint64_t size, const pq_cancel *cancel, pq_error *err);

/* Skips the rest, and checks that the compressed data ends where the body does. */
PQ_CHECKED pq_status pq_page_stream_finish(pq_page_stream *stream, pq_chunk *chunk,
                                           const pq_cancel *cancel, pq_error *err);
