/* profile.txt: a line for each column, and then each at length, with bars. */
#include <math.h>

#include "inspect/grid.h"
#include "inspect/limit.h"
#include "inspect/profile/profile.h"
#include "inspect/reports.h"
#include "inspect/wording.h"

enum { INDENT = 2, GAP = 2, SHARE_WIDTH = 5, PHRASE_CELLS = 10 };
enum { LABEL_WIDTH = 42, VALUE_WIDTH = PQ_REPORT_WIDTH - INDENT - 5 };
enum { MOST_BARS = PQ_MOST_BINS + 2, RARE_IS_ONE_IN = 100 };

typedef struct {
    const pq_profile *profile;
    pq_buffer *out;
    pq_error *err;

    /* The series that is being written. */
    const pq_series *series;
    pq_figures figures;
    pq_buffer storage;
} writer;

typedef struct {
    pq_buffer labels[MOST_BARS];
    uint64_t counts[MOST_BARS];
    size_t count;
} chart;

static void free_chart(chart *self)
{
    for (size_t i = 0; i < self->count; i++)
        pq_buffer_free(&self->labels[i]);
}

/* Gives the place for its label. */
static pq_buffer *add_bar(chart *self, uint64_t count)
{
    self->counts[self->count] = count;
    return &self->labels[self->count++];
}

static pq_status turn_to(writer *w, const pq_series *series)
{
    w->series = series;
    return pq_profile_figures(w->profile, series, &w->storage, &w->figures, w->err);
}

static size_t width_of(const pq_buffer *text)
{
    return pq_human_width(pq_buffer_bytes(text));
}

static void pad(pq_buffer *out, size_t cells)
{
    memset(pq_buffer_extend(out, cells), ' ', cells);
}

static void draw_bar(uint64_t count, uint64_t most, size_t phrases, pq_buffer *out)
{
    pq_buffer_add_text(out, count ? "  " : "");
    double left = (double)count * (double)phrases;
    for (size_t i = 0; i < phrases && left >= 1; i++, left -= (double)most)
        pq_buffer_add_text(out, pq_human_bar((uint64_t)fmin(left, (double)most), most).text);
}

/* Numbers are aligned on the right. Shares are of the values that are not null. Long bars for the
 * commonest values would mislead where even those are rare. */
static void draw_chart(const writer *w, const chart *self, const char *heading, bool is_top)
{
    bool is_numeric = !is_top || w->series->is_numeric;
    size_t label_width = strlen(heading);
    uint64_t most = 0;
    for (size_t i = 0; i < self->count; i++) {
        label_width = PQ_MAX(label_width, width_of(&self->labels[i]));
        most = PQ_MAX(most, self->counts[i]);
    }
    int count_width = (int)PQ_MAX(strlen(pq_human_count(most).text), strlen("ROWS"));
    size_t used = INDENT + label_width + (size_t)count_width + SHARE_WIDTH + (size_t)3 * GAP;
    size_t phrases = PQ_MIN((PQ_REPORT_WIDTH - PQ_MIN(used, PQ_REPORT_WIDTH)) / PHRASE_CELLS, 3);
    if (is_top && most < w->series->tally.count / RARE_IS_ONE_IN)
        phrases = 0;
    pq_buffer_printf(w->out, "\n  %*s  %*s\n", is_numeric ? (int)label_width : -(int)label_width,
                     heading, count_width, "ROWS");
    for (size_t i = 0; i < self->count; i++) {
        size_t spare = label_width - width_of(&self->labels[i]);
        pad(w->out, INDENT + (is_numeric ? spare : 0));
        pq_buffer_add(w->out, self->labels[i].data, self->labels[i].size);
        pad(w->out, is_numeric ? 0 : spare);
        pq_buffer_printf(w->out, "  %*s  %*s", count_width, pq_human_count(self->counts[i]).text,
                         SHARE_WIDTH,
                         pq_human_percent(self->counts[i], w->series->tally.count).text);
        if (phrases)
            draw_bar(self->counts[i], most, phrases, w->out);
        pq_buffer_add_byte(w->out, '\n');
    }
}

static void draw_histogram(const writer *w, const char *heading)
{
    const pq_histogram *histogram = &w->figures.histogram;
    const pq_type *type = &w->series->codec.field->type;
    __attribute__((cleanup(free_chart))) chart bars = {0};
    if (histogram->far_below)
        pq_buffer_add_text(add_bar(&bars, histogram->far_below),
                           pq_type_is_float(type) ? "-inf" : "far below");
    for (size_t i = 0; i < histogram->bin_count; i++) {
        PQ_AUTO_BUFFER pq_buffer start = {0};
        pq_histogram_label(histogram, type, i, &start);
        pq_human_clip(add_bar(&bars, histogram->counts[i]), pq_buffer_bytes(&start), LABEL_WIDTH);
    }
    if (histogram->far_above)
        pq_buffer_add_text(add_bar(&bars, histogram->far_above),
                           pq_type_is_float(type) ? "inf, NaN" : "far above");
    PQ_AUTO_FREE char *words =
        pq_format("%s%s", heading, histogram->is_logarithmic ? " (log)" : "");
    draw_chart(w, &bars, words, false);
}

