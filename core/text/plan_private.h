/* What the two files that build a plan share. */
#pragma once

#include "text/plan.h"

typedef struct {
    pq_workspace *work;
    pq_text_plan *plan;
    size_t column;
    uint32_t first_leaf; /* of that column */
    pq_error *err;
} pq_planner;

/* Moves what the buffer holds into the plan. */
pq_bytes pq_planner_keep(pq_planner *self, pq_buffer *text);

/* A node at the field's levels, with room for that many children. */
pq_render_node pq_planner_node(pq_planner *self, pq_render_kind kind, const pq_field *field,
                               size_t children);

void pq_planner_leaf(pq_planner *self, const pq_field *field, pq_target target,
                     pq_render_node *out);

/* Gives the list's one child, for the caller to plan. */
pq_render_node *pq_planner_list(pq_planner *self, const pq_field *field, pq_render_node *out);

/* `metadata` is NULL for the Variant itself, which has it. */
PQ_CHECKED pq_status pq_planner_shredded(pq_planner *self, const pq_field *group,
                                         const pq_render_node *metadata, pq_render_node *out);

/* Adds "name": after a comma, unless it is the first. */
void pq_json_key(pq_bytes name, bool first, pq_buffer *text);
