/* Names that people try in a view for its operators, such as order/ for sort/. Each is an unlisted
 * bad query, whose error.txt gives the right word, as is anything that follows it. */
#pragma once

#include "tree/node.h"

/* The kind of such a directory; NULL for any other name. */
const pq_node_kind *pq_mistake_named(const char *name);
