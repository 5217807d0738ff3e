#include "inspect/tally.h"

#include "parquet/bloom.h"
#include "query/order.h"

static int compare_signed_bytes(pq_bytes a, pq_bytes b)
{
    for (size_t i = 0; i < a.size && i < b.size; i++)
        if (a.data[i] != b.data[i])
            return (a.data[i] ^ 0x80) - (b.data[i] ^ 0x80);
    return (a.size > b.size) - (a.size < b.size);
}

int pq_compare_by(pq_ordering ordering, const pq_type *type, pq_bytes a, pq_bytes b)
{
    if (ordering == PQ_BY_TYPE)
        return pq_value_compare(type, a, b);
    if (type->physical >= PQ_BYTE_ARRAY)
        return compare_signed_bytes(a, b);
    pq_type as_signed = *type;
    if (type->kind == PQ_KIND_UINT)
        as_signed.kind = PQ_KIND_INT;
    return pq_value_compare(&as_signed, a, b);
}

static void set(pq_buffer *buffer, pq_bytes value)
{
    buffer->size = 0;
    pq_buffer_room(buffer, value.size);
    pq_buffer_add(buffer, value.data, value.size);
}

static void widen(pq_tally *tally, const pq_type *type, pq_ordering by, pq_bytes value)
{
    if (!tally->has_bounds || pq_compare_by(by, type, value, pq_buffer_bytes(&tally->min[by])) < 0)
        set(&tally->min[by], value);
    if (!tally->has_bounds || pq_compare_by(by, type, value, pq_buffer_bytes(&tally->max[by])) > 0)
        set(&tally->max[by], value);
}

static void probe(pq_counter *counter, pq_bytes value)
{
    uint64_t hash = pq_bloom_hash(value);
    size_t block = pq_bloom_block_of(hash, (uint32_t)(counter->filter.size / PQ_BLOOM_BLOCK_BYTES));
    if (!pq_bloom_block_may_hold(counter->filter.data + block * PQ_BLOOM_BLOCK_BYTES, hash) &&
        !counter->filter_misses++)
        set(&counter->first_miss, value);
}

static void count_values(pq_tally *tally, pq_counter *counter, const pq_vector *vector,
                         size_t count)
{
    const pq_type *type = &counter->leaf->type;
    bool is_float = pq_type_is_float(type);
    bool by_rank = pq_type_has_rank(type) && counter->orderings == 1;
    pq_rank least = 1, greatest = 0; /* ranks known to be within the bounds */
    if (vector->indices && !counter->stamps)
        counter->stamps = pq_alloc(vector->dictionary->count, sizeof *counter->stamps);

    for (size_t i = 0; i < count; i++) {
        uint32_t *stamp = vector->indices ? &counter->stamps[vector->indices[i]] : NULL;
        if (stamp && *stamp == counter->page + 1)
            continue;
        pq_bytes value = pq_vector_value(vector, type, i);
        if (is_float && pq_value_is_nan(type, value)) {
            tally->nans++;
            continue;
        }
        if (counter->filter.size && !(stamp && *stamp))
            probe(counter, value);
        if (stamp)
            *stamp = counter->page + 1;
        if (by_rank) {
            pq_rank rank = pq_value_rank(type, value);
            if (rank >= least && rank <= greatest)
                continue;
            bool first = least > greatest;
            least = first ? rank : PQ_MIN(least, rank);
            greatest = first ? rank : PQ_MAX(greatest, rank);
        }
        for (pq_ordering by = PQ_BY_TYPE; by < counter->orderings; by++)
            widen(tally, type, by, value);
        tally->has_bounds = true;
    }
}

static size_t count_level(const uint8_t *levels, size_t count, unsigned level)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += levels[i] == level;
    return found;
}

void pq_tally_count(pq_tally *tally, pq_counter *counter, pq_vector *vector, size_t entries)
{
    const pq_field *leaf = counter->leaf;
    size_t count = vector->def ? count_level(vector->def, entries, leaf->def) : entries;
    tally->starts_mid_row |= !tally->entries && vector->rep && vector->rep[0];
    tally->entries += entries;
    tally->rows += vector->rep ? count_level(vector->rep, entries, 0) : entries;
    tally->nulls += entries - count;
    if (vector->def && leaf->nullable)
        tally->leaf_nulls += count_level(vector->def, entries, leaf->def - 1U);
    count_values(tally, counter, vector, count);

    vector->entries -= entries;
    vector->count -= count;
    vector->def = vector->def ? vector->def + entries : NULL;
    vector->rep = vector->rep ? vector->rep + entries : NULL;
    if (vector->indices)
        vector->indices += count;
    else if (count)
        vector->values = (const uint8_t *)vector->values + count * pq_type_stride(&leaf->type);
}

void pq_tally_turn_page(pq_tally *page, pq_tally *chunk, pq_counter *counter)
{
    chunk->entries += page->entries;
    chunk->rows += page->rows;
    chunk->nans += page->nans;
    chunk->nulls += page->nulls;
    chunk->leaf_nulls += page->leaf_nulls;
    for (int end = 0; page->has_bounds && end < 2; end++) {
        const pq_buffer *bounds = end ? page->max : page->min;
        for (pq_ordering by = PQ_BY_TYPE; by < counter->orderings; by++)
            widen(chunk, &counter->leaf->type, by, pq_buffer_bytes(&bounds[by]));
        chunk->has_bounds = true;
    }
    pq_tally_free(page);
    *page = (pq_tally){0};
    counter->page++;
}

void pq_tally_free(pq_tally *tally)
{
    for (size_t by = 0; by < PQ_ORDERINGS; by++) {
        pq_buffer_free(&tally->min[by]);
        pq_buffer_free(&tally->max[by]);
    }
}

void pq_counter_free(pq_counter *counter)
{
    pq_buffer_free(&counter->first_miss);
    free(counter->stamps);
}
