#include "query/labels.h"

#include "base/ascii.h"
#include "query/reach.h"
#include "table/unite.h"
#include "text/value.h"

enum { LABELS_LISTED = 12 };

static pq_status refuse_label(const pq_predicate *predicate, pq_bytes value, const char *noun,
                              const pq_type *type, pq_labels labels, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer listed = {0};
    for (size_t i = 0; i < PQ_MIN(labels.count, LABELS_LISTED); i++) {
        pq_buffer_add_text(&listed, i ? ", " : ": ");
        PQ_TRY(pq_value_write(type, labels.items[i], PQ_AS_JSON, &listed, err));
    }
    if (labels.count > LABELS_LISTED)
        pq_buffer_printf(&listed, " and %zu more", labels.count - LABELS_LISTED);
    return pq_fail(err, PQ_INVALID, "\"%.*s\" is not among the %s of %s%s", PQ_BYTES_ARG(value),
                   noun, predicate->name, pq_buffer_text(&listed));
}

bool pq_predicate_needs_categories(const pq_predicate *test)
{
    return pq_operator_orders(test->op) && pq_meaning_of(test->tested)->categorical.ordered &&
           !test->key;
}

/* A reached field is no leaf of the table, so its categories cannot be looked for. */
const pq_field *pq_predicate_ordered_column(const pq_predicate *predicate, size_t index)
{
    const pq_predicate *test = pq_predicate_test(predicate, index);
    bool is_reached = test->column != pq_field_base(test->column);
    return pq_predicate_needs_categories(test) && !is_reached ? test->tested : NULL;
}

pq_status pq_refuse_order(const pq_predicate *predicate, const char *doubt, pq_error *err)
{
    return pq_fail(err, PQ_INVALID,
                   "%s is an ordered categorical whose order cannot be known, because %s; name "
                   "the values with %s:in:A,B, or compare them as stored with -o types=stored",
                   predicate->name, doubt, predicate->name);
}

static pq_status find_category(const pq_predicate *predicate, const pq_literal_target *target,
                               pq_labels labels, pq_bytes value, size_t *out, pq_error *err)
{
    pq_literal literal;
    PQ_TRY(pq_literal_parse(target, value, &literal, err));
    pq_set equal = pq_set_of(&literal.equal, 1, target->arena);
    for (*out = 0; !literal.period && *out < labels.count; ++*out)
        if (pq_set_holds(equal, pq_point_of(target->stored, labels.items[*out])))
            return PQ_OK;
    return refuse_label(predicate, value, "ordered categories", target->stored, labels, err);
}

static pq_interval interval_of(const pq_literal_target *target, pq_bytes value)
{
    if (!pq_type_has_rank(target->stored))
        return pq_interval_of_string(value, target->arena);
    pq_rank rank = pq_value_rank(target->stored, value);
    return (pq_interval){pq_point_at_rank(rank), pq_point_at_rank(rank + 1)};
}

pq_status pq_condition_by_categories(const pq_predicate *predicate, const pq_literal_target *target,
                                     const pq_categories *categories, pq_condition *out,
                                     pq_error *err)
{
    const pq_type *type = target->stored;
    const char *doubt = categories->doubt;
    if (type->kind == PQ_KIND_DECIMAL && !pq_type_has_rank(type))
        doubt = "its categories are decimals of over 16 bytes";
    if (doubt)
        return pq_refuse_order(predicate, doubt, err);
    pq_labels labels = categories->labels;
    size_t first, last;
    PQ_TRY(find_category(predicate, target, labels, predicate->values[0], &first, err));
    PQ_TRY(find_category(predicate, target, labels, predicate->values[predicate->value_count - 1],
                         &last, err));
    const struct {
        size_t first, end;
    } runs[] = {
        [PQ_LT] = {0, first},
        [PQ_LE] = {0, first + 1},
        [PQ_GT] = {first + 1, labels.count},
        [PQ_GE] = {first, labels.count},
        [PQ_RANGE] = {first, last + 1},
    };
    PQ_AUTO_ARRAY PQ_ARRAY(pq_interval) intervals = {0};
    for (size_t i = runs[predicate->op].first; i < runs[predicate->op].end; i++)
        pq_array_push(&intervals, interval_of(target, labels.items[i]));
    *out = (pq_condition){.values = pq_set_of(intervals.items, intervals.count, target->arena),
                          .texts = pq_set_everything()};
    return PQ_OK;
}

