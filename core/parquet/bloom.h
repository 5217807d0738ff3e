/* Split-block bloom filters, a block at a time, since a lookup reads only one. */
#pragma once

#include "parquet/footer.h"

enum { PQ_BLOOM_BLOCK_BYTES = 32 };

typedef struct {
    uint32_t header_bytes;
    uint32_t block_count; /* at least 1 */
} pq_bloom_header;

/* PQ_SHORT if more bytes could complete it; PQ_UNSUPPORTED for another hash or algorithm. */
PQ_CHECKED pq_status pq_bloom_header_decode(pq_bytes in, pq_bloom_header *out, pq_error *err);

/* Where the bits of a chunk's filter lie. If it is encrypted, they and the header are a module
 * each, and `header_bytes` are the plain bytes of that. */
pq_region pq_bloom_bits_region(const pq_chunk_info *info, const pq_bloom_header *header,
                               pq_bytes header_bytes);

uint64_t pq_bloom_hash(pq_bytes value);
uint32_t pq_bloom_block_of(uint64_t hash, uint32_t block_count);
bool pq_bloom_block_may_hold(const uint8_t *block, uint64_t hash);
void pq_bloom_block_insert(uint8_t *block, uint64_t hash);
