/* A report's text, to be read at any offset. Most are written whole before the first read. One that
 * comes in instalments is written as far as it has been read. Shared, and safe for any thread. */
#pragma once

#include "inspect/reports.h"
#include "textfile/textfile.h"

typedef struct pq_report_body pq_report_body;

/* Takes over a finished output, and leaves it zeroed. */
PQ_FRESH pq_report_body *pq_report_body_whole(pq_output *text);

/* Nothing is written yet. Both pointers are borrowed. */
PQ_FRESH pq_report_body *pq_report_body_in_instalments(pq_report_instalment *write,
                                                       const pq_view *view,
                                                       pq_disk_cache *disk_cache);

/* Writes the text up to `end`, or to its own end. After a failure the next call tries again. */
PQ_CHECKED pq_status pq_report_body_extend(pq_report_body *body, uint64_t end,
                                           const pq_cancel *cancel, pq_error *err);

bool pq_report_body_size(pq_report_body *body, uint64_t *size); /* false until it is all written */
bool pq_report_body_is_in_memory(pq_report_body *body);         /* all written, and none on disk */

/* As pq_stream_read(). It never waits or fails if the body is in memory. */
PQ_CHECKED pq_status pq_report_body_read(pq_report_body *body, uint64_t offset, size_t size,
                                         bool eager, const pq_cancel *cancel, pq_loan *out,
                                         pq_error *err);