static bool may_be_name(const pq_predicate *predicate, pq_bytes value, pq_arena *arena)
{
    const pq_type *type = &predicate->tested->type;
    pq_literal number;
    pq_error ignored;
    if (pq_operator_tests_text(predicate->op) || !pq_type_is_integer(type))
        return false;
    /* A class may well be called nan or infinity, and no integer is either. */
    pq_literal_target target = pq_predicate_target(predicate, type, type, arena);
    return pq_literal_parse(&target, value, &number, &ignored) != PQ_OK || number.nan ||
           number.equal.first.kind != PQ_AT_RANK;
}

/* No data if there is no such class. Spaces around a name count only if it has them. */
static pq_bytes number_of(pq_labels names, pq_bytes name, pq_arena *arena)
{
    size_t number = pq_labels_find(names, name);
    if (number == names.count)
        number = pq_labels_find(names, pq_bytes_trim(name));
    PQ_AUTO_FREE char *text = pq_format("%zu", number);
    return number < names.count ? pq_arena_keep(arena, pq_bytes_of(text)) : (pq_bytes){0};
}

/* Gives the number in the first file that has the name. `*names` are some file's, if any has some.
 */
static pq_bytes number_in_table(const pq_predicate *predicate, pq_bytes name, pq_arena *arena,
                                pq_labels *names)
{
    pq_bytes number = {0};
    *names = (pq_labels){0};
    if (predicate->column == pq_table_hidden_column(predicate->table, predicate->column->name))
        return number;
    if (predicate->column != pq_field_base(predicate->column)) {
        *names = pq_meaning_of(predicate->tested)->class_names;
        return number_of(*names, name, arena);
    }
    for (size_t i = 0; i < pq_table_schema_count(predicate->table) && !number.data; i++) {
        const pq_field *own =
            pq_field_find(predicate->tested, pq_table_schema(predicate->table, i));
        if (own && pq_meaning_of(own)->class_names.items) {
            *names = own->meaning->class_names;
            number = number_of(*names, name, arena);
        }
    }
    return number;
}

static void start_copy(const pq_predicate *predicate, pq_arena *arena, pq_predicate *out)
{
    *out = *predicate;
    out->values = pq_arena_alloc(arena, predicate->value_count, sizeof *out->values);
    out->value_count = 0;
}

pq_status pq_class_names_check(const pq_predicate *predicate, pq_arena *arena, pq_predicate *out,
                               pq_error *err)
{
    start_copy(predicate, arena, out);
    for (size_t i = 0; i < predicate->value_count; i++) {
        pq_bytes value = predicate->values[i], number = value;
        pq_labels names = {0};
        if (may_be_name(predicate, value, arena))
            number = number_in_table(predicate, value, arena, &names);
        if (!number.data && names.items)
            return refuse_label(predicate, value, "classes", &pq_text_type, names, err);
        out->values[out->value_count++] = number.data ? number : value;
    }
    return PQ_OK;
}

pq_status pq_class_names_replace(const pq_predicate *predicate, const pq_field *leaf,
                                 pq_arena *arena, pq_predicate *out, pq_error *err)
{
    pq_labels names = pq_meaning_of(leaf)->class_names, others;
    start_copy(predicate, arena, out);
    for (size_t i = 0; i < predicate->value_count; i++) {
        pq_bytes value = predicate->values[i];
        if (!may_be_name(predicate, value, arena) ||
            !number_in_table(predicate, value, arena, &others).data) {
            out->values[out->value_count++] = value;
            continue;
        }
        if (!names.items)
            return pq_fail(err, PQ_INVALID,
                           "this file does not name the classes of %s; use a number",
                           predicate->name);
        pq_bytes number = number_of(names, value, arena);
        if (number.data) /* a class that only other files have equals nothing here */
            out->values[out->value_count++] = number;
        else if (pq_operator_orders(predicate->op))
            return refuse_label(predicate, value, "classes", &pq_text_type, names, err);
    }
    return PQ_OK;
}
