/* Finding the footer at the end of an object, or saying what the object is instead. */
#pragma once

#include "parquet/footer.h"
#include "store/store.h"

/* Reads the end of an object of `size` bytes, and gives the length that it states for the footer.
 */
PQ_CHECKED pq_status pq_tail_read(pq_object *object, uint64_t size, const pq_io_profile *io,
                                  const pq_cancel *cancel, pq_blob **tail, uint64_t *footer_bytes,
                                  pq_error *err);

bool pq_tail_is_encrypted(const pq_blob *tail); /* it ends in PARE */

/* Gives the footer as it is stored, and reads as much of it as `tail` lacks. */
PQ_CHECKED pq_status pq_tail_read_footer(pq_object *object, uint64_t size, const pq_blob *tail,
                                         const pq_cancel *cancel, pq_blob **out, pq_error *err);

#define PQ_GZIP_MAGIC "\x1F\x8B"

/* Whether a file's first four bytes are those that gzip, zstd, xz, lz4 or bzip2 writes. */
bool pq_head_is_compressed(pq_bytes head);

enum { PQ_MAGIC_BYTES = 4, PQ_TRAILER_BYTES = 8 /* the footer's length, and the magic */ };

/* How much pq_tail_read() reads: only the trailer, unless a second read would cost a round trip. */
static inline uint64_t pq_tail_bytes(uint64_t size, const pq_io_profile *io)
{
    return PQ_MIN(size, PQ_MAX(io->tail_bytes, PQ_TRAILER_BYTES));
}
