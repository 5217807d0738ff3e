/* The body of one page, read from its file and decompressed front to back, in little memory. For
 * one thread at a time. */
#pragma once

#include "reader/block_tags.h"
#include "reader/chunk.h"

typedef struct {
    pq_codec codec;
    uint64_t offset, stored_bytes; /* in the file */
    uint64_t size;                 /* once it is decompressed */

    /* If it is encrypted, with the key of its chunk. */
    bool is_encrypted;
    uint8_t nonce[PQ_NONCE_BYTES];
    uint64_t position;   /* of its first byte in the key stream */
    pq_block_tags *tags; /* NULL under CTR. They belong to the large page, or to its opening. */
} pq_page_body;

/* Decrypts some of its stored bytes, which start at `offset` in the file. */
void pq_page_body_decrypt(const pq_page_body *body, const pq_chunk *chunk, uint64_t offset,
                          pq_bytes in, uint8_t *out);

/* As pq_chunk_fetch(), within a body. What it takes and gives is decrypted, and it may give more
 * than `size`. */
PQ_CHECKED pq_status pq_page_body_fetch(const pq_page_body *body, pq_chunk *chunk, uint64_t offset,
                                        uint64_t size, const pq_cancel *cancel, pq_blob **owner,
                                        pq_bytes *out, pq_error *err);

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
