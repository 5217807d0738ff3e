/* What there is to say of a column does not fit one line of 80, so it is three tables with a line
 * for each column, which also suits grep. A column alone gets a list. */
#include <stdio.h>

#include "inspect/grid.h"
#include "inspect/reports.h"
#include "inspect/summary.h"
#include "inspect/wording.h"
#include "table/logged.h"

enum { VALUE_WIDTH = 24, LONE_VALUE_WIDTH = 50 };

typedef struct {
    const pq_summary *summary;
    pq_legend legend;
    uint64_t whole_bytes, largest_bytes; /* what shares are of, and what fills a bar */
    size_t value_width;
} report;

/* Adds one fact of a column to `out`. */
typedef void fact(report *r, const pq_column_summary *c, pq_buffer *out);

static pq_phrase size_of(int64_t bytes)
{
    return bytes < 0 ? (pq_phrase){"unknown"} : pq_human_bytes((uint64_t)bytes);
}

static pq_phrase ratio_of(int64_t uncompressed, int64_t compressed)
{
    pq_phrase phrase = {""};
    if (uncompressed > 0 && compressed > 0)
        snprintf(phrase.text, sizeof phrase.text, "%.1fx",
                 (double)uncompressed / (double)compressed);
    return phrase;
}

static void add_word(pq_buffer *out, const char *word)
{
    pq_buffer_printf(out, "%s%s", out->size ? " " : "", word);
}

static void add_count(pq_buffer *out, int64_t count)
{
    if (count > 0)
        pq_buffer_add_text(out, pq_human_count((uint64_t)count).text);
}

#define FACT(name)                                                                                 \
    static void name(__attribute__((unused)) report *r, const pq_column_summary *c, pq_buffer *out)

FACT(name)
{
    pq_word_name(c->field, out);
}

FACT(type)
{
    pq_word_type(c->field, out);
}

FACT(meaning)
{
    pq_word_meaning(c->field, c->key, out);
}

FACT(keys)
{
    pq_word_keys(&c->keys, c->chunks, out);
}

FACT(size)
{
    pq_buffer_add_text(out, size_of(c->compressed_bytes).text);
}

FACT(share)
{
    if (c->compressed_bytes >= 0)
        add_word(out, pq_human_percent((uint64_t)c->compressed_bytes, r->whole_bytes).text);
}

FACT(bar)
{
    add_word(out, pq_human_bar((uint64_t)PQ_MAX(c->compressed_bytes, 0), r->largest_bytes).text);
}

FACT(size_and_share)
{
    size(r, c, out);
    if (c->compressed_bytes <= 0)
        return;
    pq_buffer_add_byte(out, ',');
    share(r, c, out);
    add_word(out, r->summary->files == 1 ? "of the file" : "of the files");
}

FACT(lookup)
{
    if (pq_range_order(&c->range))
        add_word(out, "sorted");
    if (c->page_indexes)
        add_word(out, c->page_indexes == c->chunks ? "index" : "(index)");
    if (c->bloom_filters)
        add_word(out, c->bloom_filters == c->chunks ? "bloom" : "(bloom)");
    if (c->keys.encrypted)
        add_word(out, "ENCRYPTED");
    if (c->damaged)
        add_word(out, "DAMAGED");
}

FACT(values)
{
    add_count(out, c->values);
}

FACT(nulls)
{
    pq_word_nulls(&r->legend, &c->range.facts, out);
}

FACT(nans)
{
    add_count(out, c->range.facts.nans);
}

FACT(distinct)
{
    add_count(out, c->distinct);
}

FACT(min)
{
    pq_word_bound(&r->legend, &c->field->type, &c->range.facts, false, r->value_width, out);
}

FACT(max)
{
    pq_word_bound(&r->legend, &c->field->type, &c->range.facts, true, r->value_width, out);
}

FACT(uncompressed)
{
    pq_buffer_add_text(out, size_of(c->uncompressed_bytes).text);
}

FACT(ratio)
{
    pq_buffer_add_text(out, ratio_of(c->uncompressed_bytes, c->compressed_bytes).text);
}

FACT(codecs)
{
    for (unsigned n = 0; n < 32; n++)
        if (c->codecs >> n & 1)
            add_word(out, pq_codec_name((pq_codec)n));
    if (!c->chunks && c->values)
        add_word(out, "(not stored)");
}

FACT(encodings)
{
    for (unsigned n = 0; n < 32; n++)
        if (c->encodings >> n & 1)
            add_word(out, pq_encoding_name((pq_encoding)n));
}

static const struct {
    const char *align, *heads;
    fact *facts[7];
} TABLES[] = {
    {"nlrrbl", "COLUMN\tTYPE\tSIZE\tSHARE\t\tLOOKUP", {name, type, size, share, bar, lookup}},
    {"nrll", "COLUMN\tNULLS\tMIN\tMAX", {name, nulls, min, max}},
    {"nlrrl",
     "COLUMN\tCODEC\tRAW\tRATIO\tENCODINGS",
     {name, codecs, uncompressed, ratio, encodings}},
};

