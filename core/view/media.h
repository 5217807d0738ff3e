#pragma once

#include "view/view.h"

/* Whether a table's field of binary values, or of lists of them, is media: whether its first value
 * in the source is a known kind of file. It reads that value's page, and remembers the answer. */
PQ_CHECKED pq_status pq_column_starts_with_file(const pq_table *table, const pq_field *column,
                                                const pq_cancel *cancel, bool *out, pq_error *err);
