/* A binding in the making: reach_bind.c follows the way, and reach_end.c ends it. */
#pragma once

#include "query/reach_private.h"

typedef struct {
    const pq_table *table;
    const pq_field *field; /* that is being bound */
    pq_way way;
    const pq_field *base_field;
    pq_binding base;
    pq_arena *arena;
    pq_error *err;

    pq_field *end; /* of the result: where the next list, or what the way ends at, is to go */
    pq_reach_plan *plan;
    pq_origin *inputs;  /* the plan's, with room for every leaf of the base */
    pq_lookup *lookups; /* likewise */

    const pq_field *list; /* the base's innermost on the way so far, or NULL */
    size_t lookups_before_list;

    const pq_origin *superset;
    pq_origin *strays;
    size_t stray_count;
} pq_binder;

static inline const pq_origin *pq_binder_origin(const pq_binder *b, const pq_field *field)
{
    return &b->base.origins[field->first_leaf - b->base.field->first_leaf];
}

static inline pq_field *pq_field_named_as(const pq_field *from, pq_field *field)
{
    field->name = from->name;
    field->tree_name = from->tree_name;
    return field;
}

/* Makes `end` a list, and its element the new `end`. */
void pq_binder_add_list(pq_binder *b, uint8_t def, uint8_t rep);

/* The ways to end. `bound` is the base's field at which the way ends. */
void pq_binder_end_as_copy(pq_binder *b, const pq_field *bound);
void pq_binder_end_in_document(pq_binder *b, const pq_field *bound,
                               pq_reach_use use); /* text or a Variant */
void pq_binder_end_as_nulls(pq_binder *b);        /* where the file lacks it */
