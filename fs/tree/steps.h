/* The directories that narrow a view: columns, row groups and queries. */
#pragma once

#include "tree/node.h"

PQ_CHECKED pq_step pq_step_column, pq_step_group, pq_step_where, pq_step_select, pq_step_rows;
PQ_CHECKED pq_list pq_list_columns, pq_list_groups;
