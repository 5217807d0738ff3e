#include "query/json_condition.h"

static bool orders_numbers(const pq_predicate *predicate, pq_arena *arena)
{
    pq_type type = pq_plain_type(PQ_DOUBLE, PQ_KIND_DOUBLE, sizeof(double));
    pq_literal_target target = pq_predicate_target(predicate, &type, &type, arena);
    for (size_t i = 0; i < predicate->value_count; i++) {
        pq_literal number;
        pq_error ignored;
        if (pq_literal_parse(&target, predicate->values[i], &number, &ignored) != PQ_OK ||
            number.nan)
            return false;
    }
    return true;
}

pq_status pq_json_condition_of(const pq_predicate *predicate, const pq_literal_target *target,
                               pq_condition *out, pq_error *err)
{
    const pq_type *type = target->shown;
    bool is_number = type->kind != PQ_KIND_BOOLEAN && !pq_type_is_text(type);
    if (pq_operator_orders(predicate->op) &&
        !(orders_numbers(predicate, target->arena) ? is_number : type->kind == PQ_KIND_STRING)) {
        *out = (pq_condition){.texts = pq_set_everything()};
        return PQ_OK;
    }
    if (type->kind != PQ_KIND_BOOLEAN || predicate->pattern)
        return pq_condition_of(predicate, target, true, out, err);

    /* A boolean is compared as its text, so that 1 does not find true. */
    pq_literal_target as_text =
        pq_predicate_target(predicate, &pq_text_type, &pq_text_type, target->arena);
    PQ_TRY(pq_condition_of(predicate, &as_text, true, out, err));
    *out = (pq_condition){.values = pq_set_everything(), .texts = out->values};
    return PQ_OK;
}
