/* Ruling out ranges of rows by the page index. It also stands in for chunk statistics that are not
 * believed, since a row group with no page left is ruled out. */
#include "query/prune_private.h"

#define FINDING(name, words, lack) static const pq_finding name = {PQ_BY_PAGE_INDEX, words, lack}

FINDING(no_page, "ruled out: no page that is left can hold a wanted value", NULL);
FINDING(some_pages, "narrowed to the pages that can hold a wanted value", NULL);
FINDING(every_page, "kept: every page can hold a wanted value", "a sort order");
FINDING(one_page, "kept: there is only one page", NULL);
FINDING(missing, "kept: there is no page index", "a page index");
FINDING(doubted, "kept: the pages' bounds are not believed", "a page index that can be believed");
FINDING(damaged, "kept: the page index is damaged", "a sound page index");
FINDING(costly, "kept: the page index is larger than the pages", NULL);
FINDING(unsuited, "kept: bounds say nothing of this test", NULL);

/* Why the index is not worth reading, or NULL if it is. */
static const pq_finding *reason_to_skip(const pq_probe *probe)
{
    const pq_chunk_info *info = &probe->info;
    if (!pq_probe_suits_bounds(probe))
        return &unsuited;
    if (info->column_index.offset <= 0 || info->offset_index.offset <= 0)
        return &missing;
    if (PQ_MAX(info->column_index.size, info->offset_index.size) >
        PQ_MAX(info->pages.size, (int64_t)(64 * PQ_KIB)))
        return &costly;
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

/* What one chunk's index says. */
typedef struct {
    pq_probe *probe;
    bool *kept; /* for each page; NULL if the index is damaged */
    const char *doubt;
    pq_spot_check check;
} verdict;

static void judge_pages(verdict *self, const pq_column_index *index, pq_arena *arena)
{
    const pq_test *test = self->probe->test;
    self->kept = pq_arena_alloc(arena, index->count, sizeof *self->kept);
    for (size_t i = 0; i < index->count; i++) {
        pq_row_range range = pq_probe_page_rows(self->probe, i);
        uint64_t rows = range.end - range.first;
        pq_bounds bounds = pq_bounds_of_indexed_page(&test->trust, &index->pages[i], rows);
        /* The index does not say how many entries a page of a list has. */
        int64_t entries = self->probe->leaf->rep ? INT64_MAX : (int64_t)rows;
        self->kept[i] = pq_probe_may_pass(self->probe, &bounds, entries);
        self->doubt = self->doubt ? self->doubt : bounds.doubt;
    }
}

static void narrow(const pq_pruning *pruning, const verdict *self)
{
    pq_probe *probe = self->probe;
    size_t count = probe->offsets->count;
    pq_row_ranges rows = {0};
    for (size_t i = 0; i < count; i++)
        if (self->kept[i])
            pq_row_ranges_add(&rows, pq_probe_page_rows(probe, i));
    pq_probe_narrow(pruning, probe, rows);

    if (!pq_probe_is_live(probe))
        pq_probe_note(pruning, probe, &no_page, NULL);
    else if (memchr(self->kept, false, count))
        pq_probe_note(pruning, probe, &some_pages, NULL);
    else if (self->doubt)
        pq_probe_note(pruning, probe, &doubted, self->doubt);
    else
        pq_probe_note(pruning, probe, count == 1 ? &one_page : &every_page, NULL);
}

static void apply(const pq_pruning *pruning, const verdict *self, const pq_gather *headers)
{
    pq_probe *probe = self->probe;
    if (!pq_probe_is_live(probe))
        return;
    if (!pq_spot_check_passes(&self->check, probe, headers))
        pq_release(PQ_STEAL(probe->offsets));
    if (self->kept && probe->offsets)
        narrow(pruning, self);
    else
        pq_probe_note(pruning, probe, &damaged, NULL);
    /* Open the chunk here, so that it takes the offset index that was just read, or none if that
     * proved false. Otherwise the scan would read the index again. */
    if (probe->candidate->ranges.count)
        pq_probe_chunk(pruning, probe);
}

/* Gives how many chunks have an index that is worth reading. */
static size_t ask_indexes(const pq_pruning *pruning, verdict *verdicts, pq_gather *indexes)
{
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
        verdicts[count++].probe = probe;
        pq_gather_add(indexes, pq_column_index_region(&probe->info));
        pq_gather_add(indexes, pq_offset_index_region(&probe->info));
    }
    return count;
}

pq_status pq_prune_by_page_index(pq_pruning *pruning, pq_error *err)
{
    PQ_AUTO_ARENA pq_arena arena = {0};
    PQ_AUTO_GATHER pq_gather indexes = {0};
    PQ_AUTO_GATHER pq_gather headers = {0};
    verdict *verdicts = pq_arena_alloc(&arena, pruning->probe_count, sizeof *verdicts);
    size_t count = ask_indexes(pruning, verdicts, &indexes);
    PQ_TRY(pq_gather_read(&indexes, pruning, PQ_BY_PAGE_INDEX, err));

    for (size_t i = 0; i < count; i++) {
        verdict *self = &verdicts[i];
        PQ_AUTO pq_column_index *index =
            decode(self->probe, indexes.blobs[2 * i], indexes.blobs[2 * i + 1]);
        if (!index)
            continue;
        judge_pages(self, index, &arena);
        self->check = pq_spot_check_ask(self->probe, self->kept, &headers);
    }
    PQ_TRY(pq_gather_read(&headers, pruning, PQ_BY_PAGE_INDEX, err));
    for (size_t i = 0; i < count; i++)
        apply(pruning, &verdicts[i], &headers);
    return PQ_OK;
}
