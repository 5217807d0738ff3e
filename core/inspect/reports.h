/* The files that describe a view. Each adds its whole text to `out`, is deterministic, and is safe
 * for any thread. One that would be larger than a page may be fails with PQ_LIMIT. */
#pragma once

#include "text/rows.h"
#include "view/view.h"

typedef pq_status pq_report(const pq_view *view, const pq_cancel *cancel, pq_buffer *out,
                            pq_error *err);

/* From footers alone. */
PQ_CHECKED pq_report pq_report_schema_json, pq_report_stats_txt, pq_report_stats_json;

/* Of the whole view of a single file, from its footer alone. */
PQ_CHECKED pq_report pq_report_metadata_json, pq_report_layout_txt;

/* The size of metadata.json, which is ten times the footer's, without holding its text. */
PQ_CHECKED pq_status pq_report_metadata_size(const pq_view *view, const pq_cancel *cancel,
                                             uint64_t *bytes, pq_error *err);

/* Of any view. It prunes and runs the filter, so it reads the pages of the filter's columns. */
PQ_CHECKED pq_report pq_report_explain_txt;

/* Of one column in one row group: every page of each of its leaves. It reads page headers. */
PQ_CHECKED pq_report pq_report_pages_txt;

/* Of one column in one row group that has one leaf. The first answers from the footer. */
PQ_CHECKED pq_status pq_report_has_dictionary(const pq_view *view, const pq_cancel *cancel,
                                              bool *out, pq_error *err);
PQ_CHECKED pq_status pq_report_dictionary_csv(const pq_view *view, const pq_text_options *options,
                                              const pq_cancel *cancel, pq_buffer *out,
                                              pq_error *err);
