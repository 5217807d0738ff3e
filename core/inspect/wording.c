#include "inspect/wording.h"

#include <stdio.h>
#include <utf8proc.h>

#include "inspect/human.h"
#include "parquet/way.h"
#include "text/value.h"

static void add_visible(const char *text, pq_buffer *out)
{
    const uint8_t *name = (const uint8_t *)text;
    for (const uint8_t *at = name; *at;) {
        int32_t code = *at;
        size_t size = code < 0x80 ? 1 : (size_t)PQ_MAX(utf8proc_iterate(at, -1, &code), 1);
        /* Two spaces would pass for the gap between columns. */
        bool is_hidden =
            code == ' ' ? at == name || !at[1] || at[1] == ' ' : pq_human_is_invisible(code);
        for (; size; size--, at++)
            if (is_hidden)
                pq_buffer_printf(out, "%%%02X", *at);
            else
                pq_buffer_add_byte(out, *at);
    }
}

void pq_word_own_name(const pq_field *field, pq_buffer *out)
{
    add_visible(field->tree_name, out);
}

static void add_names_below(const pq_field *top, const pq_field *field, pq_buffer *out)
{
    if (field->parent != top) {
        add_names_below(top, field->parent, out);
        pq_buffer_add_byte(out, '.');
    }
    pq_word_own_name(field, out);
}

void pq_word_name(const pq_field *field, pq_buffer *out)
{
    pq_way way = pq_way_of(field);
    const pq_field *stored = way.end;
    for (const pq_field *above = stored->parent; above; above = above->parent)
        if (above->shape == PQ_SHAPE_VARIANT)
            way.end = above;
    PQ_AUTO_BUFFER pq_buffer name = {0};
    pq_way_name(&way, true, &name);
    add_visible(pq_buffer_text(&name), out);
    if (stored == way.end)
        return;
    pq_buffer_add_text(out, " (");
    add_names_below(way.end, stored, out);
    pq_buffer_add_byte(out, ')');
}

bool pq_field_may_be_null(const pq_field *field)
{
    return field && (field->nullable || pq_field_may_be_null(field->parent));
}

bool pq_type_may_be_long(const pq_type *type)
{
    return type->physical >= PQ_BYTE_ARRAY && type->kind != PQ_KIND_DECIMAL &&
           type->kind != PQ_KIND_UUID && !pq_type_is_int128(type);
}

void pq_word_type(const pq_field *field, pq_buffer *out)
{
    if (field->mixed)
        pq_buffer_add_text(out, "mixed");
    else
        pq_field_describe(field, out);
}

static void add_clause(pq_buffer *out, const char *words)
{
    pq_buffer_printf(out, "%s%s", out->size ? "; " : "", words);
}

static void add_labels(pq_labels labels, const char *between, pq_buffer *out)
{
    enum { LISTED = 4, LABEL_WIDTH = 16 };
    for (size_t i = 0; i < PQ_MIN(labels.count, LISTED); i++) {
        pq_buffer_add_text(out, i ? between : ": ");
        pq_human_clip(out, labels.items[i], LABEL_WIDTH);
    }
    if (labels.count > LISTED)
        pq_buffer_printf(out, " and %s more", pq_human_count(labels.count - LISTED).text);
}

void pq_word_meaning(const pq_field *field, const pq_key_type *key, pq_buffer *out)
{
    enum { NAME_WIDTH = 40 };
    const pq_meaning *meaning = pq_meaning_of(field);
    if (key) {
        add_clause(out, "partition key, compared as ");
        pq_type_describe(&key->type, out);
    }
    if (meaning->pandas.index_level)
        add_clause(out, "pandas index");
    if (field->mixed)
        return;
    if (meaning->zone.data && field->type.utc) {
        add_clause(out, "time zone ");
        pq_human_clip(out, meaning->zone, NAME_WIDTH);
    }
    if (field->type.crs.size) {
        add_clause(out, "CRS ");
        pq_human_clip(out, field->type.crs, NAME_WIDTH);
    }
    if (field->type.julian)
        add_clause(out, "Spark's legacy calendar");
    if (meaning->categorical.present) {
        add_clause(out, meaning->categorical.ordered ? "ordered categorical" : "categorical");
        add_labels(meaning->categorical.labels, " < ", out);
    }
    if (meaning->class_names.items) {
        add_clause(out, "ClassLabel");
        add_labels(meaning->class_names, ", ", out);
    }
}

