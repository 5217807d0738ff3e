/* The inside of a large page: large_page.c opens one, large_page_check.c checks it,
 * piece_loader.c decides which stream makes a piece, and page_piece.c decodes it. */
#pragma once

#include "parquet/encoding/delta.h"
#include "reader/large_page.h"
#include "reader/page_stream.h"

/* Where a piece begins. */
typedef struct {
    uint64_t value, offset;
    pq_delta lengths; /* of that value and the rest, under DELTA_LENGTH_BYTE_ARRAY */
} pq_piece_start;

/* A stream, and the offset in the body that it has reached or, while it is busy, is heading for. */
typedef struct pq_stream_slot {
    pq_page_stream *stream;
    uint64_t offset;
    size_t memory_bytes;
    bool busy;
    struct pq_stream_slot *prev, *next;
} pq_stream_slot;

struct pq_large_page {
    pq_page_body body;
    pq_encoding encoding;
    uint32_t width; /* 0 for byte arrays */
    uint64_t value_count, piece_bytes;

    pthread_mutex_t lock;
    pq_cond returned;
    PQ_ARRAY(pq_piece_start) starts; /* as far as the pieces have been made */
    pq_stream_slot *slots;           /* the one used longest ago comes first */
};

/* A large page that is being opened. */
typedef struct {
    pq_chunk *chunk;
    const pq_cancel *cancel;
    pq_page_body body;
    pq_blob *owner;
    pq_bytes known; /* the start of the body, within `owner` */
    pq_page_stream *stream;
    pq_buffer front;
} pq_page_opening;

/* large_page_check.c: holds the page against its tag, CRC or checksum. It moves a v2 page's levels
 * to `front`, and leaves `body` and `known` at what follows them, decrypted. */
PQ_CHECKED pq_status pq_large_page_check(pq_page_opening *self, const pq_page_header *header,
                                         pq_error *err);

/* page_piece.c: decodes the piece at which the stream stands. */
PQ_CHECKED pq_status pq_page_piece_read(const pq_large_page *large, pq_piece_start start,
                                        pq_page_stream *stream, pq_chunk *chunk,
                                        const pq_cancel *cancel, pq_page_piece **out,
                                        pq_error *err);
pq_piece_start pq_page_piece_next(const pq_large_page *large, pq_piece_start start,
                                  const pq_page_piece *piece);
