/* The files that describe a view. Each adds its text to `out` and flushes that as it goes, is
 * deterministic, and is safe for any thread. One that is too large fails with PQ_LIMIT: see
 * limit.h. A report may take a lease, so its caller must hold none. */
#pragma once

#include "inspect/output.h"
#include "text/rows.h"
#include "view/view.h"

typedef pq_status pq_report(const pq_view *view, const pq_cancel *cancel, pq_output *out,
                            pq_error *err);

/* Where a report stopped. Zeroed, it is at the start; the other members are the report's own. */
typedef struct {
    bool is_at_end;
    size_t groups_left;
    size_t next_group_offset; /* in the footer */
    bool has_unknown_fields;
} pq_report_bookmark;

/* Goes on from the bookmark, until `out` has at least `enough_bytes` or the report ends. */
typedef pq_status pq_report_instalment(const pq_view *view, pq_report_bookmark *bookmark,
                                       uint64_t enough_bytes, const pq_cancel *cancel,
                                       pq_output *out, pq_error *err);

/* From footers alone. */
PQ_CHECKED pq_report pq_report_schema_txt, pq_report_schema_json;
PQ_CHECKED pq_report pq_report_stats_txt, pq_report_stats_json;

/* Of any view: its first rows, which are all that it reads. */
enum { PQ_HEAD_ROWS = 20 };
PQ_CHECKED pq_report pq_report_head_txt;

/* Of any view: exact figures of its own rows, all of which they read. */
PQ_CHECKED pq_report pq_report_profile_txt, pq_report_profile_json;

/* Of the whole view of a single file, from its footer alone. */
PQ_CHECKED pq_report pq_report_layout_txt;
PQ_CHECKED pq_report_instalment pq_report_metadata_json;

/* Of any view. It prunes and runs the filter, so it reads the pages of the filter's columns. */
PQ_CHECKED pq_report pq_report_explain_txt;

/* Of one column in one row group: every page of each of its leaves. It reads page headers. */
PQ_CHECKED pq_report pq_report_pages_txt;

/* Of one column in one row group that has one leaf. The first answers from the footer. */
PQ_CHECKED pq_status pq_report_has_dictionary(const pq_view *view, const pq_cancel *cancel,
                                              bool *out, pq_error *err);
PQ_CHECKED pq_status pq_report_dictionary_csv(const pq_view *view, const pq_text_options *options,
                                              const pq_cancel *cancel, pq_output *out,
                                              pq_error *err);
