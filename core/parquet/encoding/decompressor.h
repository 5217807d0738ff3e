/* Decompressing a page piece by piece, in little memory. For one thread at a time. */
#pragma once

#include "parquet/footer.h"

typedef struct pq_decompressor pq_decompressor;

/* False for the codecs that can only be decompressed whole, and for none at all. */
bool pq_decompressor_exists(pq_codec codec);

/* Whether data that starts with these bytes, five or more, ends with a checksum of what it makes.
 */
bool pq_decompressor_has_checksum(pq_codec codec, pq_bytes start);

/* For data that should make `size` bytes. Snappy's and LZ4's keep only the last 64 KiB to copy
 * from, unless `keeps_all`. */
PQ_FRESH pq_decompressor *pq_decompressor_new(pq_codec codec, size_t size, bool keeps_all);
void pq_decompressor_free(pq_decompressor *self); /* accepts NULL */
size_t pq_decompressor_memory_bytes(const pq_decompressor *self);

typedef enum {
    PQ_FLOW_MIDWAY,
    PQ_FLOW_COMPLETE, /* the data could end here */
    PQ_FLOW_DAMAGED,
    PQ_FLOW_TOO_FAR, /* a copy is from further back than was kept: start again with `keeps_all` */
} pq_flow;

/* Takes from the front of `in`, and writes up to `room` bytes. If it neither takes nor makes any,
 * it needs more input. `in` has PQ_SLACK after it. */
pq_flow pq_decompressor_run(pq_decompressor *self, pq_bytes *in, uint8_t *out, size_t room,
                            size_t *made);
