/* What the bytes of a file in the tree depend on. Whatever is kept of a file, in memory or on disk,
 * is kept under a key from here. */
#pragma once

#include "tree/node.h"

/* A hash of all but the source and the path that can change a byte: the program's version, its
 * rules for text, filters and statistics, and the options. A new option that can must be added
 * here. */
pq_version pq_rules_of(const pq_runtime *runtime, const pq_tree_options *options);

/* The key of what is made from one view of one version of a table. */
pq_buffer pq_result_key(const pq_tree *tree, const pq_view *view, const char *product);
