/* Columns' names as they stand in paths. */
#pragma once

#include "parquet/schema.h"

/* Sets the tree_name of each: `/ % , : = .`, control bytes and a leading `-` or `~` become %XX;
 * an empty, repeated or over-long name gets a suffix that depends only on these siblings. */
void pq_names_assign(pq_field *siblings, size_t count, pq_arena *arena);

/* Replaces `out` with those escapes of `name`. False if it had to stop between characters to stay
 * within `limit`. */
bool pq_name_escape(pq_bytes name, size_t limit, pq_buffer *out);

/* The child of `parent` with this tree name, however its escapes are spelled, or NULL. One that
 * a dataset's files spell in different cases is found in any case. */
const pq_field *pq_field_child(const pq_field *parent, pq_bytes typed);

/* These take stored names, and know the cases of Unicode's letters, where those are of one size. */
bool pq_names_equal_but_for_case(pq_bytes a, pq_bytes b);
uint64_t pq_name_hash_any_case(pq_bytes name, uint64_t seed);
