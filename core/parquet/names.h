/* Columns' names as they stand in paths. */
#pragma once

#include "parquet/schema.h"

/* Sets the tree_name of each: `/ % , : = .`, control bytes and a leading `-` or `~` become %XX;
 * an empty, repeated or over-long name gets a suffix that depends only on these siblings. */
void pq_names_assign(pq_field *siblings, size_t count, pq_arena *arena);

/* The child of `parent` with this tree name, however its escapes are spelled, or NULL. */
const pq_field *pq_field_child(const pq_field *parent, pq_bytes typed);
