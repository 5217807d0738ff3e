/* A filter is first built large enough for all the values to differ. That shows how many do, and
 * it is then halved until it fits them: a hash picks its block by its high bits, so halving merges
 * each pair of neighbours. Sizes are powers of two, since Arrow refuses any other. */
#include "writer/bloom_writer.h"

#include "parquet/bloom.h"
#include "parquet/thrift_writer.h"

enum {
    VALUES_PER_BLOCK = 24, /* 10.7 bits each; the spec gives 10.5 for 1% */
    MAX_BLOCKS = 1 << 22,  /* 128 MiB, the most that readers accept */
};

typedef struct {
    uint8_t *blocks;
    uint32_t block_count;
    uint64_t distinct; /* short by the false positives, which are under 0.3% */
} filter;

pq_status pq_bloom_note(pq_spool *hashes, const pq_type *type, pq_bytes values, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer batch = {0};
    for (const uint8_t *at = values.data; values.size && at < values.data + values.size;) {
        uint64_t hash = pq_bloom_hash(pq_plain_next(&at, type));
        pq_buffer_add(&batch, &hash, sizeof hash);
    }
    return pq_spool_add(hashes, pq_buffer_bytes(&batch), err);
}

static uint32_t blocks_for(uint64_t values)
{
    uint32_t blocks = 1;
    while ((uint64_t)blocks * VALUES_PER_BLOCK < values && blocks < MAX_BLOCKS)
        blocks *= 2;
    return blocks;
}

static pq_status insert_hashes(void *context, pq_bytes hashes, pq_error *err)
{
    (void)err;
    filter *into = context;
    for (size_t at = 0; at < hashes.size; at += sizeof(uint64_t)) {
        uint64_t hash = pq_load64(hashes.data + at);
        size_t number = pq_bloom_block_of(hash, into->block_count);
        uint8_t *block = into->blocks + number * PQ_BLOOM_BLOCK_BYTES;
        into->distinct += !pq_bloom_block_may_hold(block, hash);
        pq_bloom_block_insert(block, hash);
    }
    return PQ_OK;
}

static void halve(filter *bloom)
{
    bloom->block_count /= 2;
    for (size_t i = 0; i < bloom->block_count; i++) {
        const uint8_t *pair = bloom->blocks + 2 * i * PQ_BLOOM_BLOCK_BYTES;
        for (size_t j = 0; j < PQ_BLOOM_BLOCK_BYTES; j++)
            bloom->blocks[i * PQ_BLOOM_BLOCK_BYTES + j] = pair[j] | pair[PQ_BLOOM_BLOCK_BYTES + j];
    }
}

pq_status pq_bloom_write(pq_spool *hashes, pq_spool *out, pq_error *err)
{
    uint32_t block_count = blocks_for(hashes->size / sizeof(uint64_t));
    PQ_AUTO_FREE uint8_t *blocks = pq_alloc(block_count, PQ_BLOOM_BLOCK_BYTES);
    filter bloom = {.blocks = blocks, .block_count = block_count};
    PQ_TRY(pq_spool_drain(hashes, insert_hashes, &bloom, err));
    while (bloom.block_count > blocks_for(bloom.distinct))
        halve(&bloom);

    size_t size = (size_t)bloom.block_count * PQ_BLOOM_BLOCK_BYTES;
    PQ_AUTO_BUFFER pq_buffer header = {0};
    pq_thrift_writer t = {.out = &header};
    pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
    pq_thrift_put_i32(&t, 1, (int32_t)size);
    pq_thrift_put_choice(&t, 2, 1); /* split blocks */
    pq_thrift_put_choice(&t, 3, 1); /* xxHash */
    pq_thrift_put_choice(&t, 4, 1); /* uncompressed */
    pq_thrift_put_end(&t);
    PQ_TRY(pq_spool_add(out, pq_buffer_bytes(&header), err));
    return pq_spool_add(out, (pq_bytes){blocks, size}, err);
}
