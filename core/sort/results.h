/* sort/ and group/, and the tables that they have lately made. Safe for any thread. */
#pragma once

#include "view/stage.h"

typedef struct pq_results pq_results;

typedef struct {
    /* Is asked before a view is read to its end, and may refuse. It adds what that would fetch to
     * `*bytes`, which has the same for the earlier scans of this sort or group. */
    pq_status (*admit)(void *context, const pq_view *view, uint64_t *bytes, const pq_cancel *cancel,
                       pq_error *err);
    void *context;
} pq_results_options;

PQ_FRESH pq_results *pq_results_new(pq_results_options options);
void pq_results_free(pq_results *results); /* once none of its views will be resolved again */

/* These take a path component as typed, as pq_view_where() does, and give a pending view. */
PQ_CHECKED pq_status pq_view_sort(pq_results *results, const pq_view *view, const char *text,
                                  pq_view **out, pq_error *err);
PQ_CHECKED pq_status pq_view_group(pq_results *results, const pq_view *view, const char *text,
                                   pq_view **out, pq_error *err);
