/* PLAIN. Whatever follows the last value is ignored: fastparquet pads its pages. */
#include "parquet/encoding/bitpack.h"
#include "parquet/encoding/values.h"

static pq_status ends_early(const pq_values *values, uint64_t count, pq_error *err)
{
    return pq_fail(err, PQ_CORRUPT, "PLAIN data ends before value %llu of the page",
                   (unsigned long long)(values->position + count));
}

static pq_status read_byte_arrays(pq_values *values, size_t count, pq_bytes *out, pq_error *err)
{
    pq_bytes in = values->in;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(in.data + 1024); /* each length waits for the one before */
        size_t size = pq_load32(in.data);   /* the slack makes this safe before the check */
        if (size + 4 > in.size)
            return ends_early(values, i + 1, err);
        if (out)
            out[i] = (pq_bytes){in.data + 4, size};
        in.data += size + 4;
        in.size -= size + 4;
    }
    values->in = in;
    return PQ_OK;
}

static pq_status read_plain(pq_values *values, size_t count, void *out, pq_error *err)
{
    if (values->type->physical == PQ_BYTE_ARRAY)
        return read_byte_arrays(values, count, out, err);

    bool bits = values->type->physical == PQ_BOOLEAN;
    uint64_t width = values->type->width, end = values->position + count;
    if ((bits ? (end + 7) / 8 : end * width) > values->in.size)
        return ends_early(values, count, err);
    if (out && bits)
        pq_unpack_bytes(values->in.data, values->position, 1, count, out);
    else if (out)
        memcpy(out, values->in.data + values->position * width, count * width);
    return PQ_OK;
}

static pq_status skip_plain(pq_values *values, uint64_t count, pq_error *err)
{
    return read_plain(values, count, NULL, err);
}

const pq_decoder pq_plain_decoder = {.types = ~0U, .read = read_plain, .skip = skip_plain};
