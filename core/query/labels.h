/* Tests of columns whose values have names: ordered categoricals, and Hugging Face's ClassLabel. */
#pragma once

#include "query/predicate.h"

/* Whether it is a test of order, of an ordered categorical. */
bool pq_predicate_needs_categories(const pq_predicate *test);

/* What a test of order asks of an ordered categorical: one of a run of its categories. */
PQ_CHECKED pq_status pq_condition_by_categories(const pq_predicate *predicate,
                                                const pq_literal_target *target,
                                                const pq_categories *categories, pq_condition *out,
                                                pq_error *err);

/* Fails, since the order is not known. `doubt` reads on from "because". */
PQ_CHECKED pq_status pq_refuse_order(const pq_predicate *predicate, const char *doubt,
                                     pq_error *err);

/* These give a copy of the predicate, not shared, with a number in place of each name of a class.
 * A value that is a number already stays one. The first takes a name from any of the table's files,
 * to see that the test can be made, and the second takes the names of one file's leaf. */
PQ_CHECKED pq_status pq_class_names_check(const pq_predicate *predicate, pq_arena *arena,
                                          pq_predicate *out, pq_error *err);
PQ_CHECKED pq_status pq_class_names_replace(const pq_predicate *predicate, const pq_field *leaf,
                                            pq_arena *arena, pq_predicate *out, pq_error *err);
