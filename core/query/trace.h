/* What pruning did and could not do, for explain.txt. A zeroed trace is empty. For one thread at a
 * time; every call accepts NULL for the trace. */
#pragma once

#include "base/array.h"
#include "query/prune.h"

/* In the order in which they are tried. */
typedef enum {
    PQ_BY_POSITION, /* _row, and columns that are the same throughout a file */
    PQ_BY_STATISTICS,
    PQ_BY_BLOOM,
    PQ_BY_PAGE_INDEX,
    PQ_BY_DICTIONARY,
    PQ_LEVEL_COUNT,
} pq_prune_level;

/* What a level found out about one column of one row group. They are constants. */
typedef struct {
    pq_prune_level level;
    const char *words;
    const char *lack; /* what a better file would have for this column, or NULL */
} pq_finding;

typedef struct {
    const pq_finding *finding;
    const char *column;
    const char *because; /* a constant, or NULL */
    size_t groups;
} pq_trace_note;

typedef struct {
    size_t groups, groups_out; /* that came to this level, and that it ruled out */
    uint64_t rows, rows_out;
    uint64_t bytes; /* that it read, and the scan will not count again */
} pq_trace_level;

struct pq_trace {
    pq_trace_level levels[PQ_LEVEL_COUNT];
    PQ_ARRAY(pq_trace_note) notes; /* as first met */
    pq_arena arena;
};

void pq_trace_free(pq_trace *trace);

/* Counts one row group. It copies the column's name. */
void pq_trace_add(pq_trace *trace, const pq_finding *finding, const char *column,
                  const char *because);
void pq_trace_add_bytes(pq_trace *trace, pq_prune_level level, uint64_t bytes);
