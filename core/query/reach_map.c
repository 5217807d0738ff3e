/* Looking up one key in the maps of a vector. Where a map repeats a key the last pair counts, as
 * LogicalTypes.md says. */
#include "query/literal.h"
#include "query/reach_private.h"

#define NO_PAIR UINT32_MAX

pq_status pq_map_key_parse(const pq_table *table, const pq_type *shown, const pq_type *stored,
                           pq_bytes text, pq_arena *arena, pq_interval *out, pq_error *err)
{
    pq_literal_target target = {shown, stored, arena, pq_table_runtime(table)->settings.binary_hex};
    pq_literal literal;
    PQ_TRY(pq_literal_parse(&target, text, &literal, err));
    if (literal.nan || literal.period || pq_type_is_geometry(shown))
        return pq_fail(err, PQ_INVALID, "\"%.*s\" is not one key that can be looked up",
                       PQ_BYTES_ARG(text));
    *out = literal.equal;
    return PQ_OK;
}

static bool is_within(const pq_interval *interval, pq_point point)
{
    return pq_point_compare(&interval->first, &point) <= 0 &&
           pq_point_compare(&point, &interval->end) < 0;
}

void pq_lookup_choose(const pq_lookup *lookup, const pq_origin *origin, const pq_vector *keys,
                      pq_pair_choices *out)
{
    const pq_type *type = origin->stored;
    bool is_string = pq_interval_is_one_string(&lookup->key);
    out->count = 0;
    uint32_t *choices = pq_array_extend(out, keys->entries), pair = 0;
    size_t maps = 0;
    for (size_t i = 0, value = 0; i < keys->entries; i++, pair++) {
        if (keys->rep[i] <= lookup->rep) {
            choices[maps++] = NO_PAIR;
            pair = 0;
        }
        if (keys->def && keys->def[i] < origin->field->def)
            continue;
        pq_bytes key = pq_vector_value(keys, type, value++);
        if (is_string ? pq_bytes_equal(key, lookup->key.first.bytes)
                      : is_within(&lookup->key, pq_point_of(type, key)))
            choices[maps - 1] = pair;
    }
    out->count = maps;
}

pq_status pq_lookup_narrow(const pq_lookup *lookup, const pq_pair_choices *choices,
                           const pq_origin *origin, bool repeats, pq_vector *vector,
                           pq_vector_store *store, pq_error *err)
{
    const pq_vector from = *vector;
    size_t stride = from.indices ? sizeof *from.indices : pq_type_stride(origin->stored);
    const uint8_t *values = from.indices ? (const void *)from.indices : from.values;
    uint8_t *def = pq_buffer_room(&store->def, from.entries);
    uint8_t *rep = pq_buffer_room(&store->rep, from.entries);
    uint8_t *kept = pq_buffer_room(&store->values, from.count * stride);
    uint8_t present = origin->field->def, of_pair = (uint8_t)(lookup->rep + 1);
    size_t i = 0, value = 0, entries = 0, count = 0, maps = 0;
    for (; i < from.entries && maps < choices->count; maps++) {
        /* This entry is a null, unless the chosen pair comes to replace it. */
        size_t first = entries++;
        def[first] = from.def ? PQ_MIN(from.def[i], lookup->def) : lookup->def;
        rep[first] = from.rep[i];
        uint32_t pair = 0;
        do {
            uint8_t level = from.def ? from.def[i] : present;
            pair += from.rep[i] == of_pair;
            if (pair == choices->items[maps]) {
                size_t at = from.rep[i] > of_pair ? entries++ : first;
                def[at] = level;
                rep[at] = at == first ? rep[first] : (uint8_t)(from.rep[i] - 1);
                if (level == present)
                    memcpy(kept + count++ * stride, values + value * stride, stride);
            }
            value += level == present;
        } while (++i < from.entries && from.rep[i] >= of_pair);
        if (choices->items[maps] != NO_PAIR && choices->items[maps] > pair)
            break;
    }
    if (i < from.entries || maps < choices->count)
        return pq_fail(err, PQ_CORRUPT, "a map's keys and values disagree on its size");
    *vector = (pq_vector){.entries = entries,
                          .def = def,
                          .rep = repeats ? rep : NULL,
                          .count = count,
                          .values = from.indices ? from.values : kept,
                          .indices = from.indices ? (const void *)kept : NULL,
                          .dictionary = from.dictionary};
    return PQ_OK;
}
