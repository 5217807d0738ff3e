/* Finding in a typed value the habits of other languages: quotes, lists, wildcards and AND. The
 * text still has its escapes. For this directory. */
#pragma once

#include "query/predicate.h"

/* Each of these narrows `value`, and gives whether there was anything to take off. A piece of a
 * list may have only one of a pair of brackets or quotes. */
bool pq_strip_spaces(pq_bytes *value);
bool pq_strip_brackets(pq_bytes *value, bool is_piece);
bool pq_strip_quotes(pq_bytes *value, bool is_piece);
bool pq_strip_first_wildcard(pq_bytes *value);
bool pq_strip_last_wildcard(pq_bytes *value);

/* Takes the first of several values, and what parts it from the next. False if there is one. */
bool pq_take_alternative(pq_bytes *list, pq_bytes *out);

/* What joins a test to another, and how that one begins: the ` AND fare>=` of
 * `status=FAIL AND fare>=50`. */
typedef struct {
    const uint8_t *start, *end;
    bool is_or;
    const pq_field *column; /* NULL if the table has no such column, or the test is not clear */
    pq_operator op;
} pq_join;

/* Finds the first. Its column may lie in `arena`. */
bool pq_find_join(const pq_table *table, pq_bytes value, pq_arena *arena, pq_join *out);

const char *pq_operator_spelling(pq_operator op); /* between name and value: "=" or ":ge:" */