static void add_mark(pq_legend *legend, const char *doubt, pq_buffer *out)
{
    size_t i = 0;
    while (i < legend->doubt_count && strcmp(legend->doubts[i], doubt) != 0)
        i++;
    if (i == legend->doubt_count && i < PQ_COUNT(legend->doubts))
        legend->doubts[legend->doubt_count++] = doubt;
    pq_buffer_printf(out, "? [%zu]", i + 1);
}

static void add_value(const pq_type *type, pq_bytes value, size_t width, pq_buffer *out)
{
    PQ_AUTO_BUFFER pq_buffer text = {0};
    pq_error malformed;
    if (pq_value_write(type, value, PQ_AS_TEXT, &text, &malformed) != PQ_OK)
        pq_buffer_add_text(out, "(malformed)");
    else if (!text.size || text.data[0] == ' ' || text.data[text.size - 1] == ' ') {
        pq_buffer_add_byte(out, '"');
        pq_human_clip(out, pq_buffer_bytes(&text), width - 2);
        pq_buffer_add_byte(out, '"');
    } else
        pq_human_clip(out, pq_buffer_bytes(&text), width);
}

void pq_word_bound(pq_legend *legend, const pq_type *type, const pq_range_facts *facts, bool is_max,
                   size_t width, pq_buffer *out)
{
    static const char *const WORDS[] = {[PQ_BOUND_NO_VALUES] = "(no values)",
                                        [PQ_BOUND_TRUNCATED] = " (truncated)",
                                        [PQ_BOUND_ABSENT] = "(absent)",
                                        [PQ_BOUND_MIXED] = "(mixed types)"};
    pq_bound bound = is_max ? facts->max : facts->min;
    if (bound.kind == PQ_BOUND_UNCONFIRMED || bound.kind == PQ_BOUND_TRUNCATED) {
        pq_buffer_add_text(out, is_max ? "≤ " : "≥ ");
        legend->has_inexact = true;
    }
    if (bound.value.data)
        add_value(type, bound.value, pq_type_may_be_long(type) ? width : PQ_REPORT_WIDTH, out);
    if (WORDS[bound.kind])
        pq_buffer_add_text(out, WORDS[bound.kind]);
    if (bound.kind == PQ_BOUND_DISTRUSTED)
        add_mark(legend, facts->doubt, out);
}

void pq_word_nulls(pq_legend *legend, const pq_range_facts *facts, pq_buffer *out)
{
    if (facts->nulls >= 0)
        pq_buffer_add_text(out, pq_human_count((uint64_t)facts->nulls).text);
    if (facts->null_doubt)
        add_mark(legend, facts->null_doubt, out);
    else if (facts->nulls < 0)
        pq_buffer_add_text(out, "unknown");
}

void pq_legend_write(const pq_legend *legend, pq_buffer *out)
{
    if (legend->has_inexact || legend->doubt_count)
        pq_buffer_add_byte(out, '\n');
    if (legend->has_inexact)
        pq_human_paragraph(out, "≥ ≤ ", "A bound only: there may be no value that equals it.");
    for (size_t i = 0; i < legend->doubt_count; i++) {
        char lead[32];
        snprintf(lead, sizeof lead, "[%zu] ", i + 1);
        pq_human_paragraph(out, lead, "Not trusted, because %s.", legend->doubts[i]);
    }
}
