/* Making text safe for a format. Every text needs PQ_SLACK after it. */
#pragma once

#include "text/workspace.h"

typedef enum {
    PQ_TO_BYTES, /* byte arrays as they are stored, whatever their type */
    PQ_TO_TEXT,
    PQ_TO_JSON,
    PQ_TO_CSV,
    PQ_TO_TSV,
    PQ_TO_LINES, /* as TSV, but never meant for a spreadsheet */
} pq_target;

typedef struct pq_escaping pq_escaping;

extern const pq_escaping pq_json_escaping;   /* for the inside of a string */
extern const pq_escaping pq_binary_escaping; /* \xNN */

PQ_CHECKED pq_status pq_escape(const pq_workspace *work, const pq_escaping *escaping, pq_bytes text,
                               pq_buffer *out, pq_error *err);

/* Cells that need no escape stay where they are. The others move to scratch. */
PQ_CHECKED pq_status pq_cells_escape(pq_workspace *work, const pq_escaping *escaping,
                                     pq_cell *cells, size_t count, pq_error *err);

/* Turns cells of plain text into JSON strings, or into fields of CSV or TSV. If they are `numeric`,
 * a spreadsheet is left to read a minus sign before a digit. */
PQ_CHECKED pq_status pq_cells_finish(pq_workspace *work, pq_target target, bool numeric,
                                     pq_cell *cells, size_t count, pq_error *err);

/* Whether pq_cells_finish could change a kernel's text, which is letters, digits and + - . : */
bool pq_finish_affects_kernels(const pq_workspace *work, pq_target target);
