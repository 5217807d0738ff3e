/* The inside of a column, for column.c and keep.c. */
#pragma once

#include "parquet/encoding/values.h"
#include "reader/chunk_private.h"
#include "reader/column.h"

struct pq_column {
    pq_chunk *chunk;
    pq_dictionary *dictionary;

    /* Where it stands: before `row`, with `left` entries of this page to come. */
    pq_located_page place;
    uint64_t row, left;
    pq_levels rep, def;
    pq_values values;

    /* A row ends where the next begins, so repetition levels are decoded ahead of the rest. */
    pq_buffer ahead;
    size_t ahead_at;

    /* The vector being made. */
    pq_buffer rep_out, def_out, values_out, indices_out;
    size_t entries, count;
    pq_buffer held; /* references to earlier pages that its values point into */
};
