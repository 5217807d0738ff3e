/* The rule that no test beside or/ is written with =. DuckDB takes any a=b in a path for a
 * partition, and overwrites the column with it, which after or/ would be false. */
#pragma once

#include "tree/node.h"

/* Whether this child of a directory leads to one more alternative, or is one. */
bool pq_goes_on_with_or(const pq_node *directory, const char *name);

/* If the node is a test after or/, and any alternative up to it breaks the rule, this fails with
 * PQ_INVALID and the path that is meant. It goes by the names alone. */
PQ_CHECKED pq_status pq_alternatives_check(const pq_node *node, pq_error *err);
