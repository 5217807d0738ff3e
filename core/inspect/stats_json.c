#include "inspect/json.h"
#include "inspect/reports.h"
#include "inspect/summary.h"
#include "inspect/wording.h"
#include "table/logged.h"

static const char *const BOUND_KINDS[] = {
    [PQ_BOUND_NO_VALUES] = "no_values",     [PQ_BOUND_EXACT] = "exact",
    [PQ_BOUND_UNCONFIRMED] = "unconfirmed", [PQ_BOUND_TRUNCATED] = "truncated",
    [PQ_BOUND_DISTRUSTED] = "distrusted",   [PQ_BOUND_ABSENT] = "absent",
    [PQ_BOUND_MIXED] = "mixed_types",
};

static void put_names(pq_json *json, const pq_column_summary *column)
{
    PQ_AUTO_BUFFER pq_buffer text = {0};
    pq_field_path(column->field, &text);
    pq_json_bytes(json, "name", pq_buffer_bytes(&text));
    text.size = 0;
    pq_field_tree_path(column->field, &text);
    pq_json_bytes(json, "path", pq_buffer_bytes(&text));
    text.size = 0;
    pq_word_type(column->field, &text);
    pq_json_bytes(json, "type", pq_buffer_bytes(&text));
}

static void put_storage(pq_json *json, const pq_column_summary *column)
{
    pq_json_open_flat(json, "codecs", '[');
    for (unsigned n = 0; n < 32; n++)
        if (column->codecs >> n & 1)
            pq_json_text(json, NULL, pq_codec_name((pq_codec)n));
    pq_json_close(json, ']');
    pq_json_open_flat(json, "encodings", '[');
    for (unsigned n = 0; n < 32; n++)
        if (column->encodings >> n & 1)
            pq_json_text(json, NULL, pq_encoding_name((pq_encoding)n));
    pq_json_close(json, ']');
    pq_json_count(json, "compressed_bytes", column->compressed_bytes);
    pq_json_count(json, "uncompressed_bytes", column->uncompressed_bytes);
}

/* A script that reads `min` or `nulls` and no more must not get a figure that may be false. */
static void put_bound(pq_json *json, const char *key, const pq_type *type, pq_bound bound)
{
    if (bound.value.data && bound.kind != PQ_BOUND_DISTRUSTED)
        pq_json_value(json, key, type, bound.value);
    else
        pq_json_null(json, key);
}

static void put_column(pq_json *json, const pq_column_summary *column)
{
    const pq_range_facts *facts = &column->range.facts;
    pq_json_open(json, NULL, '{');
    put_names(json, column);
    put_storage(json, column);
    pq_json_count(json, "values", column->values);
    pq_json_count(json, "nulls", facts->null_doubt ? -1 : facts->nulls);
    pq_json_count(json, "nans", facts->nans);
    pq_json_count(json, "distinct", column->distinct);
    put_bound(json, "min", &column->field->type, facts->min);
    put_bound(json, "max", &column->field->type, facts->max);
    pq_json_text(json, "min_kind", BOUND_KINDS[facts->min.kind]);
    pq_json_text(json, "max_kind", BOUND_KINDS[facts->max.kind]);
    pq_json_text(json, "bounds_doubt", facts->doubt);
    pq_json_text(json, "nulls_doubt", facts->null_doubt);
    pq_json_text(json, "sorted", pq_range_order(&column->range));
    pq_json_count(json, "chunks", column->chunks);
    pq_json_count(json, "page_indexes", column->page_indexes);
    pq_json_count(json, "bloom_filters", column->bloom_filters);
    pq_json_count(json, "encrypted_chunks", column->keys.encrypted);
    pq_json_count(json, "locked_chunks", column->keys.locked);
    pq_json_open_flat(json, "key_ids", '[');
    for (size_t i = 0; i < column->keys.ids.count; i++)
        pq_json_text(json, NULL, column->keys.ids.items[i]);
    pq_json_close(json, ']');
    pq_json_count(json, "damaged_chunks", column->damaged);
    pq_json_close(json, '}');
}

pq_status pq_report_stats_json(const pq_view *view, const pq_cancel *cancel, pq_output *out,
                               pq_error *err)
{
    PQ_AUTO_SUMMARY pq_summary summary = {0};
    PQ_TRY(pq_summarize(view, cancel, &summary, err));

    pq_json json = {.output = out};
    pq_json_open(&json, NULL, '{');
    pq_json_text(&json, "describes", summary.of_source ? "source" : "view");
    pq_json_count(&json, "rows", summary.rows);
    if (pq_table_snapshot(summary.shape->table))
        pq_json_count(&json, "deleted_rows", summary.deleted_rows);
    pq_json_count(&json, "row_groups", summary.groups);
    pq_json_count(&json, "files", summary.files);
    pq_json_count(&json, "skipped_files", summary.skipped_files);
    pq_json_count(&json, "file_bytes", summary.file_bytes);
    pq_json_count(&json, "compressed_bytes", summary.compressed_bytes);
    pq_json_count(&json, "uncompressed_bytes", summary.uncompressed_bytes);
    pq_json_open_flat(&json, "created_by", '[');
    for (size_t i = 0; i < summary.writer_count; i++)
        pq_json_bytes(&json, NULL, summary.writers[i]);
    pq_json_close(&json, ']');
    pq_json_bool(&json, "legacy_calendar", summary.legacy_calendar);
    pq_json_open(&json, "columns", '[');
    for (size_t i = 0; i < summary.column_count; i++)
        put_column(&json, &summary.columns[i]);
    pq_json_close(&json, ']');
    pq_json_close(&json, '}');
    return PQ_OK;
}
