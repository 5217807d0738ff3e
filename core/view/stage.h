/* Steps that give rows in a new order, or new rows: sort/ and group/.
 *
 * A view after such a step is pending. It knows its columns, and can be narrowed further, but
 * cannot be scanned. Resolving it has the step write a derived table, and repeats the later steps
 * on that. So a sort is made only of the columns and rows that the whole path turns out to need. */
#pragma once

#include "view/view.h"

typedef struct {
    const pq_field *field;
    bool descending;
} pq_sort_key;

typedef struct pq_stage pq_stage;

typedef struct {
    const pq_stage *stage;
    pq_view *input; /* a reference; it may be pending too */
    uint64_t rows;  /* only the first so many of the result are needed, at least 1; or UINT64_MAX */

    /* Of a sort: the table's own fields that must be kept, none within another, by address. */
    PQ_ARRAY(const pq_field *) columns;
    size_t later_steps; /* that are left to repeat on the result */
} pq_stage_request;

#define PQ_AUTO_REQUEST __attribute__((cleanup(pq_stage_request_free)))
void pq_stage_request_free(pq_stage_request *request);

/* The first member of a shared object that core/sort makes. Frozen. */
struct pq_stage {
    /* Gives the whole view of the derived table. */
    pq_status (*make)(const pq_stage_request *request, const pq_cancel *cancel, pq_view **out,
                      pq_error *err);
    /* Adds a sentence on what `make` would do. It is yet to be escaped. */
    void (*describe)(const pq_stage_request *request, pq_buffer *out);

    const char *text;        /* as typed */
    const pq_table *table;   /* of a group: its result, with no rows yet; NULL for a sort */
    bool is_total;           /* a group with no key, which has a row even if its input has none */
    const pq_sort_key *keys; /* of a sort */
    size_t key_count;
    const pq_field *const *fields; /* of the input, that it reads for itself */
    size_t field_count;
};

PQ_CHECKED pq_status pq_view_with_stage(const pq_view *view, const pq_stage *stage, pq_view **out,
                                        pq_error *err);

/* The whole view of a derived table. */
PQ_FRESH pq_view *pq_view_of_result(const pq_table *table, const pq_view *input);

typedef enum {
    PQ_FOR_COUNT,     /* so its columns need not be there */
    PQ_FOR_ANY_ORDER, /* its rows, in whatever order is quickest */
    PQ_FOR_ROWS,
    PQ_FOR_CELLS, /* its rows, with _row and _file too, which a cell's name may ask for */
} pq_view_use;

/* Gives a view with the same headings that is not pending, which may be `view` itself. It may read
 * all of the source and take leases, so the caller must hold none. */
PQ_CHECKED pq_status pq_view_resolve(const pq_view *view, pq_view_use use, const pq_cancel *cancel,
                                     pq_view **out, pq_error *err);

/* What resolving a pending view would ask of its last stage. `out` starts zeroed. */
PQ_CHECKED pq_status pq_view_stage_request(const pq_view *view, pq_view_use use,
                                           pq_stage_request *out, pq_error *err);

/* Whether a view has any row. It makes no group whose input can tell. */
PQ_CHECKED pq_status pq_view_has_rows(const pq_view *view, const pq_cancel *cancel, bool *out,
                                      pq_error *err);

/* The view as it was before its first stage, borrowed. */
const pq_view *pq_view_before_stages(const pq_view *view);
