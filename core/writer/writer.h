/* A view, written as one Parquet file. Its bytes depend only on the rows and the options. */
#pragma once

#include "view/view.h"
#include "writer/sink.h"

typedef struct {
    pq_codec codec;
    uint64_t row_group_bytes, page_bytes;
    const char *bloom_columns; /* tree paths with colons between, or NULL */
    bool bloom_required;       /* a name that is not in the view is an error, and not ignored */
    pq_disk_cache *scratch;    /* where to spill; may be NULL */

    void (*progress)(void *context, uint64_t rows, uint64_t bytes); /* so far; may be NULL */
    void *context;
} pq_writer_options;

#define PQ_WRITER_DEFAULTS                                                                         \
    ((pq_writer_options){                                                                          \
        .codec = PQ_ZSTD, .row_group_bytes = 64 * PQ_MIB, .page_bytes = 256 * PQ_KIB})

/* Writes the file front to back, and may start it again. It waits for its memory. */
PQ_CHECKED pq_status pq_write_view(const pq_view *view, const pq_writer_options *options,
                                   pq_destination *to, const pq_cancel *cancel, pq_error *err);
