/* How the reports put types and statistics into words. */
#pragma once

#include "inspect/range.h"

/* A field's name as columns/, select/ and where/ take it, with %XX for what a terminal would hide.
 * No path leads to the stored parts of a Variant, so those follow in brackets: "doc (metadata)". */
void pq_word_name(const pq_field *field, pq_buffer *out);
void pq_word_own_name(const pq_field *field, pq_buffer *out); /* without its parents' */

/* A struct's field that is shown alone is also null wherever the struct is. */
bool pq_field_may_be_null(const pq_field *field);

/* Whether a value's text may be cut. Half of a number or a time would mislead. */
bool pq_type_may_be_long(const pq_type *type);

/* As pq_field_describe(), but "mixed" where a dataset's files disagree. */
void pq_word_type(const pq_field *field, pq_buffer *out);

/* Fills an empty buffer with what a field means beyond its type, if anything. `key` may be NULL. */
void pq_word_meaning(const pq_field *field, const pq_key_type *key, pq_buffer *out);

/* What a report's marks mean, gathered as they are used. Zeroed, it is empty. */
typedef struct {
    const char *doubts[64];
    size_t doubt_count;
    bool has_inexact;
} pq_legend;

/* A minimum or maximum of at most about `width` cells, marked unless it is exact. */
void pq_word_bound(pq_legend *legend, const pq_type *type, const pq_range_facts *facts, bool is_max,
                   size_t width, pq_buffer *out);
void pq_word_nulls(pq_legend *legend, const pq_range_facts *facts, pq_buffer *out);

void pq_legend_write(const pq_legend *legend,
                     pq_buffer *out); /* after a blank line, if not empty */
