#include "parquet/bloom.h"

#include <xxhash.h>

#include "parquet/thrift.h"

enum { WORDS = PQ_BLOOM_BLOCK_BYTES / sizeof(uint32_t) };

pq_status pq_bloom_header_decode(pq_bytes in, pq_bloom_header *out, pq_error *err)
{
    int32_t size = -1;
    int algorithm = 0, hash = 0, compression = 0;
    pq_thrift t = pq_thrift_start(in);
    for (pq_thrift_field f = {0}; pq_thrift_next(&t, &f);)
        switch (f.key) {
        case PQ_KEY(1, I32): size = pq_thrift_i32(&t); break;
        case PQ_KEY(2, STRUCT): algorithm = pq_thrift_union(&t, NULL); break;
        case PQ_KEY(3, STRUCT): hash = pq_thrift_union(&t, NULL); break;
        case PQ_KEY(4, STRUCT): compression = pq_thrift_union(&t, NULL); break;
        default: pq_thrift_skip(&t, &f);
        }
    PQ_TRY(pq_thrift_check(&t, "the bloom filter's header", err));
    if (size <= 0 || !algorithm || !hash || !compression)
        return pq_fail(err, PQ_CORRUPT, "the bloom filter's header is incomplete");
    if (algorithm != 1 || hash != 1 || compression != 1)
        return pq_fail(err, PQ_UNSUPPORTED,
                       "the bloom filter has an unknown algorithm, hash or compression");
    if (size % PQ_BLOOM_BLOCK_BYTES)
        return pq_fail(err, PQ_CORRUPT, "the bloom filter's %d bytes are not whole blocks", size);
    *out = (pq_bloom_header){(uint32_t)(t.at - t.start), (uint32_t)size / PQ_BLOOM_BLOCK_BYTES};
    return PQ_OK;
}

/* parquet-java pads what it encrypts, so a module may be longer than its header. */
pq_region pq_bloom_bits_region(const pq_chunk_info *info, const pq_bloom_header *header,
                               pq_bytes header_bytes)
{
    int64_t frame = info->key ? PQ_MODULE_FRAME_BYTES : 0;
    int64_t before = info->key ? frame + (int64_t)header_bytes.size : header->header_bytes;
    pq_extent bits = {info->bloom_filter.offset + before,
                      frame + (int64_t)header->block_count * PQ_BLOOM_BLOCK_BYTES};
    return pq_chunk_region(info, PQ_MODULE_BLOOM_BITS, bits);
}

uint64_t pq_bloom_hash(pq_bytes value)
{
    return XXH64(value.data, value.size, 0);
}

uint32_t pq_bloom_block_of(uint64_t hash, uint32_t block_count)
{
    return (uint32_t)((hash >> 32) * block_count >> 32);
}

/* The bit that a hash sets in each word of its block. The multipliers are BloomFilter.md's. */
static uint32_t bit_of(uint64_t hash, size_t word)
{
    static const uint32_t SALT[WORDS] = {0x47b6137bU, 0x44974d91U, 0x8824ad5bU, 0xa2b7289dU,
                                         0x705495c7U, 0x2df1424bU, 0x9efc4947U, 0x5c6bfb31U};
    return 1U << ((uint32_t)hash * SALT[word] >> 27);
}

bool pq_bloom_block_may_hold(const uint8_t *block, uint64_t hash)
{
    uint32_t missing = 0;
    for (size_t i = 0; i < WORDS; i++)
        missing |= bit_of(hash, i) & ~pq_load32(block + i * sizeof(uint32_t));
    return !missing;
}

void pq_bloom_block_insert(uint8_t *block, uint64_t hash)
{
    for (size_t i = 0; i < WORDS; i++) {
        uint32_t word = pq_load32(block + i * sizeof word) | bit_of(hash, i);
        memcpy(block + i * sizeof word, &word, sizeof word);
    }
}
