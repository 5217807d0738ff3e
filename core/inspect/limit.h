/* A report is made whole in memory, and a small file can call for a vast one: by a long name that
 * is repeated for every chunk, say. So a report has the limit that a row has. */
#pragma once

#include "inspect/human.h"
#include "view/view.h"

/* Call it as a report grows, with the bytes that it has so far. */
PQ_CHECKED static inline pq_status pq_report_may_go_on(const pq_view *view, uint64_t bytes,
                                                       const pq_cancel *cancel, pq_error *err)
{
    uint64_t limit = pq_table_runtime(pq_view_shape_of(view)->table)->settings.max_page_bytes;
    if (bytes > PQ_MAX(limit, PQ_MIB))
        return pq_fail(err, PQ_LIMIT, "the report is over the limit of %s (-o max_page)",
                       pq_human_bytes(PQ_MAX(limit, PQ_MIB)).text);
    return pq_cancel_check(cancel, err);
}
