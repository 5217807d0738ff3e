/* profile.json: the figures, for a script. */
#include "inspect/json.h"
#include "inspect/limit.h"
#include "inspect/profile/profile.h"
#include "inspect/reports.h"
#include "inspect/wording.h"

typedef struct {
    const pq_profile *profile;
    pq_json json;
    const pq_cancel *cancel;
    pq_error *err;

    /* The series that is being written. */
    const pq_series *series;
    pq_figures figures;
    pq_buffer storage;
} writer;

static pq_status put_value(writer *w, const char *name, pq_bytes key)
{
    PQ_AUTO_BUFFER pq_buffer text = {0};
    if (key.size)
        PQ_TRY(pq_series_json(w->profile, w->series, key, &text, w->err));
    pq_json_verbatim(&w->json, name, key.size ? pq_buffer_bytes(&text) : pq_bytes_of("null"));
    return PQ_OK;
}

/* Null unless there are at least so many values. */
static void put_double(writer *w, const char *name, double value, uint64_t least_count)
{
    pq_type type = pq_plain_type(PQ_DOUBLE, PQ_KIND_DOUBLE, sizeof value);
    if (w->series->tally.count < least_count)
        pq_json_null(&w->json, name);
    else
        pq_json_value(&w->json, name, &type, (pq_bytes){(const uint8_t *)&value, sizeof value});
}

static pq_status put_spread(writer *w)
{
    const pq_bytes *values = w->figures.values;
    PQ_TRY(put_value(w, "min", values[0]));
    PQ_TRY(put_value(w, "max", values[PQ_QUANTILE_COUNT - 1]));
    if (w->series->is_ordered) {
        pq_json_open_flat(&w->json, "quantiles", '{');
        for (size_t i = 1; i + 1 < PQ_QUANTILE_COUNT; i++)
            PQ_TRY(put_value(w, pq_quantiles[i].name, values[i]));
        pq_json_close(&w->json, '}');
    }
    if (w->series->is_numeric) {
        put_double(w, "mean", w->figures.mean, 1);
        put_double(w, "stddev", w->figures.stddev, 2);
    }
    return PQ_OK;
}

static pq_status put_top(writer *w)
{
    pq_json_open(&w->json, "top", '[');
    for (size_t i = 0; i < w->figures.top_count; i++) {
        pq_json_open_flat(&w->json, NULL, '{');
        PQ_TRY(put_value(w, "value", w->figures.values[PQ_QUANTILE_COUNT + i]));
        pq_json_int(&w->json, "count", (int64_t)w->figures.top_counts[i]);
        pq_json_close(&w->json, '}');
    }
    pq_json_close(&w->json, ']');
    return PQ_OK;
}

static pq_status turn_to(writer *w, const pq_series *series)
{
    w->series = series;
    return pq_profile_figures(w->profile, series, &w->storage, &w->figures, w->err);
}

static pq_status put_figures(writer *w, const pq_profile_entry *entry)
{
    PQ_AUTO_BUFFER pq_buffer text = {0};
    pq_json_bytes(&w->json, "name", entry->name);
    pq_field_tree_path(entry->field, &text);
    pq_json_bytes(&w->json, "path", pq_buffer_bytes(&text));
    text.size = 0;
    pq_word_type(entry->field, &text);
    pq_json_bytes(&w->json, "type", pq_buffer_bytes(&text));

    PQ_TRY(turn_to(w, &entry->values));
    pq_json_int(&w->json, "nulls", (int64_t)(w->profile->rows - entry->values.tally.count));
    pq_json_int(&w->json, "distinct", (int64_t)w->figures.distinct);
    PQ_TRY(put_spread(w));
    PQ_TRY(put_top(w));
    if (!entry->has_lengths)
        return PQ_OK;
    PQ_TRY(turn_to(w, &entry->lengths));
    pq_json_open(&w->json, "lengths", '{');
    PQ_TRY(put_spread(w));
    pq_json_close(&w->json, '}');
    return PQ_OK;
}

/* Writes the entries from `*next` on that have this depth, each with those beneath it. */
static pq_status put_entries(writer *w, const char *name, unsigned depth, size_t *next)
{
    const pq_profile_entry *entries = w->profile->entries.items;
    pq_json_open(&w->json, name, '[');
    while (*next < w->profile->entries.count && entries[*next].depth == depth) {
        const pq_profile_entry *entry = &entries[(*next)++];
        pq_json_open(&w->json, NULL, '{');
        PQ_TRY(put_figures(w, entry));
        PQ_TRY(pq_report_may_go_on(w->json.output, pq_report_limit(w->profile->view), w->cancel,
                                   w->err));
        if (entry->has_fields)
            PQ_TRY(put_entries(w, "fields", depth + 1, next));
        pq_json_close(&w->json, '}');
    }
    pq_json_close(&w->json, ']');
    return PQ_OK;
}

pq_status pq_report_profile_json(const pq_view *view, const pq_cancel *cancel, pq_output *out,
                                 pq_error *err)
{
    PQ_AUTO_PROFILE pq_profile profile = {.view = view};
    PQ_TRY(pq_profile_take(&profile, cancel, err));
    writer w = {.profile = &profile, .json.output = out, .cancel = cancel, .err = err};
    pq_json_open(&w.json, NULL, '{');
    pq_json_int(&w.json, "rows", (int64_t)profile.rows);
    pq_status status = put_entries(&w, "columns", 0, &(size_t){0});
    pq_buffer_free(&w.storage);
    if (status == PQ_OK)
        pq_json_close(&w.json, '}');
    return status;
}
