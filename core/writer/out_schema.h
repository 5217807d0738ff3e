/* The schema of the file being written: a view's columns, with standard lists and maps. */
#pragma once

#include "parquet/element.h"
#include "view/view.h"

/* Every field has an element of its own, from which its annotations and field id are written. */
typedef struct {
    pq_schema schema;
    bool *has_bloom; /* for each leaf */
    pq_arena arena;
} pq_out_schema;

/* Fails, by name, on a column whose files disagree on its type. `bloom_columns` is as in writer.h.
 * `out` starts zeroed, borrows from the table, and is to be freed whether or not this succeeds. */
PQ_CHECKED pq_status pq_out_schema_build(const pq_view_shape *shape, const char *bloom_columns,
                                         bool bloom_required, pq_out_schema *out, pq_error *err);
void pq_out_schema_free(pq_out_schema *out);

/* A file that holds `field` gives it this element. Its id is dropped if they disagree. */
void pq_out_field_compare_id(const pq_field *field, const pq_element *stored);