static const struct {
    const char *label;
    fact *fact;
} LIST[] = {
    {"column", name},  {"type", type},           {"meaning", meaning},   {"values", values},
    {"nulls", nulls},  {"NaNs", nans},           {"distinct", distinct}, {"min", min},
    {"max", max},      {"size", size_and_share}, {"raw", uncompressed},  {"ratio", ratio},
    {"codec", codecs}, {"encodings", encodings}, {"lookup", lookup},     {"key", keys},
};

static void write_tables(report *r, pq_output *out)
{
    PQ_AUTO_BUFFER pq_buffer cell = {0};
    for (size_t t = 0; t < PQ_COUNT(TABLES); t++) {
        PQ_AUTO_GRID pq_grid grid = {.out = out, .align = TABLES[t].align};
        pq_grid_heads(&grid, TABLES[t].heads);
        for (size_t i = 0; i < r->summary->column_count; i++)
            for (fact *const *f = TABLES[t].facts; *f; f++, cell.size = 0) {
                (*f)(r, &r->summary->columns[i], &cell);
                pq_grid_bytes(&grid, pq_buffer_bytes(&cell));
            }
        pq_buffer_add_byte(&out->text, '\n');
        pq_grid_write(&grid);
    }
}

/* A table of a fact that few columns have, with lines only for those. */
static void write_rare_fact(report *r, const char *heads, fact *rare, pq_output *out)
{
    PQ_AUTO_GRID pq_grid grid = {.out = out, .align = "nl"};
    bool has_any = false;
    for (size_t i = 0; i < r->summary->column_count; i++) {
        PQ_AUTO_BUFFER pq_buffer column = {0};
        PQ_AUTO_BUFFER pq_buffer words = {0};
        rare(r, &r->summary->columns[i], &words);
        if (!words.size)
            continue;
        if (!has_any)
            pq_grid_heads(&grid, heads);
        has_any = true;
        name(r, &r->summary->columns[i], &column);
        pq_grid_bytes(&grid, pq_buffer_bytes(&column));
        pq_grid_bytes(&grid, pq_buffer_bytes(&words));
    }
    if (!has_any)
        return;
    pq_buffer_add_byte(&out->text, '\n');
    pq_grid_write(&grid);
}

static void write_list(report *r, pq_output *out)
{
    PQ_AUTO_BUFFER pq_buffer cell = {0};
    PQ_AUTO_GRID pq_grid grid = {.out = out, .align = "ll"};
    for (size_t i = 0; i < PQ_COUNT(LIST); i++, cell.size = 0) {
        LIST[i].fact(r, r->summary->columns, &cell);
        if (!cell.size)
            continue;
        pq_grid_text(&grid, LIST[i].label);
        pq_grid_bytes(&grid, pq_buffer_bytes(&cell));
    }
    pq_buffer_add_byte(&out->text, '\n');
    pq_grid_write(&grid);
}

static void write_heading(const pq_summary *s, pq_buffer *out)
{
    const pq_view_shape *shape = s->shape;
    if (s->of_source)
        pq_buffer_add_text(
            out,
            "These statistics describe the source, not the result of this "
            "query.\nIts profile.txt describes the result, and count.txt counts its rows.\n\n");
    if (shape->in_row_group)
        pq_human_paragraph(out, "", "Row group %zu of %s", shape->group,
                           pq_table_part_name(shape->table, shape->part));
    else if (pq_table_snapshot(shape->table))
        pq_human_paragraph(out, "", "%s, of %s", pq_table_snapshot(shape->table)->label,
                           pq_human_many((uint64_t)s->files, "file").text);
    else if (pq_table_is_dataset(shape->table))
        pq_human_paragraph(out, "", "Dataset of %s",
                           pq_human_many((uint64_t)s->files, "file").text);
    else
        pq_human_paragraph(out, "", "%s", pq_table_part_name(shape->table, 0));
    if (pq_table_caveat(shape->table))
        pq_human_paragraph(out, "  ", "%s", pq_table_caveat(shape->table));

    pq_buffer_printf(out, "  %s, %s",
                     s->rows < 0 ? "over 2^63 rows" : pq_human_many((uint64_t)s->rows, "row").text,
                     pq_human_many(shape->column_count, "column").text);
    if (!shape->in_row_group)
        pq_buffer_printf(out, ", %s", pq_human_many((uint64_t)s->groups, "row group").text);
    if (s->deleted_rows)
        pq_buffer_printf(out, "\n  and %s, which the sizes include",
                         pq_human_many((uint64_t)s->deleted_rows, "deleted row").text);
    pq_buffer_add_text(out, "\n  ");
    if (s->compressed_bytes > 0 && s->uncompressed_bytes > 0)
        pq_buffer_printf(out, "%s stored, %s raw (%s), ", size_of(s->compressed_bytes).text,
                         size_of(s->uncompressed_bytes).text,
                         ratio_of(s->uncompressed_bytes, s->compressed_bytes).text);
    pq_buffer_printf(out, "in %s of %s\n", s->files == 1 ? "a file" : "files",
                     size_of(s->file_bytes).text);
    for (size_t i = 0; i < s->writer_count; i++) {
        pq_bytes writer = s->writers[i];
        const uint8_t *build = memmem(writer.data, writer.size, " (build ", 8);
        writer.size = build ? (size_t)(build - writer.data) : writer.size;
        pq_human_paragraph(out, i ? "      and by " : "  written by ", "%.*s",
                           PQ_BYTES_ARG(writer));
    }
    pq_word_encryption(&s->encryption, s->files, out);
}