/* Beside a histogram, a value that came once says nothing, and a few of the others are enough. */
static pq_status draw_top(const writer *w, size_t most)
{
    const pq_figures *figures = &w->figures;
    bool is_all = figures->distinct <= PQ_TOP_COUNT;
    __attribute__((cleanup(free_chart))) chart bars = {0};
    for (size_t i = 0;
         i < PQ_MIN(figures->top_count, most) && (is_all || figures->top_counts[i] > 1); i++)
        PQ_TRY(pq_series_glimpse(w->profile, w->series, figures->values[PQ_QUANTILE_COUNT + i],
                                 LABEL_WIDTH, add_bar(&bars, figures->top_counts[i]), w->err));
    if (bars.count)
        draw_chart(w, &bars, is_all ? "VALUE" : "COMMONEST", true);
    return PQ_OK;
}

/* Their names above them if that fits, and otherwise a line for each. */
static pq_status write_quantiles(const writer *w)
{
    PQ_AUTO_BUFFER pq_buffer names = {0};
    PQ_AUTO_BUFFER pq_buffer across = {0};
    PQ_AUTO_BUFFER pq_buffer down = {0};
    for (size_t i = 0; i < PQ_QUANTILE_COUNT; i++) {
        PQ_AUTO_BUFFER pq_buffer value = {0};
        PQ_TRY(pq_series_glimpse(w->profile, w->series, w->figures.values[i], VALUE_WIDTH, &value,
                                 w->err));
        const char *name = pq_quantiles[i].name;
        size_t width = PQ_MAX(width_of(&value), strlen(name));
        pq_buffer_printf(&names, "  %*s", (int)width, name);
        pad(&across, GAP + width - width_of(&value));
        pq_buffer_add(&across, value.data, value.size);
        pq_buffer_printf(&down, "  %-3s  %s\n", name, pq_buffer_text(&value));
    }
    if (names.size <= PQ_REPORT_WIDTH)
        pq_buffer_printf(w->out, "\n%s\n%s\n", pq_buffer_text(&names), pq_buffer_text(&across));
    else
        pq_buffer_printf(w->out, "\n%s", pq_buffer_text(&down));
    return PQ_OK;
}

/* Six digits, but all of those before the point that a double is sure of. */
static void write_rounded(const char *name, double value, pq_buffer *out)
{
    if (isnan(value))
        pq_buffer_printf(out, "%s NaN", name);
    else
        pq_buffer_printf(out, fabs(value) >= 1e5 && fabs(value) < 1e15 ? "%s %.1f" : "%s %.6g",
                         name, value);
}

static void write_counts(const writer *w)
{
    uint64_t count = w->series->tally.count, rows = w->profile->rows;
    if (!count) {
        pq_buffer_add_text(w->out, "  all null\n");
        return;
    }
    pq_buffer_printf(w->out, "  %s", pq_human_many(w->figures.distinct, "distinct value").text);
    pq_buffer_add_text(w->out, count > 1 && w->figures.distinct == count ? ", none repeated" : "");
    if (count < rows)
        pq_buffer_printf(w->out, ", %s (%s)\n", pq_human_many(rows - count, "null").text,
                         pq_human_percent(rows - count, rows).text);
    else
        pq_buffer_add_text(w->out, ", no nulls\n");
    if (w->series->is_numeric && w->figures.distinct > 1) {
        write_rounded("  mean", w->figures.mean, w->out);
        write_rounded(", stddev", w->figures.stddev, w->out);
        pq_buffer_add_byte(w->out, '\n');
    }
}

static pq_status write_lengths(writer *w, const pq_profile_entry *entry, bool draws)
{
    PQ_AUTO_BUFFER pq_buffer least = {0};
    PQ_AUTO_BUFFER pq_buffer most = {0};
    PQ_TRY(turn_to(w, &entry->lengths));
    if (!w->figures.distinct)
        return PQ_OK;
    const pq_bytes *values = w->figures.values;
    PQ_TRY(pq_series_glimpse(w->profile, w->series, values[0], VALUE_WIDTH, &least, w->err));
    PQ_TRY(pq_series_glimpse(w->profile, w->series, values[PQ_QUANTILE_COUNT - 1], VALUE_WIDTH,
                             &most, w->err));
    pq_buffer_printf(w->out, "\n  length %s", pq_buffer_text(&least));
    if (w->figures.distinct > 1) {
        pq_buffer_printf(w->out, " to %s", pq_buffer_text(&most));
        write_rounded(", mean", w->figures.mean, w->out);
    }
    pq_buffer_add_byte(w->out, '\n');
    if (draws && w->figures.distinct > 1)
        draw_histogram(w, "LENGTH");
    return PQ_OK;
}

