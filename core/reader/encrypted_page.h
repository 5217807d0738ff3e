/* The headers and pages of an encrypted chunk, whose key is not locked. */
#pragma once

#include "reader/chunk_private.h"

/* As pq_page_header_decode(), for the header at `at`, whose page would be the data page of that
 * number. Its sizes are those in the file. `statistics` points into `*plain`, a reference. */
PQ_CHECKED pq_status pq_encrypted_header_decode(const pq_chunk *chunk, const pq_walk *at,
                                                pq_bytes in, pq_blob **plain, pq_page_header *out,
                                                pq_statistics *statistics, pq_error *err);

/* The header as it would be if the page were stored in the clear, with no CRC. */
pq_page_header pq_decrypted_header(const pq_chunk *chunk, const pq_page_header *header);

/* How the stored body of a page is laid out: any clear bytes, a length, a nonce, the ciphertext and
 * any tag. */
typedef struct {
    pq_module module;
    uint32_t clear_bytes, ciphertext_bytes;
    bool has_tag;
    bool needs_crc; /* it has one, which covers what no tag does */
    uint8_t nonce[PQ_NONCE_BYTES];
    uint64_t position; /* of the ciphertext's first byte in the key stream */
} pq_page_frame;

/* `start` is the start of the body, and has at least as many bytes as the first function says. */
uint64_t pq_page_frame_needs(const pq_page_header *header);
PQ_CHECKED pq_status pq_page_frame_find(const pq_chunk *chunk, const pq_page_header *header,
                                        pq_bytes start, pq_page_frame *out, pq_error *err);

pq_status pq_encrypted_page_fail(const pq_chunk *chunk, const pq_page_frame *frame, pq_error *err);

/* As pq_page_open(). The body is decrypted where it lies if nobody else holds `owner`. */
PQ_CHECKED pq_status pq_encrypted_page_open(const pq_chunk *chunk, const pq_page_header *header,
                                            pq_blob *owner, pq_bytes body, pq_page **out,
                                            pq_error *err);
