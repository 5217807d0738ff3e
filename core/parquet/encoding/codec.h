/* Decompressing a page. */
#pragma once

#include "parquet/footer.h"

/* Refuses, by name, a codec that we do not read. */
PQ_CHECKED pq_status pq_codec_check(pq_codec codec, pq_error *err);

/* Fills `out` exactly, or fails. Both sizes fit an int32_t, and both have PQ_SLACK after them. */
PQ_CHECKED pq_status pq_decompress(pq_codec codec, pq_bytes in, uint8_t *out, size_t size,
                                   pq_error *err);

PQ_CHECKED static inline pq_status pq_codec_fail(pq_codec codec, size_t stored_bytes, size_t size,
                                                 pq_error *err)
{
    return pq_fail(err, PQ_CORRUPT, "%s data of %zu bytes does not decompress to the stated %zu",
                   pq_codec_name(codec), stored_bytes, size);
}
