/* Pieces of example queries, made from a view's own columns and from footers alone. They are
 * escaped so that a shell needs no quotes for them. */
#pragma once

#include "view/view.h"

/* A column that can be tested, and a value that it holds. */
PQ_CHECKED pq_status pq_example_test(const pq_view *view, const pq_cancel *cancel,
                                     pq_buffer *column, pq_buffer *value, pq_error *err);

/* One or two columns, for select/. */
void pq_example_columns(const pq_view_shape *shape, pq_buffer *out);

/* A column of media structs; false if there is none. */
bool pq_example_media(const pq_view_shape *shape, pq_buffer *out);

/* The test, for where/, that a key=value folder passes. */
void pq_example_partition(const char *folder, pq_buffer *out);

/* A printable path, in quotes if a shell needs them. */
void pq_example_path(const char *path, pq_buffer *out);

/* Adds the name of a column that can be sorted by. */
void pq_example_key(const pq_view_shape *shape, pq_buffer *out);
