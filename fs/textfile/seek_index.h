/* What is known of a text: checkpoints from which it can be made again, and its size once something
 * has reached the end. Text is only ever made from a checkpoint on, so what is known is always a
 * prefix. Shared, and safe for any thread. */
#pragma once

#include "view/view.h"

/* The rows from `position` on make the text from `offset` on. Offsets leave out the header. */
typedef struct {
    uint64_t offset;
    pq_position position;
} pq_checkpoint;

/* Checkpoints are kept about this far apart, or further in a text of many gigabytes. */
#define PQ_CHECKPOINT_BYTES (256 * PQ_KIB)

typedef struct pq_seek_index pq_seek_index;

PQ_FRESH pq_seek_index *pq_seek_index_new(void);

/* Learns of a checkpoint, and keeps it if it is the furthest yet, or is of use for seeking. */
void pq_seek_index_add(pq_seek_index *index, pq_checkpoint checkpoint);

/* The last checkpoint at or before `offset`. */
pq_checkpoint pq_seek_index_find(pq_seek_index *index, uint64_t offset);

/* Notes the size. False if it was known already. */
bool pq_seek_index_finish(pq_seek_index *index, uint64_t size, uint64_t header_size);
bool pq_seek_index_size(pq_seek_index *index, uint64_t *size, uint64_t *header_size);

/* One thread at a time extends the index on purpose; the others wait for what it finds. This gives
 * true, to be followed by pq_seek_index_yield(), if the index does not reach past `offset` and
 * no other thread is extending it. */
PQ_CHECKED pq_status pq_seek_index_claim(pq_seek_index *index, uint64_t offset,
                                         const pq_cancel *cancel, bool *claimed, pq_error *err);
void pq_seek_index_yield(pq_seek_index *index);

/* A finished index, for the disk cache. Decoding gives NULL for bytes that are not one. */
void pq_seek_index_encode(pq_seek_index *index, pq_buffer *out);
pq_seek_index *pq_seek_index_decode(pq_bytes in);
