/* Pruning runs level by level, cheapest first, and each level takes all the row groups that are
 * left at once. Dictionaries come last because the scan needs them anyway: with the offset index
 * in hand, one is read in a single piece, and the open chunk keeps it. */
#include "query/prune_private.h"

static const pq_finding constant_fails = {
    PQ_BY_POSITION, "ruled out: the file lacks it, or has one value for it, which fails", NULL};
static const pq_finding outside_rows = {PQ_BY_POSITION, "ruled out: no wanted row is there", NULL};
static const pq_finding unprovable = {
    PQ_BY_STATISTICS, "kept: nothing that the file records can answer this test", NULL};
static const pq_finding unshredded = {
    PQ_BY_STATISTICS, "kept: some values may lie outside the shredded column", NULL};

void pq_row_ranges_add(pq_row_ranges *ranges, pq_row_range range)
{
    pq_row_range *last = ranges->count ? &ranges->items[ranges->count - 1] : NULL;
    if (last && last->end >= range.first)
        last->end = PQ_MAX(last->end, range.end);
    else
        pq_array_push(ranges, range);
}

static void intersect(pq_candidate *candidate, const pq_row_ranges *kept)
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

static int by_first_row(const void *first, const void *second)
{
    const pq_row_range *a = first, *b = second;
    return (a->first > b->first) - (a->first < b->first);
}

/* Also frees the chunks' dictionaries now, rather than when the whole batch is done. */
void pq_probe_narrow(const pq_pruning *pruning, pq_probe *probe, pq_row_ranges kept)
{
    pq_array_free(&probe->kept);
    probe->kept = kept;

    /* Probes are narrowed in order, so the last is the likeliest to keep every row still. */
    PQ_AUTO_ARRAY pq_row_ranges all = {0};
    for (const pq_probe *after = probe->clause_end; after > probe->clause; after--) {
        PQ_EACH (range, &after[-1].kept) {
            if (range->end - range->first == probe->rows)
                return;
            pq_array_push(&all, *range);
        }
    }
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, by_first_row);
    PQ_AUTO_ARRAY pq_row_ranges united = {0};
    PQ_EACH (range, &all)
        pq_row_ranges_add(&united, *range);

    pq_candidate *candidate = probe->candidate;
    intersect(candidate, &united);
    for (size_t i = 0;
         !candidate->ranges.count && candidate->chunks && i < pruning->filter->leaves.count; i++)
        pq_release(PQ_STEAL(candidate->chunks[i]));
}

void pq_probe_rule_out(const pq_pruning *pruning, pq_probe *probe, const pq_finding *finding)
{
    pq_probe_narrow(pruning, probe, (pq_row_ranges){0});
    pq_probe_note(pruning, probe, finding, NULL);
}

pq_chunk *pq_probe_chunk(const pq_pruning *pruning, const pq_probe *probe)
{
    pq_candidate *candidate = probe->candidate;
    if (!candidate->chunks)
        candidate->chunks = pq_alloc(pruning->filter->leaves.count, sizeof(pq_chunk *));
    pq_chunk **chunk = &candidate->chunks[probe->test->witness_place];
    pq_error ignored; /* the scan will meet it */
    if (!*chunk && pq_chunk_open(pruning->file, candidate->group, probe->leaf->first_leaf,
                                 probe->offsets, chunk, &ignored) != PQ_OK)
        return NULL;
    return *chunk;
}

size_t pq_gather_add(pq_gather *gather, pq_region region)
{
    pq_array_push(&gather->regions, region);
    return gather->regions.count - 1;
}

pq_status pq_gather_read(pq_gather *gather, const pq_pruning *pruning, pq_prune_level level,
                         pq_error *err)
{
    gather->blobs = pq_alloc(gather->regions.count, sizeof(pq_blob *));
    PQ_TRY(pq_file_read(pruning->file, gather->regions.items, gather->regions.count,
                        pruning->cancel, gather->blobs, err));
    for (size_t i = 0; i < gather->regions.count; i++)
        pq_trace_add_bytes(pruning->trace, level,
                           gather->blobs[i] ? (uint64_t)gather->regions.items[i].extent.size : 0);
    return PQ_OK;
}

void pq_gather_free(pq_gather *gather)
{
    for (size_t i = 0; gather->blobs && i < gather->regions.count; i++)
        pq_release(gather->blobs[i]);
    free(gather->blobs);
    pq_array_free(&gather->regions);
}

