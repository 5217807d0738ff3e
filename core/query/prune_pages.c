/* Ruling out ranges of rows by the page index. It also stands in for chunk statistics that are not
 * believed, since a row group with no page left is ruled out. */
#include "query/prune_private.h"

#define FINDING(name, words, lack) static const pq_finding name = {PQ_BY_PAGE_INDEX, words, lack}

FINDING(no_page, "ruled out: no page that is left can hold a wanted value", NULL);
FINDING(some_pages, "narrowed to the pages that can hold a wanted value", NULL);
FINDING(every_page, "kept: every page can hold a wanted value", "a sort order");
FINDING(one_page, "kept: it is a single page", NULL);
FINDING(missing, "kept: it has no page index", "a page index");
FINDING(doubted, "kept: its pages' bounds are not believed", "a page index that can be believed");
FINDING(damaged, "kept: its page index is damaged", "a sound page index");
FINDING(unsuited, "kept: bounds say nothing of this test", NULL);

/* Why the index is not worth reading, or NULL if it is. */
static const pq_finding *reason_to_skip(const pq_probe *probe)
{
    const pq_chunk_info *info = &probe->info;
    if (!pq_test_suits_bounds(probe->test))
        return &unsuited;
    if (info->column_index.offset <= 0 || info->offset_index.offset <= 0)
        return &missing;
    if (info->data_page_count == 1 && pq_bounds_of_chunk(&probe->test->trust, info).known)
        return &one_page;
    return NULL;
}

static bool fits_chunk(const pq_offset_index *offsets, const pq_chunk_info *info)
{
    uint64_t start = (uint64_t)info->pages.offset;
    return offsets->pages[0].offset >= start &&
           offsets->pages[offsets->count - 1].offset - start < (uint64_t)info->pages.size &&
           (info->data_page_count <= 0 || (uint64_t)info->data_page_count == offsets->count);
}

/* Sets the probe's offset index if that is sound, and gives the column index if both are. */
static pq_column_index *decode(pq_probe *probe, const pq_blob *columns, const pq_blob *offsets)
{
    pq_error ignored;
    PQ_AUTO pq_offset_index *locations = NULL;
    if (!offsets ||
        pq_offset_index_decode(pq_blob_bytes(offsets), probe->rows, &locations, &ignored) !=
            PQ_OK ||
        !fits_chunk(locations, &probe->info))
        return NULL;
    probe->offsets = PQ_STEAL(locations);

    PQ_AUTO pq_column_index *index = NULL;
    if (!columns || pq_column_index_decode(pq_blob_bytes(columns), &index, &ignored) != PQ_OK ||
        index->count != probe->offsets->count)
        return NULL;
    return PQ_STEAL(index);
}

static void narrow(const pq_pruning *pruning, const pq_probe *probe, const pq_column_index *index)
{
    PQ_AUTO_BUFFER pq_buffer kept = {0};
    size_t kept_pages = 0;
    const char *doubt = NULL;
    for (size_t i = 0; i < index->count; i++) {
        const pq_page_location *page = &probe->offsets->pages[i];
        pq_row_range rows = {page->first_row,
                             i + 1 < index->count ? page[1].first_row : probe->rows};
        pq_bounds bounds =
            pq_bounds_of_indexed_page(&probe->test->trust, &index->pages[i], rows.end - rows.first);
        if (!pq_test_may_pass(probe->test, &bounds, rows.end - rows.first))
            continue;
        pq_row_ranges_add(&kept, rows);
        kept_pages++;
        doubt = doubt ? doubt : bounds.doubt;
    }
    pq_candidate_narrow(probe->candidate, &kept);

    if (!pq_probe_is_live(probe))
        pq_probe_rule_out(pruning, probe, &no_page);
    else if (kept_pages < index->count)
        pq_probe_note(pruning, probe, &some_pages, NULL);
    else if (doubt)
        pq_probe_note(pruning, probe, &doubted, doubt);
    else
        pq_probe_note(pruning, probe, index->count == 1 ? &one_page : &every_page, NULL);
}

static void apply(const pq_pruning *pruning, pq_probe *probe, const pq_blob *columns,
                  const pq_blob *offsets)
{
    if (!pq_probe_is_live(probe))
        return;
    PQ_AUTO pq_column_index *index = decode(probe, columns, offsets);
    if (index)
        narrow(pruning, probe, index);
    else
        pq_probe_note(pruning, probe, &damaged, NULL);
    if (probe->offsets && pq_probe_is_live(probe))
        pq_probe_chunk(pruning, probe);
}

pq_status pq_prune_by_page_index(pq_pruning *pruning, pq_error *err)
{
    PQ_AUTO_GATHER pq_gather indexes = {0};
    PQ_AUTO_FREE pq_probe **asked = pq_alloc(pruning->probe_count, sizeof(pq_probe *));
    size_t count = 0;
    for (size_t i = 0; i < pruning->probe_count; i++) {
        pq_probe *probe = &pruning->probes[i];
        if (!pq_probe_is_live(probe))
            continue;
        const pq_finding *reason = reason_to_skip(probe);
        if (reason) {
            pq_probe_note(pruning, probe, reason, NULL);
            continue;
        }
        asked[count++] = probe;
        pq_gather_add(&indexes, probe->info.column_index);
        pq_gather_add(&indexes, probe->info.offset_index);
    }
    PQ_TRY(pq_gather_read(&indexes, pruning, PQ_BY_PAGE_INDEX, err));
    for (size_t i = 0; i < count; i++)
        apply(pruning, asked[i], indexes.blobs[2 * i], indexes.blobs[2 * i + 1]);
    return PQ_OK;
}
