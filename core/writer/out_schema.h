/* The schema of the file being written: a view's columns, with standard lists and maps. */
#pragma once

#include "parquet/element.h"
#include "view/view.h"

/* Every field has an element of its own, from which its annotations and field id are written. */
typedef struct {
    pq_schema schema;
    const pq_field **sources; /* for each leaf, the table's */
    bool *has_bloom;          /* for each leaf */
    pq_arena arena;
} pq_out_schema;

size_t pq_out_leaf_count(const pq_view_shape *shape);

/* Times that are merged from several types may need the range of microseconds, or the digits of
 * nanoseconds. Only their values can tell, so if one unit fails there is another to try. */
bool pq_leaf_has_other_unit(const pq_field *source);

/* Fails, by name, on a column whose files have types that do not merge. `bloom_columns` is as in
 * writer.h. `other_units` says for each leaf whether to take that other unit.
 * `out` starts zeroed, borrows from the table, and is to be freed whether or not this succeeds. */
PQ_CHECKED pq_status pq_out_schema_build(const pq_view_shape *shape, const char *bloom_columns,
                                         bool bloom_required, const bool *other_units,
                                         pq_out_schema *out, pq_error *err);
void pq_out_schema_free(pq_out_schema *out);

/* Some writers let a map's keys be null, which the spec forbids, and pyarrow then refuses the whole
 * file. This makes them required, in a field and all beneath it. */
void pq_out_field_require_keys(pq_field *field);

/* A file that holds `field` gives it this element. Its id is dropped if they disagree. */
void pq_out_field_compare_id(const pq_field *field, const pq_element *stored);

/* Drops those of a field and of all beneath it, after which comparing changes nothing. */
void pq_out_field_drop_ids(const pq_field *field);
