/* Dotted names that reach into lists, maps, Variants and JSON text.
 *
 * Such a name gives a reached field: an ordinary tree of fields, under a root of its own, that no
 * file stores. It has a list for each list on the way, and within those what the name ends at:
 *
 *     messages.role     list<string>
 *     tags.element      list<string>, where it is the elements that are named
 *     attrs.lang        the value under that key, or null
 *     attrs.key         a list of the map's keys; attrs.value likewise
 *     payload.user.id   in a Variant or in text, a leaf of pq_json_value_type
 *
 * The functions here take the table's own fields too, so a caller needs only one way. */
#pragma once

#include "table/table.h"

/* resolve.c: finds the field that `typed` names, such as `addr.city`, `_row` or `messages.role`.
 * The error offers the nearest name. A reached field lasts as long as the table and `arena`. */
PQ_CHECKED pq_status pq_column_reach(const pq_table *table, pq_bytes typed, pq_arena *arena,
                                     const pq_field **out, pq_error *err);

/* A reached field made again in `arena`, so that it may outlive its own. Any other is itself. */
const pq_field *pq_field_keep(const pq_field *field, pq_arena *arena);

/* The table's own field, hidden or reached through structs only, that is read to make this one. */
const pq_field *pq_field_base(const pq_field *field);

/* What the name ends at, within the lists that were on the way. */
const pq_field *pq_field_end(const pq_field *field);

/* The elements of its innermost list; itself, if it is no list. */
static inline const pq_field *pq_field_within_lists(const pq_field *field)
{
    while (field->shape == PQ_SHAPE_LIST)
        field = field->children;
    return field;
}

/* Whether `inner` is `outer` or a part of it. Either may be reached. */
bool pq_field_holds(const pq_field *outer, const pq_field *inner);

/* What a field is bound for. It matters only where the values are JSON's: in a member, in a Variant
 * that is tested, and in text that is asked what it has. */
typedef enum {
    PQ_TO_SHOW,      /* one value for each text or Variant, which keeps the arrays on the way */
    PQ_TO_TEST_NULL, /* an item for each place where the name ends */
    PQ_TO_COMPARE,   /* the same, but an array there gives its elements instead */
    PQ_TO_TEST_TEXT, /* as that, but a number is a string of its digits as they are written */
    PQ_TO_TEST_HAS,  /* an object's keys, and only the values in an array or a list */
} pq_reach_use;

/* An item is a struct of these leaves. It is null for a missing member and for JSON's null, and
 * otherwise has a value in just one of them. */
enum {
    PQ_ITEM_STRING,
    PQ_ITEM_INTEGER, /* an int128 */
    PQ_ITEM_DOUBLE,  /* any other number */
    PQ_ITEM_BOOLEAN,
    PQ_ITEM_JSON, /* the text of an object or an array */
    PQ_ITEM_LEAVES,
};

typedef struct pq_reach_plan pq_reach_plan;

/* A field as one part holds it. Its levels may have gaps: as in any binding, a field is null under
 * its `def`, and a list has entries over it. Where a file has the lists but not what the name ends
 * at, that is a leaf of the null type. */
typedef struct {
    pq_binding binding;
    const pq_field *end; /* in the binding's tree, as pq_field_end() */
    bool has_items;      /* `end` is an item, and one more list holds the items of each value */

    /* With no plan, each leaf of the binding is read from its origin, and may be read alone. With
     * one, a pq_reacher makes them all from these chunks, each in its origin's `stored` type. */
    const pq_reach_plan *plan;
    const pq_origin *inputs;
    size_t input_count;

    /* For pruning with a plan: an input that holds every value of the leaf `end`, or of the items,
     * among others; or NULL. Its nulls prove nothing. In a Variant, values may also lie in the
     * `strays`, so it holds them all only where those are null throughout. */
    const pq_origin *superset;
    const pq_origin *strays;
    size_t stray_count;
} pq_reached;

/* The origins of all that must be read for it: its inputs, or with no plan its own leaves. */
static inline const pq_origin *pq_reached_sources(const pq_reached *reached, size_t *count)
{
    *count = reached->plan ? reached->input_count : reached->binding.field->leaf_count;
    return reached->plan ? reached->inputs : reached->binding.origins;
}

/* As pq_table_bind(), which it calls for the field's base. */
PQ_CHECKED pq_status pq_reach_bind(const pq_table *table, size_t part, const pq_file *file,
                                   const pq_field *field, pq_reach_use use, pq_arena *arena,
                                   pq_reached *out, pq_error *err);

/* One thread's scratch for running a plan, which must outlive it. */
typedef struct pq_reacher pq_reacher;

PQ_FRESH pq_reacher *pq_reacher_new(const pq_reach_plan *plan);
void pq_reacher_free(pq_reacher *reacher); /* accepts NULL */

/* `inputs` has a vector of the same `rows` rows for each input, as stored. `out` gets one for each
 * leaf of the binding, good until the next call and while the inputs are. The two may overlap. */
PQ_CHECKED pq_status pq_reacher_run(pq_reacher *reacher, const pq_vector *inputs, size_t rows,
                                    pq_vector *out, pq_error *err);
