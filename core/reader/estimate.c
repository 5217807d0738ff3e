/* The memory that reading a chunk will take, from its entry in the footer. */
#include "reader/large_page.h"

#define USUAL_DICTIONARY_BYTES PQ_MIB /* most writers' limit */
#define MOST_INDEX_ENTRY_BYTES 32
#define NO_PAGE_IS_LARGER ((uint64_t)INT32_MAX)

/* A stream, and the pieces that one batch can span. A page that is not split is smaller. */
#define SPLIT_PAGE_BYTES (PQ_LARGE_PAGE_BYTES + 2 * PQ_LARGE_PAGE_BYTES / PQ_PIECES_IN_A_LARGE_PAGE)

static bool uses(const pq_chunk_info *info, pq_encoding encoding)
{
    return info->encodings >> encoding & 1;
}

/* The footer lists the encodings of levels and of dictionary indices too, whose pages are small. */
static bool pages_can_split(const pq_chunk_info *info)
{
    bool any = false;
    for (pq_encoding encoding = 0; encoding <= PQ_ALP; encoding++) {
        if (!uses(info, encoding) || encoding == PQ_RLE || encoding == PQ_BIT_PACKED ||
            encoding == PQ_PLAIN_DICTIONARY || encoding == PQ_RLE_DICTIONARY)
            continue;
        if (!pq_page_can_split(info->codec, encoding))
            return false;
        any = true;
    }
    return any && !info->all_dictionary;
}

pq_chunk_memory pq_chunk_estimate(const pq_chunk_info *info)
{
    uint64_t stored = (uint64_t)PQ_MAX(info->pages.size, 1);
    uint64_t total = PQ_MAX((uint64_t)PQ_MAX(info->uncompressed_bytes, 0), stored);
    double expansion = (double)total / (double)stored;

    uint64_t dictionary = 0;
    if (uses(info, PQ_PLAIN_DICTIONARY) || uses(info, PQ_RLE_DICTIONARY)) {
        double stated = (double)pq_stated_dictionary_bytes(info) * expansion;
        dictionary = stated ? (uint64_t)PQ_MIN(stated, NO_PAGE_IS_LARGER) : USUAL_DICTIONARY_BYTES;
        dictionary = PQ_MIN(dictionary, total);
    }

    /* Polars gives no count of the pages, but the size of its offset index sets a floor. With
     * neither, the chunk may be a single page, as DuckDB writes it. */
    int64_t pages = PQ_MAX(info->data_page_count, info->offset_index.size / MOST_INDEX_ENTRY_BYTES);
    uint64_t page = PQ_MIN((total - dictionary) / (uint64_t)PQ_MAX(pages, 1), NO_PAGE_IS_LARGER);
    uint64_t value = total / (uint64_t)PQ_MAX(info->values, 1);
    bool is_split = page > PQ_LARGE_PAGE_BYTES && pages_can_split(info);
    uint64_t held = is_split ? PQ_MIN(page, SPLIT_PAGE_BYTES + 2 * value) : page;

    /* A dictionary compresses better than its indices, and its strings need an array of them. */
    return (pq_chunk_memory){
        .shared_bytes = dictionary + dictionary / 2 + PQ_MIN(stored, PQ_SMALL_CHUNK_BYTES) + PQ_KIB,
        .column_bytes = held,
        .loading_bytes = (uint64_t)((double)PQ_MAX(held, dictionary) / expansion),
        .seek_bytes = dictionary + page,
        .is_split = is_split,
    };
}
