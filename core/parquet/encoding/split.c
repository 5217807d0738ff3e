/* BYTE_STREAM_SPLIT: the first byte of every value, then the second of every value, and so on. */
#include "parquet/encoding/values.h"

/* A wrong stride would give plausible values, so the levels and the size must agree on it. */
static pq_status start_split(pq_values *values, pq_error *err)
{
    if (values->total * values->type->width != values->in.size)
        return pq_fail(err, PQ_CORRUPT, "BYTE_STREAM_SPLIT has %zu bytes for %llu values of %u",
                       values->in.size, (unsigned long long)values->total, values->type->width);
    return PQ_OK;
}

static inline void interleave(const uint8_t *restrict in, size_t stride, size_t width, size_t count,
                              uint8_t *restrict out)
{
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < width; byte++)
            out[i * width + byte] = in[byte * stride + i];
}

static pq_status skip_split(pq_values *values, uint64_t count, pq_error *err)
{
    if (count > values->total - values->position)
        return pq_fail(err, PQ_CORRUPT, "BYTE_STREAM_SPLIT data ends early");
    return PQ_OK;
}

static pq_status read_split(pq_values *values, size_t count, void *out, pq_error *err)
{
    PQ_TRY(skip_split(values, count, err));
    const uint8_t *in = values->in.data + values->position;
    switch (values->type->width) { /* a constant width lets the compiler use vectors */
    case 4: interleave(in, values->total, 4, count, out); break;
    case 8: interleave(in, values->total, 8, count, out); break;
    default: interleave(in, values->total, values->type->width, count, out);
    }
    return PQ_OK;
}

const pq_decoder pq_split_decoder = {
    .types = ~(1U << PQ_BOOLEAN | 1U << PQ_BYTE_ARRAY),
    .start = start_split,
    .read = read_split,
    .skip = skip_split,
};