/* The candidate's rows whose numbers in the file are in the set. */
static pq_row_ranges rows_among(const pq_filter *filter, const pq_candidate *candidate, pq_set set)
{
    pq_row_ranges ranges = {0};
    pq_rank start = filter->file->footer->groups[candidate->group].first_row;
    for (size_t i = 0; i < set.count; i++) {
        pq_rank_range rows = {start + candidate->wanted.first, start + candidate->wanted.end - 1};
        if (pq_interval_clamp(&set.intervals[i], &rows))
            pq_row_ranges_add(&ranges, (pq_row_range){(uint64_t)(rows.least - start),
                                                      (uint64_t)(rows.most + 1 - start)});
    }
    return ranges;
}

static void settle_position(const pq_filter *filter, pq_candidate *candidate, pq_trace *trace)
{
    if (filter->excluded_by) {
        pq_trace_add(trace, &constant_fails, filter->excluded_by, NULL);
        return;
    }
    candidate->ranges = rows_among(filter, candidate, filter->rows);
    if (!candidate->ranges.count)
        pq_trace_add(trace, &outside_rows, "_row", NULL);
}

static bool find_chunk(const pq_probe *probe, const pq_footer *footer, uint32_t leaf,
                       pq_chunk_info *out)
{
    pq_error ignored;
    return pq_footer_chunk(footer, probe->candidate->group, leaf, out, &ignored) == PQ_OK &&
           !pq_file_key_is_locked(out->key) && !out->file_path.size &&
           (footer->schema.leaves[leaf]->rep ? out->values >= (int64_t)probe->rows
                                             : out->values == (int64_t)probe->rows);
}

static bool may_have_strays(const pq_probe *probe, const pq_footer *footer)
{
    for (size_t i = 0; i < probe->test->stray_count; i++) {
        uint32_t leaf = probe->test->strays[i].leaf;
        pq_trust trust = pq_trust_of(footer, leaf);
        pq_chunk_info info;
        if (!find_chunk(probe, footer, leaf, &info) ||
            pq_bounds_of_chunk(&trust, &info).nulls != info.values)
            return true;
    }
    return false;
}

static void start_probe(const pq_pruning *pruning, pq_probe *probe)
{
    const pq_footer *footer = pruning->file->footer;
    const pq_test *test = probe->test;
    probe->is_settled = true;
    if (!test->witness) {
        pq_probe_note(pruning, probe, &unprovable, NULL);
    } else if (test->witness_input->from == PQ_FROM_ROW_NUMBER) {
        PQ_AUTO_ARENA pq_arena arena = {0};
        pq_probe_narrow(pruning, probe,
                        rows_among(pruning->filter, probe->candidate, pq_test_rows(test, &arena)));
    } else if (may_have_strays(probe, footer)) {
        pq_probe_note(pruning, probe, &unshredded, NULL);
    } else if (test->witness_input->from == PQ_FROM_CHUNK) {
        probe->condition = &test->witness->condition;
        probe->leaf = footer->schema.leaves[test->witness_input->leaf];
        probe->is_settled = !find_chunk(probe, footer, test->witness_input->leaf, &probe->info);
    }
}

static void add_probes(pq_pruning *pruning, pq_candidate *candidate)
{
    const pq_filter *filter = pruning->filter;
    pq_probe *probes = pruning->probes + pruning->probe_count;
    uint64_t rows = pruning->file->footer->groups[candidate->group].rows;
    PQ_EACH (clause, &filter->clauses) {
        for (size_t i = clause->first_test; i < clause->end_test; i++) {
            probes[i] = (pq_probe){.candidate = candidate,
                                   .test = &filter->tests.items[i],
                                   .test_number = i,
                                   .clause = probes + clause->first_test,
                                   .clause_end = probes + clause->end_test,
                                   .rows = rows};
            pq_array_push(&probes[i].kept, (pq_row_range){0, rows});
        }
    }
    pruning->probe_count += filter->tests.count;
    for (size_t i = 0; i < filter->tests.count; i++)
        start_probe(pruning, &probes[i]);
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
    if (filter->file->runtime->settings.no_prune || !filter->tests.count)
        return pq_cancel_check(cancel, err);

    PQ_AUTO_FREE pq_probe *probes = pq_alloc(count * filter->tests.count, sizeof *probes);
    pq_pruning pruning = {filter, filter->file, trace, cancel, 0, probes};
    for (size_t i = 0; i < count; i++)
        if (candidates[i].ranges.count)
            add_probes(&pruning, &candidates[i]);

    pq_status status = pq_cancel_check(cancel, err);
    for (pq_prune_level level = PQ_BY_STATISTICS; level < PQ_LEVEL_COUNT && status == PQ_OK;
         level++) {
        status = steps[level](&pruning, err);
        credit_level(trace, level, candidates, count, &left);
    }
    for (size_t i = 0; i < pruning.probe_count; i++) {
        pq_release(probes[i].offsets);
        pq_array_free(&probes[i].kept);
    }
    return status;
}
