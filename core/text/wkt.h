/* Geometry: from well-known binary to well-known text. */
#pragma once

#include "text/workspace.h"

/* Reads ISO WKB in either byte order, with Z, M or both. */
PQ_CHECKED pq_status pq_wkt_write(const pq_workspace *work, pq_bytes wkb, pq_buffer *out,
                                  pq_error *err);
