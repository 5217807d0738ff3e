/* Tables of what sort/ and group/ give, whose rows are in one scratch file.
 *
 * Such a table has the very fields of its model, so tests and headings that were made for the model
 * work on it as they are. Its file holds only the columns that were needed. */
#pragma once

#include "table/table.h"

/* A model with new columns and no parts. It takes over `arena`, where `root` lies. `origins` is
 * there too, and has for each column the field of `source` whose values it holds, or NULL. */
PQ_FRESH pq_table *pq_table_of_columns(const pq_table *source, const pq_field *root,
                                       const pq_field *const *origins, pq_arena *arena,
                                       pq_version version);

typedef struct {
    const pq_file *file;
    const pq_field *const *columns; /* the model's field for each of the file's, by address */
    const pq_table *source;         /* that the rows were read from, */
    const bool *parts_read;         /* and which of its parts gave any */
    pq_version version;
} pq_derived_rows;

/* It copies the arrays. */
PQ_FRESH pq_table *pq_table_derive(const pq_table *model, pq_derived_rows rows);

const pq_table *pq_table_source(const pq_table *table); /* the source's own; it may be this one */

/* Follows a field of any table back to the source's own table, which `*table` becomes. NULL if its
 * values were computed, as a sum's are. */
const pq_field *pq_table_origin(const pq_table **table, const pq_field *field);

/* Of a derived table: whether a part of the source's own table gave rows to it. */
bool pq_table_draws_on(const pq_table *table, size_t part);
