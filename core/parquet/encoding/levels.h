/* A page's repetition or definition levels. The state is a plain value: copy it to read again. */
#pragma once

#include "parquet/encoding/rle.h"
#include "parquet/footer.h"

typedef struct {
    uint8_t greatest;
    bool legacy;       /* BIT_PACKED: `rle.in`, `width` and `bit` then describe a single run */
    bool from_low_bit; /* of a legacy run */
    pq_rle rle;
} pq_levels;

/* Takes `count` levels from the front of a v1 page. There are no bytes if `greatest` is 0. */
PQ_CHECKED pq_status pq_levels_start_v1(pq_levels *levels, pq_bytes *page, pq_encoding encoding,
                                        uint8_t greatest, uint32_t count, pq_error *err);
pq_levels pq_levels_start_v2(pq_bytes in, uint8_t greatest);

/* `out` has PQ_SLACK after it. The caller reads no more than the page has. */
PQ_CHECKED pq_status pq_levels_read(pq_levels *levels, size_t count, uint8_t *out, pq_error *err);

/* Skips `count` levels only if it is quick to see that they are all the greatest. */
bool pq_levels_skip_greatest(pq_levels *levels, uint64_t count);

/* Skips `count` levels, and says how many of them equal `level`. */
PQ_CHECKED pq_status pq_levels_skip(pq_levels *levels, uint64_t count, uint8_t level,
                                    uint64_t *equal, pq_error *err);

size_t pq_levels_count(const uint8_t *levels, size_t count, uint8_t level);
