/* One pass of a sort over a view, for sort.c and top.c. */
#pragma once

#include "sort/results_private.h"
#include "sort/row.h"

/* The memory for each of a sort's first rows, whose key and position are held a few times over. */
enum { PQ_TOP_ROW_BYTES = 1024 };

typedef struct {
    pq_keys *columns; /* one for each of the sort's keys */
    pq_keys joined;
    pq_row_packer packer;
    pq_buffer key;
} pq_sort_worker;

/* A record's key is its row's keys and then its position, which makes the sort stable. Its value is
 * the packed row. */
typedef struct {
    const pq_own_stage *stage;
    pq_view *view;        /* resolved; the columns that are kept, and then any other keys */
    pq_out_schema all;    /* of that view */
    pq_out_schema kept;   /* of its first columns */
    pq_key_codec *codecs; /* for each key */
    pq_references held;
    pq_sorter *sorter;
    pq_sort_worker *workers;
    unsigned worker_count;
    uint64_t admitted_bytes;
} pq_sort_pass;

#define PQ_AUTO_PASS __attribute__((cleanup(pq_sort_pass_free)))

/* `out` starts zeroed. Only `request`'s first `column_count` columns are kept. */
PQ_CHECKED pq_status pq_sort_pass_start(const pq_stage_request *request, size_t column_count,
                                        const pq_cancel *cancel, pq_sort_pass *out, pq_error *err);
void pq_sort_pass_free(pq_sort_pass *pass);

/* Adds to the sorter the rows of the pass's view, or of one that has fewer. `parts_read` is as in a
 * fold. */
PQ_CHECKED pq_status pq_sort_pass_read(pq_sort_pass *pass, const pq_view *view, bool *parts_read,
                                       const pq_cancel *cancel, pq_error *err);

/* The position that a key ends with. */
pq_position pq_sort_key_position(pq_bytes key);

/* top.c: the view of `whole`, narrowed to the first `request->rows` rows of the sort. */
PQ_CHECKED pq_status pq_sort_find_top(const pq_stage_request *request, pq_sort_pass *whole,
                                      const pq_cancel *cancel, pq_view **out, pq_error *err);

/* zones.c: where the first rows of a sort are likeliest to be, by the statistics of its first key.
 * It is only a guess, so nothing is lost if they are false. */
typedef PQ_ARRAY(pq_span) pq_spans;

/* Adds up to `most` spans that lie apart, the likeliest first, each meant to hold `rows`. */
PQ_CHECKED pq_status pq_sort_find_zones(const pq_sort_pass *pass, uint64_t rows, size_t most,
                                        const pq_cancel *cancel, pq_spans *out, pq_error *err);
