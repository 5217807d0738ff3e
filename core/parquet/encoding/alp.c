/* ALP: floats stored as scaled integers, in vectors that each have their own scale, and a list of
 * the values that did not fit. The spec fixes the constants and the order of the multiplications,
 * so that every reader gets the same bits. */
#include "parquet/encoding/bitpack.h"
#include "parquet/encoding/values.h"

enum { HEADER_BYTES = 7, GREATEST_FLOAT_EXPONENT = 10, GREATEST_DOUBLE_EXPONENT = 18 };

static const double double_up[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                   1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
static const double double_down[] = {1e0,   1e-1,  1e-2,  1e-3,  1e-4,  1e-5,  1e-6,
                                     1e-7,  1e-8,  1e-9,  1e-10, 1e-11, 1e-12, 1e-13,
                                     1e-14, 1e-15, 1e-16, 1e-17, 1e-18};
static const float float_up[] = {1e0F, 1e1F, 1e2F, 1e3F, 1e4F, 1e5F, 1e6F, 1e7F, 1e8F, 1e9F, 1e10F};
static const float float_down[] = {1e0F,  1e-1F, 1e-2F, 1e-3F, 1e-4F, 1e-5F,
                                   1e-6F, 1e-7F, 1e-8F, 1e-9F, 1e-10F};

typedef struct {
    uint64_t exponent, factor, exceptions, base, bits;
    pq_bytes packed, positions, patches;
} vector;

static uint64_t vector_values(const pq_values *values)
{
    return (uint64_t)1 << values->in.data[2];
}

static pq_status start_alp(pq_values *values, pq_error *err)
{
    const uint8_t *header = values->in.data;
    if (values->in.size < HEADER_BYTES) {
        values->total = 0; /* right for a page of nulls; otherwise the first read fails */
        return PQ_OK;
    }
    if (header[0] || header[1])
        return pq_fail(err, PQ_UNSUPPORTED, "ALP mode %u with integer encoding %u is not supported",
                       header[0], header[1]);
    if (header[2] < 3 || header[2] > 15)
        return pq_fail(err, PQ_CORRUPT, "ALP vectors of 2^%u values are not allowed", header[2]);
    values->total = pq_load32(header + 3);
    uint64_t vectors = (values->total + vector_values(values) - 1) / vector_values(values);
    if (vectors * 4 > values->in.size - HEADER_BYTES)
        return pq_fail(err, PQ_CORRUPT, "ALP data is too short for %llu vectors",
                       (unsigned long long)vectors);
    return PQ_OK;
}

static bool take_vector(pq_bytes in, size_t width, uint64_t count, vector *out)
{
    return pq_take_uint(&in, 1, &out->exponent) && pq_take_uint(&in, 1, &out->factor) &&
           pq_take_uint(&in, 2, &out->exceptions) && pq_take_uint(&in, width, &out->base) &&
           pq_take_uint(&in, 1, &out->bits) && out->bits <= width * 8 &&
           out->exponent <= (width == 4 ? GREATEST_FLOAT_EXPONENT : GREATEST_DOUBLE_EXPONENT) &&
           out->factor <= out->exponent &&
           pq_take(&in, (count * out->bits + 7) / 8, &out->packed) &&
           pq_take(&in, out->exceptions * 2, &out->positions) &&
           pq_take(&in, out->exceptions * width, &out->patches);
}

static void scale(const vector *from, size_t width, size_t count, void *out)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t integer =
            from->base + pq_unpack_one(from->packed.data, i * from->bits, (unsigned)from->bits);
        if (width == 4)
            ((float *)out)[i] =
                (float)(int32_t)integer * float_up[from->factor] * float_down[from->exponent];
        else
            ((double *)out)[i] =
                (double)(int64_t)integer * double_up[from->factor] * double_down[from->exponent];
    }
}

static pq_status decode_vector(pq_values *values, uint64_t number, pq_error *err)
{
    size_t width = values->type->width;
    uint64_t first = number * vector_values(values);
    uint64_t count = PQ_MIN(values->total - first, vector_values(values));
    uint64_t offset = pq_load32(values->in.data + HEADER_BYTES + number * 4);
    pq_bytes in = values->in, before;
    vector stored;
    if (!pq_take(&in, HEADER_BYTES + offset, &before) || !take_vector(in, width, count, &stored))
        return pq_fail(err, PQ_CORRUPT, "ALP vector %llu is malformed or cut short",
                       (unsigned long long)number);

    uint8_t *out = pq_buffer_room(&values->scratch, count * width);
    scale(&stored, width, count, out);
    const uint8_t *patch = stored.patches.data;
    for (uint64_t position; pq_take_uint(&stored.positions, 2, &position); patch += width) {
        if (position >= count)
            return pq_fail(err, PQ_CORRUPT, "an ALP exception is at %u in a vector of %u",
                           (unsigned)position, (unsigned)count);
        memcpy(out + position * width, patch, width);
    }
    values->scratch_first = first;
    values->scratch_count = count;
    return PQ_OK;
}

static pq_status skip_alp(pq_values *values, uint64_t count, pq_error *err)
{
    if (count > values->total - values->position)
        return pq_fail(err, PQ_CORRUPT, "ALP data ends after %llu values",
                       (unsigned long long)values->total);
    return PQ_OK;
}

static pq_status read_alp(pq_values *values, size_t count, void *out, pq_error *err)
{
    PQ_TRY(skip_alp(values, count, err));
    size_t width = values->type->width;
    for (uint64_t at = values->position, step; count; at += step, count -= step) {
        if (at >= values->scratch_first + values->scratch_count)
            PQ_TRY(decode_vector(values, at / vector_values(values), err));
        uint64_t within = at - values->scratch_first;
        step = PQ_MIN(count, values->scratch_count - within);
        out = mempcpy(out, values->scratch.data + within * width, step * width);
    }
    return PQ_OK;
}

const pq_decoder pq_alp_decoder = {1U << PQ_FLOAT | 1U << PQ_DOUBLE, start_alp, read_alp, skip_alp};
