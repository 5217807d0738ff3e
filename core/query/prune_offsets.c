/* Spot checks of an offset index, before rows are ruled out by its numbering.
 *
 * Writers have misnumbered first_row_index. That loses a row only at the edge of a run of pages
 * that are kept, where it shows as a page whose header counts other rows than the index does. If
 * all the numbers are shifted alike, it shows in the first page and the last. */
#include "query/prune_private.h"

enum { HEADER_BYTES = 256 };

pq_row_range pq_probe_page_rows(const pq_probe *probe, size_t page)
{
    const pq_page_location *at = &probe->offsets->pages[page];
    return (pq_row_range){at->first_row,
                          page + 1 < probe->offsets->count ? at[1].first_row : probe->rows};
}

pq_spot_check pq_spot_check_ask(const pq_probe *probe, const bool *kept, pq_gather *headers)
{
    pq_spot_check check = {.first_header = headers->regions.count};
    size_t count = probe->offsets->count;
    if (!memchr(kept, true, count) || !memchr(kept, false, count))
        return check;
    for (size_t page = 0; page < count; page++) {
        bool at_end = page == 0 || page + 1 == count;
        bool at_edge = !at_end && kept[page] && !(kept[page - 1] && kept[page + 1]);
        if (!at_end && !(at_edge && check.count + 1 < PQ_COUNT(check.pages)))
            continue;
        const pq_page_location *at = &probe->offsets->pages[page];
        pq_extent start = {(int64_t)at->offset, PQ_MIN(at->size, HEADER_BYTES)};
        pq_region header = pq_chunk_region(&probe->info, PQ_MODULE_DATA_HEADER, start);
        header.module.page = (uint32_t)page;
        pq_gather_add(headers, header);
        check.pages[check.count++] = page;
    }
    return check;
}

/* Of a list, a header of version 1 counts only entries, and each row has at least one. */
static bool may_have_rows(const pq_probe *probe, const pq_page_header *header, uint64_t rows)
{
    if (!probe->leaf->rep)
        return header->values == rows;
    return header->type == PQ_DATA_PAGE_V2 ? header->rows == rows : header->values >= rows;
}

bool pq_spot_check_passes(const pq_spot_check *check, const pq_probe *probe,
                          const pq_gather *headers)
{
    for (size_t i = 0; i < check->count; i++) {
        const pq_blob *bytes = headers->blobs[check->first_header + i];
        if (!bytes)
            return false;
        pq_page_header header;
        pq_error ignored;
        pq_status status = pq_page_header_decode(pq_blob_bytes(bytes), &header, NULL, &ignored);
        if (status == PQ_SHORT)
            continue; /* statistics make the header longer than what was read */
        pq_row_range rows = pq_probe_page_rows(probe, check->pages[i]);
        if (status != PQ_OK || !may_have_rows(probe, &header, rows.end - rows.first))
            return false;
    }
    return true;
}
