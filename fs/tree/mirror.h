/* Directories of the source, in which each Parquet file is a directory too. */
#pragma once

#include "tree/node.h"

/* Both deal only with the source's own entries. */
PQ_CHECKED pq_status pq_mirror_lookup(pq_node *directory, const char *name, const pq_cancel *cancel,
                                      pq_node **out, pq_error *err);
PQ_CHECKED pq_status pq_mirror_list(const pq_lister *lister, const pq_cancel *cancel,
                                    pq_error *err);
