/* Pruning runs level by level, cheapest first, and each level takes all the row groups that are
 * left at once. Dictionaries come last because the scan needs them anyway: with the offset index
 * in hand, one is read in a single piece, and the open chunk keeps it. */
#include "query/prune_private.h"

static const pq_finding constant_fails = {
    PQ_BY_POSITION, "ruled out: the file lacks it, or has one value for it, which fails", NULL};
static const pq_finding outside_rows = {PQ_BY_POSITION, "ruled out: no wanted row is there", NULL};

void pq_row_ranges_add(pq_row_ranges *ranges, pq_row_range range)
{
    pq_row_range *last = ranges->count ? &ranges->items[ranges->count - 1] : NULL;
    if (last && last->end == range.first)
        last->end = range.end;
    else
        pq_array_push(ranges, range);
}

void pq_candidate_narrow(pq_candidate *candidate, const pq_row_ranges *kept)
{
    PQ_AUTO_ARRAY pq_row_ranges old = candidate->ranges;
    candidate->ranges = (pq_row_ranges){0};
    const pq_row_range *a = old.items, *b = kept->items;
    for (size_t i = 0, j = 0; i < old.count && j < kept->count;) {
        pq_row_range common = {.first = PQ_MAX(a[i].first, b[j].first)};
        common.end = a[i].end < b[j].end ? a[i++].end : b[j++].end;
        if (common.first < common.end)
            pq_row_ranges_add(&candidate->ranges, common);
    }
}

void pq_probe_note(const pq_pruning *pruning, const pq_probe *probe, const pq_finding *finding,
                   const char *because)
{
    pq_trace_add(pruning->trace, finding, probe->test->name, because);
}

/* Also frees the chunks' dictionaries now, rather than when the whole batch is done. */
void pq_probe_rule_out(const pq_pruning *pruning, const pq_probe *probe, const pq_finding *finding)
{
    pq_candidate *candidate = probe->candidate;
    candidate->ranges.count = 0;
    for (size_t i = 0; candidate->chunks && i < pruning->filter->test_count; i++)
        pq_release(PQ_STEAL(candidate->chunks[i]));
    pq_probe_note(pruning, probe, finding, NULL);
}

pq_chunk *pq_probe_chunk(const pq_pruning *pruning, const pq_probe *probe)
{
    pq_candidate *candidate = probe->candidate;
    if (!candidate->chunks)
        candidate->chunks = pq_alloc(pruning->filter->test_count, sizeof(pq_chunk *));
    pq_chunk **chunk = &candidate->chunks[probe->test_number];
    pq_error ignored; /* the scan will meet it */
    if (!*chunk && pq_chunk_open(pruning->file, candidate->group, probe->test->leaf, probe->offsets,
                                 chunk, &ignored) != PQ_OK)
        return NULL;
    return *chunk;
}

size_t pq_gather_add(pq_gather *gather, pq_extent extent)
{
    pq_array_push(&gather->extents, extent);
    return gather->extents.count - 1;
}

pq_status pq_gather_read(pq_gather *gather, const pq_pruning *pruning, pq_prune_level level,
                         pq_error *err)
{
    gather->blobs = pq_alloc(gather->extents.count, sizeof(pq_blob *));
    PQ_TRY(pq_file_read(pruning->file, gather->extents.items, gather->extents.count,
                        pruning->cancel, gather->blobs, err));
    for (size_t i = 0; i < gather->extents.count; i++)
        pq_trace_add_bytes(pruning->trace, level, gather->blobs[i] ? gather->blobs[i]->size : 0);
    return PQ_OK;
}

void pq_gather_free(pq_gather *gather)
{
    for (size_t i = 0; gather->blobs && i < gather->extents.count; i++)
        pq_release(gather->blobs[i]);
    free(gather->blobs);
    pq_array_free(&gather->extents);
}

