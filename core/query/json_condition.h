/* Tests of the values in a Variant or in JSON text, each of which has a type of its own. */
#pragma once

#include "query/predicate.h"

/* What a comparison asks of those values that have one type. A typed value that is not of the type
 * equals nothing. An order is among numbers if the typed values are numbers, and otherwise among
 * strings. */
PQ_CHECKED pq_status pq_json_condition_of(const pq_predicate *predicate,
                                          const pq_literal_target *target, pq_condition *out,
                                          pq_error *err);

/* Whether values of this type compare the same once they are items. */
static inline bool pq_json_keeps_type(const pq_type *type)
{
    return type->kind == PQ_KIND_STRING || type->kind == PQ_KIND_INT;
}
