/* The text of a few rows, rendered together. */
#pragma once

#include "text/plan.h"

/* A wider row is rendered in bands of this many columns. */
enum { PQ_BAND_COLUMNS = 32 };

/* Adds the next `rows` rows of the plan's leaves to `out`, unless it is NULL, and gives their
 * length. It adds nothing if it fails, as it does when they are over the workspace's limit. */
PQ_CHECKED pq_status pq_strip_render(pq_workspace *work, pq_render_node *row, size_t rows,
                                     pq_buffer *out, uint64_t *bytes, pq_error *err);
