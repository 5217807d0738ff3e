/* The inside of verify. Each check adds its faults to a list, and fails only if it cannot go on. */
#pragma once

#include "inspect/anatomy.h"
#include "inspect/human.h"
#include "inspect/tally.h"

/* The check of one leaf, or of the rows of one column, in one row group. */
typedef struct {
    const pq_file *file;
    size_t group;
    const pq_field *field;
    const pq_cancel *cancel;
    pq_buffer faults; /* messages, each with a NUL after it */
} pq_check;

/* verify.c: the first takes a message that has its place; the second adds the place. */
void pq_check_keep(pq_check *check, const char *message);
void pq_check_fault(pq_check *check, const char *format, ...) PQ_PRINTF(2, 3);

/* Keeps a failure that is the file's fault and gives PQ_OK; gives any other back. */
PQ_CHECKED pq_status pq_check_absorb(pq_check *check, pq_status status, const pq_error *err);

/* verify_chunk.c */
PQ_CHECKED pq_status pq_check_chunk(pq_check *check, pq_error *err);

/* verify_rows.c: for a column whose values can be at fault in ways that no leaf shows. */
bool pq_check_needs_rows(const pq_field *column);
PQ_CHECKED pq_status pq_check_rows(pq_check *check, pq_error *err);

/* verify_claims.c. `source` starts the message: "the footer", "the column index, of ...". */
void pq_check_statistics(pq_check *check, const char *source, const pq_statistics *stated,
                         const pq_tally *actual);
bool pq_check_needs_signed(const pq_check *check); /* whether the above may look at that order */

/* `first_row` is the number of rows that start before the page. */
void pq_check_page(pq_check *check, const pq_anatomy *anatomy, const pq_stored_page *page,
                   uint64_t first_row, const pq_tally *actual);
void pq_check_page_index(pq_check *check, const pq_anatomy *anatomy);

pq_phrase pq_check_quote(const pq_check *check, pq_bytes value);
