#include "view/bitmap.h"

#include <assert.h>

#include "store/scratch.h"

enum { BLOCK_WORDS = 512, BLOCK_ROWS = 64 * BLOCK_WORDS }; /* a block of the scratch file */
enum { KEPT_IN_MEMORY = 64 };                              /* this fraction of -o memory */

struct pq_bitmap {
    PQ_ARRAY(pq_bitmap_block) blocks;
    uint64_t count;
    _Atomic uint64_t word_bytes; /* of all the blocks, wherever they are */
    uint64_t most_word_bytes;    /* in memory */
    pq_scratch *scratch;
};

static void destroy(void *object)
{
    pq_bitmap *bitmap = object;
    PQ_EACH (block, &bitmap->blocks)
        free(block->words);
    pq_array_free(&bitmap->blocks);
    pq_release(bitmap->scratch);
}

pq_bitmap *pq_bitmap_new(const pq_table *table)
{
    pq_bitmap *bitmap = pq_shared_new(sizeof *bitmap, destroy);
    bitmap->most_word_bytes = pq_table_runtime(table)->settings.memory_bytes / KEPT_IN_MEMORY;
    bitmap->scratch = pq_scratch_new(pq_table_runtime(table), pq_table_disk_cache(table));
    return bitmap;
}

uint64_t pq_bitmap_count(const pq_bitmap *bitmap)
{
    return bitmap->count;
}

size_t pq_bitmap_memory_bytes(const pq_bitmap *bitmap)
{
    return bitmap->blocks.capacity * sizeof(pq_bitmap_block) +
           PQ_MIN(bitmap->word_bytes, bitmap->most_word_bytes);
}

static bool is_run(const pq_bitmap_block *block)
{
    return block->count == block->length;
}

static size_t word_bytes(const pq_bitmap_block *block)
{
    return (block->length + 63) / 64 * sizeof *block->words;
}

/* `room` is for BLOCK_WORDS. */
static pq_status load_words(const pq_bitmap *bitmap, const pq_bitmap_block *block, uint64_t *room,
                            const uint64_t **out, pq_error *err)
{
    *out = block->words ? block->words : room;
    if (block->words)
        return PQ_OK;
    return pq_scratch_get(bitmap->scratch, block->scratch_offset, word_bytes(block), room, err);
}

static uint64_t count_bits(uint64_t word)
{
    return (uint64_t)__builtin_popcountll(word);
}

pq_status pq_bitmap_rank(const pq_bitmap *bitmap, pq_position position, uint64_t *out,
                         pq_error *err)
{
    size_t low = 0;
    for (size_t high = bitmap->blocks.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (pq_position_before(bitmap->blocks.items[middle].first, position))
            low = middle + 1;
        else
            high = middle;
    }
    *out = 0;
    if (!low)
        return PQ_OK;

    const pq_bitmap_block *block = &bitmap->blocks.items[low - 1];
    uint64_t rows =
        block->first.part == position.part ? position.row - block->first.row : UINT64_MAX;
    if (rows >= block->length || is_run(block)) {
        *out = block->rank + PQ_MIN(rows, block->count);
        return PQ_OK;
    }
    uint64_t room[BLOCK_WORDS];
    const uint64_t *words;
    PQ_TRY(load_words(bitmap, block, room, &words, err));
    *out = block->rank + count_bits(words[rows / 64] & ~(UINT64_MAX << rows % 64));
    for (size_t i = 0; i < rows / 64; i++)
        *out += count_bits(words[i]);
    return PQ_OK;
}

static const pq_bitmap_block *block_of_rank(const pq_bitmap *bitmap, uint64_t rank)
{
    assert(rank < bitmap->count);
    size_t low = 0;
    for (size_t high = bitmap->blocks.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (bitmap->blocks.items[middle].rank <= rank)
            low = middle;
        else
            high = middle;
    }
    return &bitmap->blocks.items[low];
}

