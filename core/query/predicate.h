/* The inside of a predicate, and what it asks of one leaf's values. For this directory. */
#pragma once

#include "base/array.h"
#include "query/filter.h"
#include "query/key_type.h"
#include "query/pattern.h"

typedef enum {
    PQ_IS, /* name=value, which is eq but for refusing a period */
    PQ_EQ,
    PQ_NE,
    PQ_LT,
    PQ_LE,
    PQ_GT,
    PQ_GE,
    PQ_IN,
    PQ_NOT_IN,
    PQ_RANGE,
    PQ_HAS,
    PQ_NULL,
    PQ_NOT_NULL,
    PQ_PREFIX, /* this and the rest test a cell's text */
    PQ_SUFFIX,
    PQ_CONTAINS,
    PQ_ICONTAINS,
    PQ_MATCHES,
    PQ_SEARCH, /* icontains, of every leaf of a column; it has no word */
} pq_operator;

/* One test of one column, or else several such, of which any may hold. */
struct pq_predicate {
    const pq_table *table;
    const char *text; /* as typed */
    bool has_alternatives;
    pq_references alternatives;

    const pq_field *column; /* the table's own, or a reached one */
    const char *name;       /* the column's tree path */
    const pq_field *tested; /* within the column: see pq_predicate_find_tested() */
    bool is_mixed;          /* the files disagree on that field, or on one above it */
    pq_operator op;
    bool is_negated; /* by not: */
    size_t value_count;
    pq_bytes *values;          /* with their escapes decoded */
    const pq_pattern *pattern; /* from suffix on */
    const pq_key_type *key;    /* by which the values of a partition key are compared, or NULL */
    pq_arena arena;
};

/* An empty one, which keeps the table and a copy of the text. */
PQ_FRESH pq_predicate *pq_predicate_new(const pq_table *table, const char *text);
void pq_predicate_set_column(pq_predicate *predicate, const pq_field *column); /* and its name */
void pq_predicate_add_value(pq_predicate *predicate, pq_bytes typed); /* `values` has room for it */

/* A predicate with no alternatives is its own one test. There is one for each of its fields. */
static inline const pq_predicate *pq_predicate_test(const pq_predicate *predicate, size_t index)
{
    return predicate->has_alternatives ? predicate->alternatives.items[index] : predicate;
}

static inline bool pq_predicate_tests_null(const pq_predicate *predicate)
{
    return predicate->op == PQ_NULL || predicate->op == PQ_NOT_NULL;
}

static inline bool pq_operator_orders(pq_operator op)
{
    return op == PQ_RANGE || (op >= PQ_LT && op <= PQ_GE);
}

static inline bool pq_operator_takes_list(pq_operator op)
{
    return op == PQ_IN || op == PQ_NOT_IN;
}

static inline bool pq_operator_tests_text(pq_operator op)
{
    return op >= PQ_PREFIX;
}

static inline pq_literal_target pq_predicate_target(const pq_predicate *predicate,
                                                    const pq_type *shown, const pq_type *stored,
                                                    pq_arena *arena)
{
    return (pq_literal_target){shown, stored, arena,
                               pq_table_runtime(predicate->table)->settings.binary_hex};
}

/* words.c */
const char *pq_operator_word(pq_operator op);    /* NULL for = and for a search */
const char *pq_operator_meaning(pq_operator op); /* such as "is at least" */
PQ_CHECKED pq_status pq_operator_find(pq_bytes word, pq_operator *out, pq_error *err);

/* Sets the error for a text that has no : or =, or whose name is unknown, if it was written with a
 * symbol, as `fare>=50`. */
bool pq_refuse_symbol(const char *text, pq_error *err);
PQ_CHECKED pq_status pq_refuse_wordless(const char *text, pq_error *err);

/* Adds it in words, such as `fare is at least "50"`, with nothing that can drive a terminal. Each
 * alternative of or/ after the first starts with `separator`. */
void pq_predicate_describe(const pq_predicate *predicate, const char *separator, pq_buffer *out);

/* Which entries of a leaf pass. */
typedef struct {
    pq_set values; /* a value passes if it is in this, */
    pq_set texts;  /* and its text is in this, which is everything if `values` is enough, */
    const pq_pattern *pattern;    /* and its text matches this, unless it is NULL */
    bool shuns_pattern;           /* or rather does not */
    uint8_t null_first, null_end; /* a null passes if its definition level is within these */
    bool listed;                  /* the values were named one by one, as a bloom filter needs */
} pq_condition;

static inline bool pq_condition_needs_text(const pq_condition *condition)
{
    return condition->pattern || !pq_set_is_everything(condition->texts);
}

static inline bool pq_condition_passes_nulls(const pq_condition *condition)
{
    return condition->null_first < condition->null_end;
}

/* What a comparison asks of one type, but for its not:. Where the files of a dataset disagree on
 * the type, `lenient` lets a value that is not of this one simply equal nothing. */
PQ_CHECKED pq_status pq_condition_of(const pq_predicate *predicate, const pq_literal_target *target,
                                     bool lenient, pq_condition *out, pq_error *err);

/* Passes the values that a comparison fails, and still no null. */
pq_condition pq_condition_negate(pq_condition condition, pq_arena *arena);

/* Makes `a` pass what both do, or what either does. False if no one condition can say that. */
bool pq_condition_intersect(pq_condition *a, const pq_condition *b, pq_arena *arena);
bool pq_condition_unite(pq_condition *a, const pq_condition *b, pq_arena *arena);

/* tested.c. Whether the values that the test meets are JSON's, which may be of any type. */
bool pq_predicate_tests_json(const pq_predicate *predicate);

/* The field that the test is put to, given the one that its name ends at: the elements of a list,
 * the keys of a map, or that field itself. It fails if the test does not suit the shape. */
PQ_CHECKED pq_status pq_predicate_find_tested(const pq_predicate *predicate, const pq_field *end,
                                              const pq_field **out, pq_error *err);

/* A leaf at or beneath a field, whose definition levels tell where the field is null: one that
 * does not repeat within it, if there is such. NULL if it has no leaves. */
const pq_field *pq_field_telling_leaf(const pq_field *field);
