/* Ruling out row groups whose dictionaries hold no wanted value.
 *
 * Where every page uses the dictionary, the scan would read it in any case, and it stays in the
 * page cache for that. So a look seldom costs bytes, only time and memory, and it saves the data
 * pages. */
#include "query/prune_private.h"

#define FINDING(name, words) static const pq_finding name = {PQ_BY_DICTIONARY, words, NULL}

FINDING(absent, "ruled out: the dictionary holds no wanted value");
FINDING(present, "kept: the dictionary holds a wanted value");
FINDING(partial, "kept: not every page is known to use a dictionary");
FINDING(costly, "kept: the dictionary is too large to be worth a look");
FINDING(damaged, "kept: the dictionary cannot be read");
FINDING(moot, "kept: another alternative needs every row");
FINDING(unsuited, "kept: a dictionary says nothing of nulls");

#define MOST_STORED_BYTES (2 * PQ_MIB)

/* The bytes before the first data page; none if that is not known. */
static pq_range dictionary_range(const pq_probe *probe)
{
    const pq_chunk_info *info = &probe->info;
    int64_t end =
        probe->offsets ? (int64_t)probe->offsets->pages[0].offset : info->data_page_offset;
    if (end <= info->pages.offset ||
        !(info->pages.offset > 0 && end - info->pages.offset < info->pages.size))
        return (pq_range){0};
    return (pq_range){.offset = (uint64_t)info->pages.offset,
                      .size = (uint64_t)(end - info->pages.offset)};
}

/* Why it is not worth a look, or NULL if it is. */
static const pq_finding *reason_to_skip(const pq_probe *probe)
{
    const pq_condition *condition = probe->condition;
    if (pq_condition_passes_nulls(condition) ||
        (pq_set_is_everything(condition->values) && !pq_condition_needs_text(condition)))
        return &unsuited;
    if (!probe->info.all_dictionary)
        return &partial;
    /* With next to no data pages behind it, there is nothing to save. */
    uint64_t size = dictionary_range(probe).size;
    return size > MOST_STORED_BYTES || size / 4 > (uint64_t)probe->info.pages.size - size ? &costly
                                                                                          : NULL;
}

/* Whether the probe keeps every row, and no dictionary can change that. */
static bool keeps_all(const pq_probe *probe)
{
    return probe->kept.count && probe->kept.items->end - probe->kept.items->first == probe->rows &&
           (probe->is_settled || reason_to_skip(probe));
}

/* Settles each probe that is not worth a look. */
static void choose(const pq_pruning *pruning)
{
    bool is_moot = false;
    for (pq_probe *probe = pruning->probes; probe < pruning->probes + pruning->probe_count;
         probe++) {
        if (probe == probe->clause) {
            is_moot = false;
            for (const pq_probe *other = probe; other < probe->clause_end; other++)
                is_moot = is_moot || keeps_all(other);
        }
        const pq_finding *reason = pq_probe_is_live(probe) ? reason_to_skip(probe) : NULL;
        if (pq_probe_is_live(probe) && (reason || is_moot)) {
            pq_probe_note(pruning, probe, reason ? reason : &moot, NULL);
            probe->is_settled = true;
        }
    }
}

/* Asks a remote source for them all at once, each with the page header that follows it. */
static void fetch_ahead(const pq_pruning *pruning)
{
    PQ_AUTO_ARRAY pq_ranges ranges = {0};
    for (size_t i = 0; i < pruning->probe_count; i++) {
        const pq_probe *probe = &pruning->probes[i];
        if (!pq_probe_is_live(probe) || !pq_file_holds(pruning->file, probe->info.pages))
            continue;
        pq_range range = dictionary_range(probe);
        /* With no index, the reader takes a small chunk whole. */
        uint64_t chunk_bytes = (uint64_t)probe->info.pages.size;
        if (!probe->offsets)
            range.size =
                chunk_bytes <= 64 * PQ_KIB ? chunk_bytes : PQ_MIN(range.size + PQ_KIB, chunk_bytes);
        range.offset = (uint64_t)probe->info.pages.offset;
        if (range.size)
            pq_array_push(&ranges, range);
    }
    if (!ranges.count)
        return;
    const pq_file *file = pruning->file;
    if (pruning->probes->candidate->may_fetch_gaps)
        pq_object_prefetch_close(file->object, ranges.items, ranges.count);
    else
        pq_object_prefetch(file->object, ranges.items, ranges.count);
}

/* Adds to `held_bytes` the memory of a dictionary that stays for the scan. */
static pq_status look(const pq_pruning *pruning, pq_probe *probe, uint64_t *held_bytes,
                      pq_error *err)
{
    pq_chunk *chunk = pq_probe_chunk(pruning, probe);
    PQ_AUTO pq_dictionary *dictionary = NULL;
    pq_status status =
        chunk ? pq_chunk_dictionary(chunk, pruning->cancel, &dictionary, err) : PQ_OK;
    if (status != PQ_OK && status != PQ_CORRUPT && status != PQ_UNSUPPORTED && status != PQ_LIMIT)
        return status;
    if (!dictionary) {
        pq_probe_note(pruning, probe, &damaged, NULL);
        return PQ_OK;
    }

    bool meets;
    PQ_TRY(pq_test_meets(pruning->filter, probe->test, dictionary, pruning->cancel, &meets, err));
    if (meets) {
        pq_probe_note(pruning, probe, &present, NULL);
    } else {
        pq_trace_add_bytes(pruning->trace, PQ_BY_DICTIONARY, dictionary_range(probe).size);
        pq_probe_rule_out(pruning, probe, &absent);
    }
    if (probe->candidate->ranges.count) {
        pq_chunk_park_dictionary(chunk); /* the scan may be paused before it gets there */
        *held_bytes += dictionary->memory_bytes;
    }
    return PQ_OK;
}

pq_status pq_prune_by_dictionary(pq_pruning *pruning, pq_error *err)
{
    choose(pruning);
    if (pruning->file->io.round_trips)
        fetch_ahead(pruning);
    uint64_t held_bytes = 0, most_held = pruning->file->runtime->settings.memory_bytes / 64;
    for (size_t i = 0; i < pruning->probe_count; i++) {
        pq_probe *probe = &pruning->probes[i];
        if (!pq_probe_is_live(probe))
            continue;
        if (held_bytes > most_held)
            pq_probe_note(pruning, probe, &costly, NULL);
        else
            PQ_TRY(look(pruning, probe, &held_bytes, err));
    }
    return PQ_OK;
}
