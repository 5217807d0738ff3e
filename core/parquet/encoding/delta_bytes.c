/* DELTA_LENGTH_BYTE_ARRAY: all the lengths, then all the bytes. DELTA_BYTE_ARRAY puts before that
 * how much of the previous value each one starts with. */
#include "parquet/encoding/values.h"

enum { BLOCK = 512 };

static pq_status start_lengths(pq_values *values, pq_error *err)
{
    PQ_TRY(pq_delta_start(&values->integers, values->in, err));
    return pq_delta_rest(values->integers, &values->in, err);
}

static pq_status read_arrays(pq_values *values, size_t count, void *out, pq_error *err)
{
    uint32_t lengths[BLOCK];
    for (size_t done = 0, step; done < count; done += step) {
        step = PQ_MIN(count - done, BLOCK);
        PQ_TRY(pq_delta_read(&values->integers, step, sizeof *lengths, lengths, err));
        for (size_t i = 0; i < step; i++)
            if (!pq_take(&values->in, lengths[i], (pq_bytes *)out + done + i))
                return pq_fail(err, PQ_CORRUPT, "a value has %u bytes, but the page has %zu left",
                               lengths[i], values->in.size);
    }
    return PQ_OK;
}

/* Adds up the lengths of the next `count` values, and finds the longest, without moving. */
static pq_status look_ahead(const pq_values *values, uint64_t count, uint64_t *total,
                            uint64_t *longest, pq_error *err)
{
    pq_delta prefixes = values->prefixes, suffixes = values->integers;
    uint32_t prefix[BLOCK], suffix[BLOCK];
    *total = *longest = 0;
    for (uint64_t step; count; count -= step) {
        step = PQ_MIN(count, BLOCK);
        PQ_TRY(pq_delta_read(&prefixes, step, sizeof *prefix, prefix, err));
        PQ_TRY(pq_delta_read(&suffixes, step, sizeof *suffix, suffix, err));
        for (size_t i = 0; i < step; i++) {
            uint64_t length = (uint64_t)prefix[i] + suffix[i];
            *total += length;
            *longest = PQ_MAX(*longest, length);
        }
    }
    return PQ_OK;
}

static pq_status start_prefixes(pq_values *values, pq_error *err)
{
    PQ_TRY(pq_delta_start(&values->prefixes, values->in, err));
    PQ_TRY(pq_delta_rest(values->prefixes, &values->in, err));
    PQ_TRY(start_lengths(values, err));
    uint64_t total;
    return look_ahead(values, PQ_MIN(values->prefixes.left, values->total), &total,
                      &values->longest, err);
}

/* Rebuilds each value over the one before it. Each is then copied to `*bytes`, if that is set, and
 * described in `arrays`, if that is. */
static pq_status rebuild(pq_values *values, size_t count, uint8_t **bytes, pq_bytes *arrays,
                         pq_error *err)
{
    uint32_t prefixes[BLOCK];
    pq_bytes suffixes[BLOCK];
    PQ_TRY(pq_delta_read(&values->prefixes, count, sizeof *prefixes, prefixes, err));
    PQ_TRY(read_arrays(values, count, suffixes, err));

    pq_buffer *value = &values->previous;
    for (size_t i = 0; i < count; i++) {
        if (prefixes[i] > value->size)
            return pq_fail(err, PQ_CORRUPT, "a value starts with %u bytes of one that has %zu",
                           prefixes[i], value->size);
        value->size = prefixes[i];
        pq_buffer_add(value, suffixes[i].data, suffixes[i].size);
        if (values->type->physical != PQ_BYTE_ARRAY && value->size != values->type->width)
            return pq_fail(err, PQ_CORRUPT, "a value has %zu bytes, but its type has %u",
                           value->size, values->type->width);
        if (arrays)
            arrays[i] = (pq_bytes){*bytes, value->size};
        if (*bytes && value->size)
            *bytes = mempcpy(*bytes, value->data, value->size);
    }
    return PQ_OK;
}

static pq_status rebuild_all(pq_values *values, uint64_t count, uint8_t *bytes, pq_bytes *arrays,
                             pq_error *err)
{
    for (uint64_t done = 0; done < count; done += BLOCK)
        PQ_TRY(rebuild(values, PQ_MIN(count - done, BLOCK), &bytes, arrays ? arrays + done : NULL,
                       err));
    return PQ_OK;
}

static pq_status read_prefixed(pq_values *values, size_t count, void *out, pq_error *err)
{
    if (values->type->physical != PQ_BYTE_ARRAY)
        return rebuild_all(values, count, out, NULL, err);

    uint64_t total, longest;
    PQ_TRY(look_ahead(values, count, &total, &longest, err));
    if (total > values->max_bytes)
        return pq_fail(err, PQ_LIMIT, "a row of %llu bytes is over the limit of %llu (-o max_page)",
                       (unsigned long long)total, (unsigned long long)values->max_bytes);
    pq_release(PQ_STEAL(values->built));
    PQ_TRY(pq_blob_new(total, &values->built, err));
    return rebuild_all(values, count, values->built->data, out, err);
}

static pq_status skip_prefixed(pq_values *values, uint64_t count, pq_error *err)
{
    return rebuild_all(values, count, NULL, NULL, err);
}

const pq_decoder pq_delta_length_decoder = {
    .types = 1U << PQ_BYTE_ARRAY, .start = start_lengths, .read = read_arrays};

const pq_decoder pq_delta_prefix_decoder = {
    .types = 1U << PQ_BYTE_ARRAY | 1U << PQ_FIXED_LEN_BYTE_ARRAY,
    .start = start_prefixes,
    .read = read_prefixed,
    .skip = skip_prefixed,
};
