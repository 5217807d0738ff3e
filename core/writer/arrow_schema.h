/* The key ARROW:schema, which alone records a time zone's name, a duration or a categorical. */
#pragma once

#include "view/view.h"

/* Adds the value for a view's columns, made from the value in one of its files, whose schema is
 * `stored`. False if that is damaged, or if the view changes the form of a column. */
bool pq_arrow_schema_project(pq_bytes value, const pq_field *stored, const pq_view_shape *shape,
                             pq_buffer *out);
