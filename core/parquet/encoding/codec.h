/* Decompressing a page. */
#pragma once

#include "parquet/footer.h"

/* Refuses, by name, a codec that we do not read. */
PQ_CHECKED pq_status pq_codec_check(pq_codec codec, pq_error *err);

/* Fills `out` exactly, or fails. Both sizes fit an int32_t, and both have PQ_SLACK after them. */
PQ_CHECKED pq_status pq_decompress(pq_codec codec, pq_bytes in, uint8_t *out, size_t size,
                                   pq_error *err);
