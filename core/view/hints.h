/* Hints for a view's steps. A suspect is a value that looks like another language's syntax, or a
 * string column that is taken for JSON. It gets a hint if no row of the whole table bears it out. A
 * view with no suspect reads nothing for them. */
#pragma once

#include "view/view.h"

bool pq_view_has_suspects(const pq_view *view);

/* `words` may quote what was typed, and must be escaped. `path` is printable, or is empty. */
typedef void pq_hint_visit(void *context, const char *words, const char *path);

/* What the search may read, for a caller whose own work has read `spent_bytes`: a little in any
 * case, and beyond that in proportion. */
uint64_t pq_hints_limit_bytes(const pq_view *view, uint64_t spent_bytes);

/* Visits at most one hint for the values of each test, and one for each string column. Each search
 * stops at its first row, and takes a lease. If one fails, is cancelled or passes the limit, its
 * suspect gets no hint, and this gives false. */
bool pq_view_hints(const pq_view *view, uint64_t limit_bytes, const pq_cancel *cancel,
                   pq_hint_visit *visit, void *context);
