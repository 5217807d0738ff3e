/* The tests of where/: parsed once against a table, then compiled for each of its files. */
#pragma once

#include "table/categories.h"

/* One test of one column. Shared and frozen. */
typedef struct pq_predicate pq_predicate;

/* Finds the field that `typed` names, such as `addr.city` or `_row`. The error offers the nearest
 * name. */
PQ_CHECKED pq_status pq_column_resolve(const pq_table *table, pq_bytes typed, const pq_field **out,
                                       pq_error *err);

/* Parses a path component such as `fare:ge:50`. PQ_INVALID says why not. It does no I/O. */
PQ_CHECKED pq_status pq_predicate_parse(const pq_table *table, const char *text, pq_predicate **out,
                                        pq_error *err);

/* The columns that it reads: fields of the table that are reached through structs only, or hidden
 * columns. One may come more than once. */
size_t pq_predicate_field_count(const pq_predicate *predicate);
const pq_field *pq_predicate_field(const pq_predicate *predicate, size_t index);

/* Predicates that must all hold, compiled for one part. Shared and frozen. */
typedef struct pq_filter pq_filter;

/* Whether the part's path alone rules it out, so that it need not be opened. */
bool pq_predicates_exclude_part(const pq_predicate *const *predicates, size_t count,
                                const pq_table *table, size_t part);

/* The column whose categories the test must know the order of, or NULL. */
const pq_field *pq_predicate_ordered_column(const pq_predicate *predicate);

/* `categories` has those of that column for each predicate, or NULL. */
PQ_CHECKED pq_status pq_filter_new(const pq_predicate *const *predicates,
                                   const pq_categories *const *categories, size_t count,
                                   const pq_table *table, size_t part, const pq_file *file,
                                   pq_filter **out, pq_error *err);

/* What is left to test row by row: the predicates on leaves that the file stores, cheapest first.
 * Those on constants, missing columns and `_row` are settled by pq_prune(), even under noprune. */
size_t pq_filter_test_count(const pq_filter *filter);
uint32_t pq_filter_test_leaf(const pq_filter *filter, size_t test); /* it never repeats */

/* One thread's scratch for one test, which keeps the verdicts on a dictionary's entries. */
typedef struct pq_matcher pq_matcher;

PQ_FRESH pq_matcher *pq_matcher_new(const pq_filter *filter, size_t test); /* retains it */
void pq_matcher_free(pq_matcher *matcher);

/* False for a test that only nulls can pass, whose vectors then need no values. */
bool pq_matcher_needs_values(const pq_matcher *matcher);

/* Writes the numbers of the vector's rows that pass, rising, and gives how many. The vector has
 * the file's own type, and `rows` has room for all of its entries. */
size_t pq_matcher_run(pq_matcher *matcher, const pq_vector *vector, uint32_t *rows);
