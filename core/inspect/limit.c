#include "inspect/limit.h"

#include "inspect/human.h"

/* metadata.json is about ten times its footer. */
enum { MOST_TEXT_PER_STORED_BYTE = 32 };

#define LEAST_LEASED_BYTES (2 * PQ_MIB)

uint64_t pq_report_limit(const pq_view *view)
{
    return PQ_MAX(pq_table_runtime(pq_view_shape_of(view)->table)->settings.max_page_bytes, PQ_MIB);
}

uint64_t pq_report_limit_for(const pq_view *view, uint64_t stored_bytes)
{
    return PQ_MAX(pq_report_limit(view), MOST_TEXT_PER_STORED_BYTE * stored_bytes);
}

pq_status pq_report_check_size(uint64_t bytes, uint64_t limit, pq_error *err)
{
    if (bytes <= limit)
        return PQ_OK;
    return pq_fail(err, PQ_LIMIT, "the report is over the limit of %s (-o max_page)",
                   pq_human_bytes(limit).text);
}

pq_status pq_report_may_go_on(pq_output *out, uint64_t limit, const pq_cancel *cancel,
                              pq_error *err)
{
    PQ_TRY(pq_report_check_size(pq_output_size(out), limit, err));
    pq_output_flush(out);
    PQ_TRY(pq_output_check(out, err));
    return pq_cancel_check(cancel, err);
}

pq_status pq_report_take_lease(const pq_view *view, pq_lease *lease, uint64_t bytes,
                               const pq_cancel *cancel, pq_error *err)
{
    pq_budget *budget = pq_table_runtime(pq_view_shape_of(view)->table)->budget;
    return bytes < LEAST_LEASED_BYTES
               ? PQ_OK
               : pq_lease_take(budget, lease, (pq_lease_size){.buffer_bytes = bytes}, cancel, err);
}
