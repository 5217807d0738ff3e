/* The inside of a filter, for the files of this directory. */
#pragma once

#include "query/bounds.h"
#include "query/predicate.h"
#include "query/reach.h"

/* What a test asks of one vector. */
typedef struct {
    size_t vector;          /* its number among the test's inputs, or the outputs of its plan */
    const pq_field *field;  /* the leaf, with its levels */
    const pq_type *stored;  /* of the values */
    const pq_type *shown;   /* of their cells, which may be wider */
    pq_condition condition; /* a row passes if any of its entries does */
} pq_criterion;

/* Definition levels, from `first` up to `end`. */
typedef struct {
    uint8_t first, end;
} pq_levels;

/* A test, compiled for one file. */
typedef struct {
    const char *name;
    const pq_origin *inputs;
    size_t input_count;

    const pq_reach_plan *plan; /* makes `output_count` vectors of the inputs; may be NULL */
    size_t output_count;
    pq_criterion *criteria; /* a row passes if it meets any; there is at least one */
    size_t criterion_count;

    /* For not: over a list: a row passes if it meets none, unless it is null. It is that if all its
     * entries in the first criterion's vector have these levels. */
    bool is_negated;
    pq_levels null_rows[2];

    /* For pruning: a criterion of one input that every passing row meets, or NULL. That holds only
     * in row groups where the strays have no value. */
    const pq_criterion *witness;
    const pq_origin *witness_input;
    const pq_origin *strays;
    size_t stray_count;
    pq_trust trust;       /* of that input, if it is a chunk, */
    size_t witness_place; /* and its index among the filter's leaves */
} pq_test;

typedef PQ_ARRAY(pq_test) pq_tests;

struct pq_filter {
    const pq_file *file;
    bool binary_hex;
    pq_references predicates; /* whose names and patterns the tests borrow */
    pq_tests tests;
    PQ_ARRAY(pq_clause) clauses;
    PQ_ARRAY(uint32_t) leaves;
    pq_set rows;             /* the values of _row that pass */
    const char *excluded_by; /* a column that is the same in every row, and fails; or NULL */
    pq_arena arena;
};

/* compile.c: what one test of a predicate comes to in one file. It adds to `out` tests of which any
 * may hold, so none if no row can pass; or else it sets `*all_pass`. */
PQ_CHECKED pq_status pq_test_compile(const pq_predicate *test, const pq_test_facts *facts,
                                     const pq_bound_file *file, pq_arena *arena, pq_tests *out,
                                     bool *all_pass, pq_error *err);

/* constant.c: the verdict on a column that is null throughout, or is `_file` or a partition key. */
bool pq_binding_is_constant(pq_binding binding);
PQ_CHECKED pq_status pq_test_constant(const pq_predicate *test, pq_binding binding, pq_arena *arena,
                                      bool *passes, pq_error *err);

/* What a test of a typed partition key asks of a file that stores the key's text. */
PQ_CHECKED pq_status pq_condition_of_key_texts(const pq_predicate *test, pq_arena *arena,
                                               pq_condition *out, pq_error *err);

/* filter.c: the rows of the file in which a witness that is made from row numbers may pass. */
pq_set pq_test_rows(const pq_test *test, pq_arena *arena);

/* matcher.c: whether any entry of a dictionary of the witness's input may pass. */
PQ_CHECKED pq_status pq_test_meets(const pq_filter *filter, const pq_test *test,
                                   const pq_dictionary *dictionary, const pq_cancel *cancel,
                                   bool *out, pq_error *err);
