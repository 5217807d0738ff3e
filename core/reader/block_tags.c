#include "reader/block_tags.h"

struct pq_block_tags {
    pq_aes_key key; /* random, so that nobody can make other bytes that have the same tag */
    pq_range stored;
    size_t count;
    uint8_t tags[][PQ_TAG_BYTES];
};

static uint64_t count_blocks(uint64_t bytes)
{
    return (bytes + PQ_TAGGED_BLOCK_BYTES - 1) / PQ_TAGGED_BLOCK_BYTES;
}

pq_block_tags *pq_block_tags_new(pq_range stored)
{
    pq_block_tags *tags =
        pq_shared_new(sizeof *tags + count_blocks(stored.size) * PQ_TAG_BYTES, NULL);
    tags->key = pq_aes_key_random();
    tags->stored = stored;
    return tags;
}

static void take_block(const pq_block_tags *tags, pq_bytes *blocks, uint8_t *tag)
{
    pq_bytes block;
    pq_take(blocks, PQ_MIN(blocks->size, PQ_TAGGED_BLOCK_BYTES), &block);
    pq_gmac(&tags->key, block, tag);
}

void pq_block_tags_add(pq_block_tags *tags, pq_bytes blocks)
{
    while (blocks.size)
        take_block(tags, &blocks, tags->tags[tags->count++]);
}

pq_range pq_block_tags_cover(const pq_block_tags *tags, pq_range range)
{
    uint64_t from = range.offset - tags->stored.offset;
    uint64_t to =
        PQ_MIN(count_blocks(from + range.size) * PQ_TAGGED_BLOCK_BYTES, tags->stored.size);
    from -= from % PQ_TAGGED_BLOCK_BYTES;
    return (pq_range){tags->stored.offset + from, to - from, NULL};
}

bool pq_block_tags_match(const pq_block_tags *tags, uint64_t offset, pq_bytes blocks)
{
    for (size_t number = (offset - tags->stored.offset) / PQ_TAGGED_BLOCK_BYTES; blocks.size;
         number++) {
        uint8_t tag[PQ_TAG_BYTES];
        take_block(tags, &blocks, tag);
        if (memcmp(tag, tags->tags[number], sizeof tag) != 0)
            return false;
    }
    return true;
}
