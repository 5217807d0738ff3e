/* The true statistics of decoded values, to hold against those that a file states. */
#pragma once

#include "parquet/schema.h"
#include "parquet/vector.h"

/* The type's own order, and the one that the deprecated min and max were defined in. */
typedef enum { PQ_BY_TYPE, PQ_BY_SIGNED, PQ_ORDERINGS } pq_ordering;

int pq_compare_by(pq_ordering ordering, const pq_type *type, pq_bytes a, pq_bytes b);

/* Zeroed, it has counted nothing. */
typedef struct {
    uint64_t entries, rows, nans;
    uint64_t nulls;      /* entries with no value */
    uint64_t leaf_nulls; /* of those, the ones where only the leaf itself is null */
    bool starts_mid_row;
    bool has_bounds; /* there is a value that is not NaN */
    pq_buffer min[PQ_ORDERINGS], max[PQ_ORDERINGS];
} pq_tally;

/* What counting the pages of one chunk needs. Set the members above the blank line. */
typedef struct {
    const pq_field *leaf;
    unsigned orderings; /* how many to find bounds in */
    pq_bytes filter;    /* the blocks of a bloom filter, if there is one to probe */

    uint64_t filter_misses;
    pq_buffer first_miss;
    uint32_t page;
    uint32_t *stamps; /* for each entry of the dictionary, 1 + the last page that had it */
} pq_counter;

/* Counts `entries` entries from the front of `vector`, and takes them off it. */
void pq_tally_count(pq_tally *tally, pq_counter *counter, pq_vector *vector, size_t entries);

/* Adds a page's tally to its chunk's, and empties it for the next page. */
void pq_tally_turn_page(pq_tally *page, pq_tally *chunk, pq_counter *counter);

void pq_tally_free(pq_tally *tally);
void pq_counter_free(pq_counter *counter);