static void settle_position(const pq_filter *filter, pq_candidate *candidate, pq_trace *trace)
{
    if (filter->excluded_by) {
        pq_trace_add(trace, &constant_fails, filter->excluded_by, NULL);
        return;
    }
    pq_rank start = filter->file->footer->groups[candidate->group].first_row;
    for (size_t i = 0; i < filter->rows.count; i++) {
        pq_rank_range rows = {start + candidate->wanted.first, start + candidate->wanted.end - 1};
        if (pq_interval_clamp(&filter->rows.intervals[i], &rows))
            pq_row_ranges_add(
                &candidate->ranges,
                (pq_row_range){(uint64_t)(rows.least - start), (uint64_t)(rows.most + 1 - start)});
    }
    if (!candidate->ranges.count)
        pq_trace_add(trace, &outside_rows, "_row", NULL);
}

static void add_probes(pq_pruning *pruning, pq_candidate *candidate)
{
    const pq_footer *footer = pruning->file->footer;
    for (size_t i = 0; i < pruning->filter->test_count && candidate->ranges.count; i++) {
        pq_probe probe = {.candidate = candidate,
                          .test = &pruning->filter->tests[i],
                          .test_number = i,
                          .rows = footer->groups[candidate->group].rows};
        pq_error ignored;
        if (pq_footer_chunk(footer, candidate->group, probe.test->leaf, &probe.info, &ignored) ==
                PQ_OK &&
            !probe.info.encrypted && !probe.info.file_path.size &&
            probe.info.values == (int64_t)probe.rows)
            pruning->probes[pruning->probe_count++] = probe;
    }
}

typedef struct {
    size_t groups;
    uint64_t rows;
} remainder_count;

/* Credits a level with the difference between what was left before it and what is left now. */
static void credit_level(pq_trace *trace, pq_prune_level level, const pq_candidate *candidates,
                         size_t count, remainder_count *left)
{
    if (!trace)
        return;
    remainder_count now = {0};
    for (size_t i = 0; i < count; i++) {
        now.groups += candidates[i].ranges.count != 0;
        PQ_EACH (range, &candidates[i].ranges)
            now.rows += range->end - range->first;
    }
    pq_trace_level *total = &trace->levels[level];
    total->groups += left->groups;
    total->rows += left->rows;
    total->groups_out += left->groups - now.groups;
    total->rows_out += left->rows - now.rows;
    *left = now;
}

pq_status pq_prune(const pq_filter *filter, pq_candidate *candidates, size_t count, pq_trace *trace,
                   const pq_cancel *cancel, pq_error *err)
{
    static pq_prune_step *const steps[] = {
        [PQ_BY_STATISTICS] = pq_prune_by_statistics,
        [PQ_BY_BLOOM] = pq_prune_by_bloom,
        [PQ_BY_PAGE_INDEX] = pq_prune_by_page_index,
        [PQ_BY_DICTIONARY] = pq_prune_by_dictionary,
    };
    remainder_count left = {.groups = count};
    for (size_t i = 0; i < count; i++) {
        left.rows += candidates[i].wanted.end - candidates[i].wanted.first;
        settle_position(filter, &candidates[i], trace);
    }
    credit_level(trace, PQ_BY_POSITION, candidates, count, &left);
    if (filter->file->runtime->settings.no_prune || !filter->test_count)
        return pq_cancel_check(cancel, err);

    PQ_AUTO_FREE pq_probe *probes = pq_alloc(count * filter->test_count, sizeof *probes);
    pq_pruning pruning = {filter, filter->file, trace, cancel, 0, probes};
    for (size_t i = 0; i < count; i++)
        add_probes(&pruning, &candidates[i]);

    pq_status status = pq_cancel_check(cancel, err);
    for (pq_prune_level level = PQ_BY_STATISTICS; level < PQ_LEVEL_COUNT && status == PQ_OK;
         level++) {
        status = steps[level](&pruning, err);
        credit_level(trace, level, candidates, count, &left);
    }
    for (size_t i = 0; i < pruning.probe_count; i++)
        pq_release(probes[i].offsets);
    return status;
}
