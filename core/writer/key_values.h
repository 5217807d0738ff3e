/* The sources' key-value metadata, of which the output keeps what is still true. */
#pragma once

#include "parquet/thrift_writer.h"
#include "view/view.h"

/* Zero it to begin. */
typedef struct {
    /* Of the first file noted: a copy of its pairs, and its rows. */
    pq_key_value *first;
    size_t count;
    uint64_t first_rows;
    pq_arena arena;

    bool *shared; /* for each of those pairs: whether every file noted has it too */
    size_t files, last_part;
    bool columns_differ;    /* in some file, from the output's */
    pq_buffer arrow_schema; /* for the output's columns; empty unless every file gives the same */
} pq_key_values;

/* Notes a part that rows came from. Parts come in order, and may repeat. */
PQ_CHECKED pq_status pq_key_values_note(pq_key_values *pairs, const pq_view_shape *shape,
                                        size_t part, const pq_cancel *cancel, pq_error *err);

/* Puts the list as field `id`, unless it is empty. `schema` and `rows` are the output's. */
void pq_key_values_put(const pq_key_values *pairs, const pq_schema *schema, uint64_t rows,
                       pq_thrift_writer *t, int id);
void pq_key_values_free(pq_key_values *pairs);
