/* A small file can call for a vast report: by a long name that is repeated for every chunk, say. It
 * is refused before it can fill the disk. */
#pragma once

#include "inspect/output.h"
#include "view/view.h"

/* The most text that a report may have: as much as a row may. */
uint64_t pq_report_limit(const pq_view *view);

/* The same for one that shows all of `stored_bytes` of a file, such as its footer. It is raised in
 * proportion, so that a file is not refused merely for being large. */
uint64_t pq_report_limit_for(const pq_view *view, uint64_t stored_bytes);

PQ_CHECKED pq_status pq_report_check_size(uint64_t bytes, uint64_t limit, pq_error *err);

/* Call it as a report grows. It flushes `out`, and fails if that does or is over the limit. */
PQ_CHECKED pq_status pq_report_may_go_on(pq_output *out, uint64_t limit, const pq_cancel *cancel,
                                         pq_error *err);

/* Takes a lease on the memory that a report works in, unless that is little. The caller ends it. */
PQ_CHECKED pq_status pq_report_take_lease(const pq_view *view, pq_lease *lease, uint64_t bytes,
                                          const pq_cancel *cancel, pq_error *err);
