/* The stored bytes that some of a chunk's rows will need, and asking a remote source for them. */
#include "base/atomic.h"
#include "reader/chunk_private.h"

#define USUAL_PAGE_BYTES PQ_MIB /* most writers' limit */
#define USUAL_HEADER_BYTES 256
#define LEAST_SPLIT_AHEAD_BYTES (2 * PQ_MIB) /* its levels and a few pieces */
#define LEAST_AHEAD_BYTES (128 * PQ_KIB)

static pq_chunk_need indexed_need(const pq_chunk *chunk, uint64_t first, uint64_t end)
{
    const pq_offset_index *index = chunk->index;
    const pq_page_location *from = &index->pages[pq_offset_index_find(index, first)];
    size_t after = pq_offset_index_find(index, end - 1) + 1;
    uint64_t to = after < index->count ? index->pages[after].offset : chunk->end;

    /* Writers start with the dictionary, and never go back to it after they have given it up. */
    int64_t using = chunk->info.dictionary_page_count;
    bool may_use = using < 0 || from - index->pages < using;
    return (pq_chunk_need){
        .dictionary = {.offset = chunk->start,
                       .size = may_use ? index->pages[0].offset - chunk->start : 0},
        .pages = {.offset = from->offset, .size = to - from->offset},
    };
}

pq_chunk_need pq_chunk_needs(const pq_chunk *chunk, uint64_t first, uint64_t end)
{
    uint64_t size = chunk->end - chunk->start;
    if (pq_chunk_index(chunk))
        return indexed_need(chunk, first, end);
    if (size <= PQ_SMALL_CHUNK_BYTES)
        return (pq_chunk_need){.pages = {.offset = chunk->start, .size = size}};

    uint64_t dictionary = PQ_MIN(pq_stated_dictionary_bytes(&chunk->info), size);
    uint64_t data = size - dictionary;
    uint64_t page = chunk->info.data_page_count > 0 ? data / (uint64_t)chunk->info.data_page_count
                                                    : USUAL_PAGE_BYTES;
    uint64_t share = (uint64_t)((double)data * ((double)end / (double)chunk->rows));
    return (pq_chunk_need){.pages = {.offset = chunk->start,
                                     .size = PQ_MIN(dictionary + share + page + PQ_KIB, size)}};
}

/* Cuts off the part of a range that has been asked for, and notes that the rest now has. */
static pq_range claim(pq_chunk *chunk, uint64_t offset, uint64_t end)
{
    uint64_t asked = pq_atomic_raise(&chunk->asked_end, end);
    offset = PQ_MAX(offset, asked);
    return (pq_range){.offset = offset, .size = end > offset ? end - offset : 0};
}

static uint64_t most_at_once(const pq_chunk *chunk)
{
    return chunk->file->runtime->fetch_limit_bytes / 6;
}

/* Asks for what those rows need besides their own pages. */
static pq_chunk_need ask_for_front(pq_chunk *chunk, uint64_t first, uint64_t end, pq_ranges *ranges)
{
    pq_chunk_need need = pq_chunk_needs(chunk, first, end);
    if (need.dictionary.size && !atomic_exchange(&chunk->asked_dictionary, true))
        pq_array_push(ranges, need.dictionary);
    const pq_offset_index *index = pq_chunk_index(chunk);
    if (index && pq_chunk_needs_first_header(chunk, pq_offset_index_find(index, first)) &&
        !atomic_exchange(&chunk->asked_first_header, true)) {
        pq_range header = {index->pages[0].offset, USUAL_HEADER_BYTES, NULL};
        header.size = PQ_MIN(header.size, index->pages[1].offset - header.offset);
        pq_array_push(ranges, header);
    }
    return need;
}

void pq_chunk_ask_ahead(pq_chunk *chunk, uint64_t first, uint64_t end, pq_ranges *ranges)
{
    pq_chunk_need need = ask_for_front(chunk, first, end, ranges);

    /* A long way to the first row is left for the walk to ask for as it goes. */
    uint64_t to = need.pages.offset + need.pages.size;
    if (!pq_chunk_index(chunk))
        to = PQ_MIN(to, PQ_MAX(chunk->start, chunk->asked_end) + most_at_once(chunk));
    /* A large page is read as its rows are, so they need only their share of it. */
    if (chunk->is_split) {
        double share = (double)(chunk->end - chunk->start) * (double)end / (double)chunk->rows;
        uint64_t likely_end = PQ_MAX(chunk->start + (uint64_t)share, need.pages.offset);
        to = PQ_MIN(to, likely_end + LEAST_SPLIT_AHEAD_BYTES);
    }
    pq_range fresh = claim(chunk, need.pages.offset, to);
    if (fresh.size)
        pq_array_push(ranges, fresh);
}

void pq_chunk_ask_for(pq_chunk *chunk, uint64_t first, uint64_t end, pq_ranges *ranges)
{
    if (!pq_chunk_index(chunk)) {
        pq_chunk_ask_ahead(chunk, first, end, ranges);
        return;
    }
    pq_chunk_need need = ask_for_front(chunk, first, end, ranges);
    pq_array_push(ranges, need.pages);
}

void pq_chunk_stay_ahead(pq_chunk *chunk, uint64_t offset, uint64_t size)
{
    if (!chunk->file->io.round_trips || (pq_chunk_index(chunk) && !chunk->is_split))
        return;
    uint64_t more = PQ_MIN(2 * (offset - chunk->start) + LEAST_AHEAD_BYTES, most_at_once(chunk));

    /* A stream reads on without a break, so it asks again before it has run out. */
    if (offset + size + (chunk->is_split ? more / 2 : 0) <= chunk->asked_end)
        return;
    pq_range fresh = claim(chunk, offset, PQ_MIN(offset + size + more, chunk->end));
    if (fresh.size)
        pq_object_prefetch(chunk->file->object, &fresh, 1);
}

bool pq_chunk_reach(pq_chunk *chunk, uint64_t offset)
{
    return pq_atomic_raise(&chunk->reached, offset) < offset;
}
