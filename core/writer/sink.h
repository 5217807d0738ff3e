/* The file being written, front to back, in large writes. */
#pragma once

#include "parquet/footer.h"
#include "writer/spool.h"

#define PQ_SINK_BYTES PQ_MIB /* in each write but the last */

/* Set `fd` and `cancel`, and zero the rest. Free `pending`. */
typedef struct {
    int fd;
    const pq_cancel *cancel;
    uint64_t offset; /* of the next byte to be added */
    pq_buffer pending;
} pq_sink;

PQ_CHECKED pq_status pq_sink_add(pq_sink *sink, pq_bytes bytes, pq_error *err);

/* Empties the spool into the file, and says where its bytes went. */
PQ_CHECKED pq_status pq_sink_add_spool(pq_sink *sink, pq_spool *spool, pq_extent *out,
                                       pq_error *err);
PQ_CHECKED pq_status pq_sink_flush(pq_sink *sink, pq_error *err);
