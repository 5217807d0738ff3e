#include "sort/group_codes.h"

#include "sort/combiner.h"

/* How many values a key can have in this batch, with the null; over the most if too many. */
static size_t choices_of(const pq_field *key, const pq_vector *vector)
{
    if (key->shape != PQ_SHAPE_LEAF)
        return PQ_MOST_CODES + 1;
    if (vector->indices && vector->dictionary)
        return PQ_MIN(vector->dictionary->count, PQ_MOST_CODES) + 1;
    return key->type.physical == PQ_BOOLEAN && !vector->indices ? 3 : PQ_MOST_CODES + 1;
}

static void add_digit(const pq_field *key, pq_vector vector, uint32_t *of_row)
{
    uint32_t choices = (uint32_t)choices_of(key, &vector);
    const uint8_t *booleans = vector.values;
    if (vector.indices && vector.count == vector.entries) {
        for (size_t row = 0; row < vector.entries; row++)
            of_row[row] = of_row[row] * choices + vector.indices[row];
        return;
    }
    for (size_t row = 0, value = 0; row < vector.entries; row++) {
        uint32_t digit = choices - 1;
        if (!vector.def || vector.def[row] == key->def)
            digit = vector.indices ? vector.indices[value++] : booleans[value++] != 0;
        of_row[row] = of_row[row] * choices + digit;
    }
}

static bool make_codes(pq_group_codes *codes, const pq_group_plan *plan, const pq_fold_batch *batch)
{
    size_t key_count = plan->grouping->key_count, rows = batch->batch->rows;
    bool is_new = codes->dictionaries.count != key_count;
    codes->of_row.count = 0;
    codes->count = 1;
    for (size_t i = 0; i < key_count; i++) {
        const pq_field *key = plan->keys[i].field;
        codes->count *= choices_of(key, &batch->vectors[key->first_leaf]);
        if (codes->count > PQ_MOST_CODES)
            return false;
        is_new =
            is_new || codes->dictionaries.items[i] != batch->vectors[key->first_leaf].dictionary;
    }
    if (is_new) {
        codes->states.count = 0;
        pq_references_clear(&codes->dictionaries);
    }
    uint32_t *of_row = memset(pq_array_extend(&codes->of_row, rows), 0, rows * sizeof *of_row);
    for (size_t i = 0; i < key_count; i++) {
        const pq_field *key = plan->keys[i].field;
        add_digit(key, batch->vectors[key->first_leaf], of_row);
        if (is_new)
            pq_references_add(&codes->dictionaries, batch->vectors[key->first_leaf].dictionary);
    }
    return true;
}

static bool has_states(const pq_group_codes *codes, const pq_lane *lane)
{
    return codes->states.count && codes->epoch == pq_lane_epoch(lane);
}

bool pq_group_codes_find(pq_group_codes *codes, const pq_group_plan *plan,
                         const pq_fold_batch *batch, uint8_t **states)
{
    if (!make_codes(codes, plan, batch) || !has_states(codes, batch->lane))
        return false;
    uint8_t *const *of_code = codes->states.items;
    const uint32_t *of_row = codes->of_row.items;
    for (size_t row = 0, rows = codes->of_row.count; row < rows; row++) {
        states[row] = of_code[of_row[row]];
        if (!states[row])
            return false;
    }
    return true;
}

void pq_group_codes_note(pq_group_codes *codes, const pq_lane *lane, uint8_t *const *states)
{
    if (codes->of_row.count && !has_states(codes, lane)) {
        codes->states.count = 0;
        memset((void *)pq_array_extend(&codes->states, codes->count), 0,
               codes->count * sizeof *states);
        codes->epoch = pq_lane_epoch(lane);
    }
    for (size_t row = 0; row < codes->of_row.count; row++)
        codes->states.items[codes->of_row.items[row]] = states[row];
}

void pq_group_codes_free(pq_group_codes *codes)
{
    pq_array_free(&codes->of_row);
    pq_array_free(&codes->states);
    pq_references_free(&codes->dictionaries);
}
