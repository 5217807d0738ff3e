/* A large page's tag is checked in one pass, and its rows come from a second. A source could give
 * other bytes then, so the first pass leaves a tag for each block, which the second must match.
 * Shared; frozen once all of the bytes have been added. */
#pragma once

#include "base/aes.h"
#include "store/store.h"

#define PQ_TAGGED_BLOCK_BYTES (64 * PQ_KIB)

typedef struct pq_block_tags pq_block_tags;

PQ_FRESH pq_block_tags *pq_block_tags_new(pq_range stored);

/* Adds the next blocks. Only the last of the page may be short. */
void pq_block_tags_add(pq_block_tags *tags, pq_bytes blocks);

/* The whole blocks that hold a range of the page. */
pq_range pq_block_tags_cover(const pq_block_tags *tags, pq_range range);

/* Whether such blocks, from `offset` in the file, are the bytes that were added. */
bool pq_block_tags_match(const pq_block_tags *tags, uint64_t offset, pq_bytes blocks);