static void write_heading(const pq_field *field, pq_buffer *out)
{
    PQ_AUTO_BUFFER pq_buffer heading = {0};
    pq_word_name(field, &heading);
    pq_buffer_add_text(&heading, "  ");
    pq_word_type(field, &heading);
    pq_buffer_add_text(out, "\n── ");
    size_t start = out->size;
    pq_human_clip(out, pq_buffer_bytes(&heading), PQ_REPORT_WIDTH - 5);
    pq_buffer_add_byte(out, ' ');
    for (size_t cell = 3 + pq_human_width((pq_bytes){out->data + start, out->size - start});
         cell < PQ_REPORT_WIDTH; cell++)
        pq_buffer_add_text(out, "─");
    pq_buffer_add_byte(out, '\n');
}

static bool shows_histogram(const writer *w)
{
    return w->figures.distinct > PQ_TOP_COUNT && w->figures.histogram.bin_count;
}

static pq_status write_entry(writer *w, const pq_profile_entry *entry)
{
    PQ_TRY(turn_to(w, &entry->values));
    write_heading(entry->field, w->out);
    write_counts(w);
    if (entry->has_fields || !w->figures.distinct)
        return PQ_OK;
    bool has_many = w->figures.distinct > PQ_TOP_COUNT;
    if (w->series->is_ordered && (has_many || (w->series->is_numeric && w->figures.distinct > 2)))
        PQ_TRY(write_quantiles(w));
    if (shows_histogram(w))
        draw_histogram(w, "FROM");
    PQ_TRY(draw_top(w, shows_histogram(w) ? PQ_TOP_COUNT / 2 : PQ_TOP_COUNT));
    return entry->has_lengths ? write_lengths(w, entry, has_many) : PQ_OK;
}

/* The histogram, or else the commonest values, with a cell for each bar. */
static void draw_outline(const writer *w, pq_buffer *out)
{
    static const char *const HEIGHTS[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const pq_figures *figures = &w->figures;
    const uint64_t *counts = shows_histogram(w) ? figures->histogram.counts : figures->top_counts;
    size_t count = shows_histogram(w) ? figures->histogram.bin_count : figures->top_count;
    uint64_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = PQ_MAX(most, counts[i]);
    bool says_much = shows_histogram(w) || figures->distinct <= PQ_TOP_COUNT;
    for (size_t i = 0; says_much && i < count; i++)
        pq_buffer_add_text(out, HEIGHTS[(size_t)ceil(8 * (double)counts[i] / (double)most)]);
}

static pq_status write_overview(writer *w, pq_output *out)
{
    PQ_AUTO_GRID pq_grid grid = {.out = out, .align = "nlrrb"};
    pq_grid_heads(&grid, "COLUMN\tTYPE\tNULLS\tDISTINCT\t");
    PQ_EACH (entry, &w->profile->entries) {
        PQ_AUTO_BUFFER pq_buffer text = {0};
        PQ_TRY(turn_to(w, &entry->values));
        pq_word_name(entry->field, &text);
        pq_grid_bytes(&grid, pq_buffer_bytes(&text));
        text.size = 0;
        pq_word_type(entry->field, &text);
        pq_grid_bytes(&grid, pq_buffer_bytes(&text));
        pq_grid_text(&grid, pq_human_count(w->profile->rows - entry->values.tally.count).text);
        pq_grid_text(&grid, pq_human_count(w->figures.distinct).text);
        text.size = 0;
        if (!entry->has_fields)
            draw_outline(w, &text);
        pq_grid_bytes(&grid, pq_buffer_bytes(&text));
    }
    pq_grid_write(&grid);
    return PQ_OK;
}

static pq_status write_profile(writer *w, const pq_cancel *cancel, pq_output *out)
{
    const pq_profile *profile = w->profile;
    pq_buffer_printf(w->out, "%s, %s\n", pq_human_many(profile->rows, "row").text,
                     pq_human_many(pq_view_shape_of(profile->view)->column_count, "column").text);
    if (!profile->rows || !profile->entries.count)
        return PQ_OK;
    if (profile->entries.count > 1) {
        pq_buffer_add_byte(w->out, '\n');
        PQ_TRY(write_overview(w, out));
    }
    PQ_EACH (entry, &profile->entries) {
        PQ_TRY(write_entry(w, entry));
        PQ_TRY(pq_report_may_go_on(out, pq_report_limit(profile->view), cancel, w->err));
    }
    return PQ_OK;
}

pq_status pq_report_profile_txt(const pq_view *view, const pq_cancel *cancel, pq_output *out,
                                pq_error *err)
{
    PQ_AUTO_PROFILE pq_profile profile = {.view = view, .draws_histograms = true};
    PQ_TRY(pq_profile_take(&profile, cancel, err));
    writer w = {.profile = &profile, .out = &out->text, .err = err};
    pq_status status = write_profile(&w, cancel, out);
    pq_buffer_free(&w.storage);
    return status;
}
