/* Hand-made values and batches, and their text. */
#pragma once

#include "support/unit.h"
#include "text/rows.h"
#include "text/value.h"

/* A literal that may hold NULs. */
#define BYTES(literal) ((pq_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})
#define BYTES_OF(variable) ((pq_bytes){(const uint8_t *)&(variable), sizeof(variable)})

extern const pq_type int32_type, string_type, binary_type;

void assert_value(const pq_type *type, pq_bytes value, pq_notation notation, const char *expected);

/* Copies with slack, as vectors have. */
void *padded(pq_arena *arena, const void *data, size_t size);
pq_bytes padded_bytes(pq_arena *arena, pq_bytes bytes);

pq_field leaf_field(const char *name, pq_type type, uint8_t def, uint8_t rep, uint32_t number);
pq_field group_field(const char *name, pq_shape shape, uint8_t def, uint8_t rep, pq_field *children,
                     uint32_t child_count);

/* Levels are strings of digits; `rep` may be NULL. The values count up from 1. */
pq_vector counting_vector(pq_arena *arena, const pq_field *leaf, const char *def, const char *rep);

typedef struct {
    pq_text_format format;
    uint64_t max_row_bytes; /* 0 for no limit */
    pq_buffer text;         /* these three are the result */
    size_t rows;
    pq_error err;
} rendering;

#define AUTO_RENDERING __attribute__((cleanup(rendering_free)))
void rendering_free(rendering *job);

/* Writes the rows of one column, and asserts that measuring them ends the same way. */
pq_status render_column(rendering *job, const pq_field *field, const pq_vector *vectors,
                        size_t rows);

void assert_column(pq_text_format format, const pq_field *field, const pq_vector *vectors,
                   size_t rows, const char *expected);
