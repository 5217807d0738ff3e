/* Request headers that the user supplies. */
#pragma once

#include "base/buffer.h"

/* Adds each "Name: value" of `text` to `headers`, as a line ended by LF. Blank lines, comments, and
 * headers that would change what a range means are left out. An error never quotes the text. */
PQ_CHECKED pq_status pq_header_file_parse(pq_bytes text, pq_buffer *headers, pq_error *err);

/* Whether a value can go in a header with no way to start another. */
bool pq_header_value_is_safe(pq_bytes value);
