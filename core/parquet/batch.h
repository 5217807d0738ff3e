/* Rows of a view, from one row group, as vectors. Only the rows that match are in them. */
#pragma once

#include "parquet/schema.h"
#include "parquet/vector.h"

typedef struct {
    /* With this file's levels and types, so it may differ from one batch to the next. It may be a
     * struct's field, and is then null wherever the definition level is under its `def`. */
    const pq_field *field;
    const pq_vector *vectors; /* leaf n's is vectors[n - field->first_leaf] */
} pq_batch_column;

typedef struct {
    size_t rows;
    size_t column_count;
    const pq_batch_column *columns;

    /* Changes when the fields do. What was worked out from them is good until then. */
    uint64_t generation;

    /* Row n of the batch is this row of its file: first_row + (selection ? selection[n] : n). */
    uint64_t first_row;
    const uint32_t *selection;
} pq_batch;

static inline uint64_t pq_batch_row(const pq_batch *batch, size_t row)
{
    return batch->first_row + (batch->selection ? batch->selection[row] : row);
}
