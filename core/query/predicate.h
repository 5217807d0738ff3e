/* The inside of a predicate, and what it asks of one leaf's values. For this directory. */
#pragma once

#include "query/filter.h"
#include "query/key_type.h"

typedef enum {
    PQ_IS, /* name=value, which is eq but for refusing a period */
    PQ_EQ,
    PQ_NE,
    PQ_LT,
    PQ_LE,
    PQ_GT,
    PQ_GE,
    PQ_PREFIX,
    PQ_IN,
    PQ_RANGE,
    PQ_NULL,
    PQ_NOT_NULL,
} pq_operator;

struct pq_predicate {
    const pq_table *table;
    const pq_field *column;
    const char *name; /* the column's tree path */
    pq_operator op;
    bool is_negated; /* by not: */
    size_t value_count;
    pq_bytes *values;       /* with their escapes decoded */
    const pq_key_type *key; /* by which the values of a partition key are compared, or NULL */
    pq_arena arena;
};

static inline bool pq_predicate_tests_null(const pq_predicate *predicate)
{
    return predicate->op == PQ_NULL || predicate->op == PQ_NOT_NULL;
}

static inline bool pq_operator_orders(pq_operator op)
{
    return op == PQ_RANGE || (op >= PQ_LT && op <= PQ_GE);
}

static inline pq_literal_target pq_predicate_target(const pq_predicate *predicate,
                                                    const pq_type *shown, const pq_type *stored,
                                                    pq_arena *arena)
{
    return (pq_literal_target){shown, stored, arena,
                               pq_table_runtime(predicate->table)->settings.binary_hex};
}

/* Adds it in words, such as `fare is at least "50"`, with nothing that can drive a terminal. */
void pq_predicate_describe(const pq_predicate *predicate, pq_buffer *out);

/* Which entries of a leaf pass. */
typedef struct {
    pq_set values; /* a value passes if it is in this, */
    pq_set texts;  /* and its text is in this, which is everything if `values` is enough */
    uint8_t null_first, null_end; /* a null passes if its definition level is within these */
    bool listed;                  /* the values were named one by one, as a bloom filter needs */
} pq_condition;

/* What a comparison asks of one type. Where the files of a dataset disagree on the type, `lenient`
 * lets a value that is not of this one simply equal nothing. */
PQ_CHECKED pq_status pq_condition_of(const pq_predicate *predicate, const pq_literal_target *target,
                                     bool lenient, pq_condition *out, pq_error *err);

/* Passes the values that a comparison fails, and still no null. */
pq_condition pq_condition_negate(pq_condition condition, pq_arena *arena);
pq_condition pq_condition_intersect(pq_condition a, pq_condition b, pq_arena *arena);

/* The first leaf beneath a field that is reached through structs only, or NULL. Its definition
 * levels tell where the field is null. */
const pq_field *pq_field_plain_leaf(const pq_field *field);

/* Fails unless the predicate can be put to a field of this shape. */
PQ_CHECKED pq_status pq_predicate_check_shape(const pq_predicate *predicate, const pq_field *field,
                                              pq_error *err);
