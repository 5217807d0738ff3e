/* An array of values of any one type, as cells for any target. */
#pragma once

#include "text/escape.h"

/* JSON's null. A cell whose `data` is this one's stands for a missing value. */
extern const pq_cell pq_null_cell;

typedef struct {
    const pq_type *type;
    const void *values; /* as in a vector, with slack */
    size_t count;
} pq_values_run;

/* The cells point into the values or into scratch. With `sizes_only`, they may point nowhere. */
PQ_CHECKED pq_status pq_cells_render(pq_workspace *work, pq_values_run run, pq_target target,
                                     bool sizes_only, pq_cell *cells, pq_error *err);

/* Adds the text of one value, which has slack and the right size. */
PQ_CHECKED pq_status pq_cell_write(pq_workspace *work, const pq_type *type, pq_bytes value,
                                   pq_target target, pq_buffer *out, pq_error *err);

typedef struct {
    uint64_t bytes; /* with their quotes */
    uint64_t bound; /* under a power of two if every size is, and no cell is quoted */
} pq_cells_total;

pq_cells_total pq_cells_sum(const pq_cell *cells, size_t count);
