/* The inside of a filter, for the files of this directory. */
#pragma once

#include "query/bounds.h"
#include "query/predicate.h"

/* All that the predicates ask of one leaf that the file stores. */
typedef struct {
    uint32_t leaf;
    const pq_field *field; /* the file's */
    const pq_type *shown;  /* of its cells, which may be wider */
    const char *name;
    pq_condition condition;
    pq_trust trust;
    int64_t chunk_bytes; /* in the first row group, as a guess at what it costs */
} pq_test;

struct pq_filter {
    const pq_file *file;
    size_t test_count;
    pq_test *tests;
    pq_set rows;             /* the values of _row that pass */
    const char *excluded_by; /* a column that is the same in every row, and fails; or NULL */
    pq_arena arena;
};

static inline bool pq_test_passes_nulls(const pq_test *test)
{
    return test->condition.null_first < test->condition.null_end;
}

/* Whether any entry of a dictionary passes. */
bool pq_matcher_meets(pq_matcher *matcher, const pq_dictionary *dictionary);
