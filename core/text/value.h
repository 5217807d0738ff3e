/* One value as text, for reports and messages. Rows use the same code, a column at a time. */
#pragma once

#include "parquet/type.h"

typedef enum {
    PQ_AS_TEXT, /* a cell's text, before any quoting */
    PQ_AS_JSON,
} pq_notation;

/* Adds a value, which needs no slack after it. Fails only on one that is malformed: the wrong size
 * for its type, or bad geometry. */
PQ_CHECKED pq_status pq_value_write(const pq_type *type, pq_bytes value, pq_notation notation,
                                    pq_buffer *out, pq_error *err);

/* Adds a JSON string with its quotes. Bytes that are not UTF-8 become U+FFFD. */
void pq_json_string(pq_bytes text, pq_buffer *out);
