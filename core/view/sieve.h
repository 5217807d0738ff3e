/* Running a filter's tests over a segment's rows, a window at a time. Each clause after the first
 * reads only the pages that hold a row which has passed so far. For one thread at a time. */
#pragma once

#include "reader/column.h"
#include "view/plan.h"

/* Rows of a row group, rising. */
typedef struct {
    uint64_t count;
    uint64_t base;
    const uint32_t *offsets; /* from the base; NULL if they are 0, 1, 2... */
} pq_matches;

static inline uint64_t pq_match_row(const pq_matches *matches, uint64_t index)
{
    return matches->base + (matches->offsets ? matches->offsets[index] : index);
}

/* A zeroed sieve is ready. */
typedef struct {
    const pq_segment *segment;
    pq_matcher *matcher;
    struct pq_sieve_test *tests;
    size_t test_count;

    pq_row_range window; /* the rows that have been tested */
    size_t passed_count, passed_at;
    struct pq_sieve_scratch *scratch; /* which has the rows that passed */
} pq_sieve;

/* Gives some of the first matches in `rows`, and none only if there are none. They are good until
 * the next call, and asking again from one of them costs nothing. */
PQ_CHECKED pq_status pq_sieve_peek(pq_sieve *sieve, const pq_segment *segment, pq_row_range rows,
                                   const pq_cancel *cancel, pq_matches *out, pq_error *err);
void pq_sieve_free(pq_sieve *sieve);

/* cursor.c: the same for a morsel, by the cursor's own sieve, with no column decoded. If there are
 * no matches, it moves the morsel's start to its end. */
PQ_CHECKED pq_status pq_cursor_peek(pq_cursor *cursor, pq_morsel *morsel, const pq_cancel *cancel,
                                    pq_matches *out, pq_error *err);
