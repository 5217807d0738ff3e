/* The state of one call of pq_prune(), shared by the files that implement its levels. */
#pragma once

#include "base/array.h"
#include "query/filter_private.h"
#include "query/trace.h"

/* One test against one row group. */
typedef struct pq_probe {
    pq_candidate *candidate;
    const pq_test *test;
    size_t test_number;
    const struct pq_probe *clause, *clause_end; /* its probes, of which this is one */
    pq_row_ranges kept;                         /* the rows that may pass this test */
    bool is_settled;                            /* no level can narrow them, so none tries */

    /* The rest is of the witness's chunk, unless it was settled from the start. */
    const pq_condition *condition;
    const pq_field *leaf; /* the file's */
    uint64_t rows;        /* of the whole row group */
    pq_chunk_info info;
    pq_offset_index *offsets; /* a reference, once it has been read */
} pq_probe;

typedef struct {
    const pq_filter *filter;
    const pq_file *file;
    pq_trace *trace;
    const pq_cancel *cancel;

    /* In the order of the row groups, and then of the tests. One whose chunk has invalid metadata
     * is settled, and the chunk is left for the scan to refuse. */
    size_t probe_count;
    pq_probe *probes;
} pq_pruning;

/* A level fails only if the source does, or a tag is wrong. Other damage just rules nothing out. */
typedef pq_status pq_prune_step(pq_pruning *pruning, pq_error *err);
PQ_CHECKED pq_prune_step pq_prune_by_statistics, pq_prune_by_bloom, pq_prune_by_page_index,
    pq_prune_by_dictionary;

static inline bool pq_probe_is_live(const pq_probe *probe)
{
    return probe->candidate->ranges.count && probe->kept.count && !probe->is_settled;
}

void pq_probe_note(const pq_pruning *pruning, const pq_probe *probe, const pq_finding *finding,
                   const char *because);

/* Says that only these rows, or none, may pass the probe's test. The candidate keeps those that any
 * test of the clause may pass. The first takes the ranges over. */
void pq_probe_narrow(const pq_pruning *pruning, pq_probe *probe, pq_row_ranges kept);
void pq_probe_rule_out(const pq_pruning *pruning, pq_probe *probe, const pq_finding *finding);

/* The probe's chunk, which the candidate keeps for the scan; NULL if it cannot be opened. */
pq_chunk *pq_probe_chunk(const pq_pruning *pruning, const pq_probe *probe);

/* Adds a range that starts at or after the start of the last. */
void pq_row_ranges_add(pq_row_ranges *ranges, pq_row_range range);

/* Regions that are read in one round trip. Zero it, add to it, and read. */
typedef struct {
    PQ_ARRAY(pq_region) regions;
    pq_blob **blobs; /* as pq_file_read() gives them */
} pq_gather;

#define PQ_AUTO_GATHER __attribute__((cleanup(pq_gather_free)))

size_t pq_gather_add(pq_gather *gather, pq_region region); /* gives its number */
PQ_CHECKED pq_status pq_gather_read(pq_gather *gather, const pq_pruning *pruning,
                                    pq_prune_level level, pq_error *err);
void pq_gather_free(pq_gather *gather);

/* prune_statistics.c: whether any of `entries` entries that have these bounds may pass. */
bool pq_probe_may_pass(const pq_probe *probe, const pq_bounds *bounds, int64_t entries);

/* Whether bounds or counts could ever rule a row out. */
bool pq_probe_suits_bounds(const pq_probe *probe);

/* prune_offsets.c: the headers of a few pages, against the probe's offset index. */
typedef struct {
    size_t count, pages[10];
    size_t first_header; /* in the gather */
} pq_spot_check;

pq_row_range pq_probe_page_rows(const pq_probe *probe, size_t page);

/* `kept` has a flag for each page. Nothing is asked if they are all alike. */
pq_spot_check pq_spot_check_ask(const pq_probe *probe, const bool *kept, pq_gather *headers);
bool pq_spot_check_passes(const pq_spot_check *check, const pq_probe *probe,
                          const pq_gather *headers);
