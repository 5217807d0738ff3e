/* What a profile takes of a value besides the value, or in place of it. */
#pragma once

#include "base/array.h"
#include "parquet/batch.h"

typedef PQ_ARRAY(int64_t) pq_lengths;

/* These replace what `out` holds: with the characters of each text, or the elements of each list or
 * map. A null has no length. */
void pq_measure_texts(const pq_vector *texts, pq_lengths *out);
void pq_measure_lists(const pq_batch_column *column, pq_lengths *out);

/* Puts, in place of each long binary value, its kind, size and digest: <PNG 27 KB sha256:...>. Says
 * whether there was one. */
bool pq_vector_digest(pq_vector *vector, const pq_type *type, pq_arena *arena);
#define PQ_DIGEST_MARK " sha256:"