static pq_status select_in_block(const pq_bitmap *bitmap, const pq_bitmap_block *block,
                                 uint64_t *ranks, size_t count, pq_error *err)
{
    if (is_run(block)) {
        for (size_t i = 0; i < count; i++)
            ranks[i] += block->first.row - block->rank;
        return PQ_OK;
    }
    uint64_t room[BLOCK_WORDS];
    const uint64_t *words;
    PQ_TRY(load_words(bitmap, block, room, &words, err));

    /* The lowest bit that is left in `word` is the row of `rank`. */
    uint64_t word = words[0], rank = block->rank, word_end = rank + count_bits(word);
    for (size_t i = 0, at = 0; i < count; i++) {
        for (; word_end <= ranks[i]; word_end += count_bits(word)) {
            rank = word_end;
            word = words[++at];
        }
        for (; rank < ranks[i]; rank++)
            word &= word - 1;
        ranks[i] = block->first.row + 64 * at + (uint64_t)__builtin_ctzll(word);
    }
    return PQ_OK;
}

pq_status pq_bitmap_select(const pq_bitmap *bitmap, uint64_t *ranks, size_t count, size_t *part,
                           pq_error *err)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        const pq_bitmap_block *block = block_of_rank(bitmap, ranks[first]);
        while (end < count && ranks[end] < block->rank + block->count)
            end++;
        PQ_TRY(select_in_block(bitmap, block, ranks + first, end - first, err));
        *part = block->first.part;
    }
    return PQ_OK;
}

/* Leaves the block's words in memory, or frees them. */
static pq_status store_words(pq_bitmap *bitmap, pq_bitmap_block *block, pq_error *err)
{
    PQ_AUTO_FREE uint64_t *words = PQ_STEAL(block->words);
    size_t bytes = word_bytes(block);
    if (is_run(block))
        return PQ_OK;
    if (atomic_fetch_add(&bitmap->word_bytes, bytes) + bytes > bitmap->most_word_bytes)
        return pq_scratch_put(bitmap->scratch, (pq_bytes){(const uint8_t *)words, bytes},
                              &block->scratch_offset, err);
    block->words = memcpy(pq_alloc(bytes, 1), words, bytes);
    return PQ_OK;
}

pq_status pq_bitmap_flush(pq_bitmap_writer *writer, pq_error *err)
{
    pq_bitmap_block block = writer->open;
    writer->open = (pq_bitmap_block){0};
    if (!block.count)
        return PQ_OK;
    PQ_TRY(store_words(writer->bitmap, &block, err));
    pq_array_push(&writer->blocks, block);
    return PQ_OK;
}

pq_status pq_bitmap_write(pq_bitmap_writer *writer, pq_position base, const uint32_t *offsets,
                          uint64_t count, pq_error *err)
{
    pq_bitmap_block *open = &writer->open;
    if (!offsets) {
        PQ_TRY(pq_bitmap_flush(writer, err));
        *open = (pq_bitmap_block){.first = base, .length = count, .count = count};
        return PQ_OK;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t row = base.row + offsets[i];
        if (!open->words || open->first.part != base.part || row - open->first.row >= BLOCK_ROWS) {
            PQ_TRY(pq_bitmap_flush(writer, err));
            open->first = (pq_position){base.part, row};
            open->words = pq_alloc(BLOCK_WORDS, sizeof *open->words);
        }
        uint64_t bit = row - open->first.row;
        open->words[bit / 64] |= (uint64_t)1 << bit % 64;
        open->length = bit + 1;
        open->count++;
    }
    return PQ_OK;
}

void pq_bitmap_append(pq_bitmap_writer *writer)
{
    pq_bitmap *bitmap = writer->bitmap;
    PQ_EACH (block, &writer->blocks) {
        block->rank = bitmap->count;
        bitmap->count += block->count;
        pq_array_push(&bitmap->blocks, *block);
    }
    writer->blocks.count = 0;
}

void pq_bitmap_writer_free(pq_bitmap_writer *writer)
{
    PQ_EACH (block, &writer->blocks)
        free(block->words);
    pq_array_free(&writer->blocks);
    free(writer->open.words);
}
