/* The segments of a span, in order, planned when they are first looked at. A remote dataset's files
 * are planned several at a time. A fault waits until the segments before it have been taken. */
#pragma once

#include "base/array.h"
#include "view/plan.h"
#include "view/shortlist.h"

/* Set the first four members, and zero the rest. For one thread at a time. */
typedef struct {
    const pq_view *view; /* borrowed */
    pq_span span;
    bool columns;
    pq_trace *trace;

    /* The view's, which are found before the first part is begun. */
    pq_mask *mask;
    pq_shortlist *shortlist;
    bool may_fetch_gaps; /* between small row groups, since no limit on bytes could be passed */

    PQ_ARRAY(pq_segment *) ready; /* references to segments, from `taken` on */
    size_t taken;
    struct pq_pending_plan *plans;    /* of the parts that come next */
    size_t parts_begun, parts_passed; /* the second counts those off the shortlist too */
    pq_cost cost;                     /* of the parts that are done with */

    /* For pq_scan_allow_footers(). */
    uint64_t allowed_footer_bytes, popped_footer_bytes;
    size_t last_popped_part;
    bool is_out_of_room; /* which is why there is no segment at the front */
} pq_queue;

/* The segment that is `depth` from the front, borrowed; NULL if there are not so many. Past
 * the front it is also NULL if the footers on the way there would not fit in memory together. */
PQ_CHECKED pq_status pq_queue_peek(pq_queue *queue, size_t depth, const pq_cancel *cancel,
                                   pq_segment **out, pq_error *err);

/* How many can be looked at with no more planning. */
size_t pq_queue_ready(const pq_queue *queue);
pq_segment *pq_queue_at(const pq_queue *queue, size_t depth); /* one of those, borrowed */

void pq_queue_pop(pq_queue *queue);
void pq_queue_free(pq_queue *queue);
