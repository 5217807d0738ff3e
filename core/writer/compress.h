/* Compressing pages. The same input always gives the same output. For one thread at a time. */
#pragma once

#include "parquet/footer.h"

/* Set the codec and zero the rest. */
typedef struct {
    pq_codec codec;
    struct ZSTD_CCtx_s *zstd;
    struct libdeflate_compressor *deflate;
    pq_buffer output;
} pq_compressor;

/* `out` is good until the next call, and while `in` is. Both fit a page header's sizes. */
PQ_CHECKED pq_status pq_compress(pq_compressor *compressor, pq_bytes in, pq_bytes *out,
                                 pq_error *err);
void pq_compressor_free(pq_compressor *compressor);
