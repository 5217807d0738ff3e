/* The file being written, front to back, in large writes. */
#pragma once

#include "parquet/footer.h"
#include "store/scratch.h"
#include "writer/spool.h"

#define PQ_SINK_BYTES PQ_MIB /* in each write but the last */

/* An empty file; or a scratch file, to which nobody else adds meanwhile. */
typedef struct {
    int fd;
    pq_scratch *scratch;  /* in place of `fd`, unless it is NULL */
    uint64_t start, size; /* of what has been written there */
} pq_destination;

/* Undoes all that has been written. */
PQ_CHECKED pq_status pq_destination_clear(pq_destination *to, pq_error *err);

/* Set `to` and `cancel`, and zero the rest. Free `pending`. */
typedef struct {
    pq_destination *to;
    const pq_cancel *cancel;
    uint64_t offset; /* of the next byte to be added */
    pq_buffer pending;
} pq_sink;

PQ_CHECKED pq_status pq_sink_add(pq_sink *sink, pq_bytes bytes, pq_error *err);

/* Empties the spool into the file, and says where its bytes went. */
PQ_CHECKED pq_status pq_sink_add_spool(pq_sink *sink, pq_spool *spool, pq_extent *out,
                                       pq_error *err);
PQ_CHECKED pq_status pq_sink_flush(pq_sink *sink, pq_error *err);