static void write_notes(const pq_summary *s, pq_buffer *out)
{
    bool sorted = false, indexed = false, bloom = false, partly = false, repeated = false,
         julian = false, locked = false;
    for (const pq_column_summary *c = s->columns; c < s->columns + s->column_count; c++) {
        sorted |= pq_range_order(&c->range) != NULL;
        indexed |= c->page_indexes > 0;
        bloom |= c->bloom_filters > 0;
        partly |= (c->page_indexes && c->page_indexes < c->chunks) ||
                  (c->bloom_filters && c->bloom_filters < c->chunks);
        locked |= c->keys.locked > 0;
        julian |= c->field->type.julian;
        repeated |= c->field->rep && c->range.facts.nulls > 0;
    }
    const struct {
        bool applies;
        const char *lead, *text;
    } notes[] = {
        {sorted, "sorted  ", "Row groups are in this column's order, so a filter skips most."},
        {indexed, "index   ", "A page index lets a filter skip pages within a row group."},
        {bloom, "bloom   ", "A bloom filter lets a search for one value skip row groups."},
        {partly, "( )     ", "Only some row groups have one."},
        {repeated, "nulls   ", "Within a list or map, empty and null ones count as nulls too."},
        {locked, "LOCKED  ",
         "Its key is missing or wrong: see -o key_file. Reading the column says which. "
         "select/-COLUMN/ leaves it out."},
        {s->encryption.ctr_files > 0, "CTR     ",
         "Pages are not authenticated, so a change to one that has no CRC may go unnoticed."},
        {s->skipped_files > 0, "files   ",
         "Files that cannot be read are left out: see files.txt."},
        {julian, "dates   ",
         "Spark wrote these in its legacy calendar. Each shows the day that Spark shows, but a "
         "time before 1900 may be minutes from Spark's, which depends on its time zone."},
    };
    const char *gap = "\n";
    for (size_t i = 0; i < PQ_COUNT(notes); i++) {
        if (!notes[i].applies)
            continue;
        pq_buffer_add_text(out, gap);
        pq_human_paragraph(out, notes[i].lead, "%s", notes[i].text);
        gap = "";
    }
    for (size_t i = 0; i < s->ignored_count; i++, gap = "") {
        pq_buffer_add_text(out, gap);
        pq_human_paragraph(out, "keys    ", "In %s, %s.",
                           pq_table_part_name(s->shape->table, s->ignored[i].part),
                           s->ignored[i].words);
    }
}

pq_status pq_report_stats_txt(const pq_view *view, const pq_cancel *cancel, pq_output *out,
                              pq_error *err)
{
    PQ_AUTO_SUMMARY pq_summary summary = {0};
    PQ_TRY(pq_summarize(view, cancel, &summary, err));

    bool alone = summary.column_count == 1;
    int64_t whole =
        summary.shape->in_row_group && !alone ? summary.compressed_bytes : summary.file_bytes;
    report r = {.summary = &summary,
                .whole_bytes = (uint64_t)PQ_MAX(whole, 0),
                .value_width = alone ? LONE_VALUE_WIDTH : VALUE_WIDTH};
    /* Bars are to the scale of the largest column, but a crowd of small ones should look small. */
    r.largest_bytes = r.whole_bytes / 10;
    for (size_t i = 0; i < summary.column_count; i++)
        if (summary.columns[i].compressed_bytes > (int64_t)r.largest_bytes)
            r.largest_bytes = (uint64_t)summary.columns[i].compressed_bytes;

    write_heading(&summary, &out->text);
    if (alone)
        write_list(&r, out);
    else if (summary.column_count)
        write_tables(&r, out);
    if (!alone) {
        write_rare_fact(&r, "COLUMN\tMEANING", meaning, out);
        write_rare_fact(&r, "COLUMN\tKEY", keys, out);
    }
    pq_legend_write(&r.legend, &out->text);
    write_notes(&summary, &out->text);
    return PQ_OK;
}
