/* The directories that narrow a view: columns, row groups and queries. */
#pragma once

#include "tree/node.h"

PQ_CHECKED pq_step pq_step_column, pq_step_group, pq_step_where, pq_step_or, pq_step_search,
    pq_step_select, pq_step_rows, pq_step_sample, pq_step_sort, pq_step_grouping;
PQ_CHECKED pq_list pq_list_columns;
PQ_CHECKED pq_list_from pq_list_groups;

/* The column that a name means among a view's own. PQ_NOT_FOUND says why there is none. A
 * reached field lies in `arena`. */
PQ_CHECKED pq_status pq_view_find_column(const pq_view_shape *shape, const char *name,
                                         pq_arena *arena, const pq_field **out, pq_error *err);
