#include "parquet/encoding/delta.h"

#include "parquet/encoding/bitpack.h"
#include "parquet/encoding/values.h"

pq_status pq_delta_start(pq_delta *delta, pq_bytes in, pq_error *err)
{
    *delta = (pq_delta){.in = in, .packed = in.data};
    if (!in.size)
        return PQ_OK; /* a page of nulls may leave the header out */
    uint64_t block_values, first;
    if (!pq_take_varint(&delta->in, &block_values) ||
        !pq_take_varint(&delta->in, &delta->miniblocks) ||
        !pq_take_varint(&delta->in, &delta->left) || !pq_take_varint(&delta->in, &first))
        return pq_fail(err, PQ_CORRUPT, "a DELTA header is cut short");
    if (!block_values || block_values > INT32_MAX || !delta->miniblocks ||
        delta->miniblocks > block_values || block_values % (delta->miniblocks * 8))
        return pq_fail(err, PQ_CORRUPT, "a DELTA block of %llu values cannot have %llu miniblocks",
                       (unsigned long long)block_values, (unsigned long long)delta->miniblocks);
    delta->miniblock_values = block_values / delta->miniblocks;

    /* The first value is read as a miniblock of one, with no bits. */
    delta->min_delta = (uint64_t)pq_unzigzag(first);
    delta->packed_left = delta->left > 0;
    return PQ_OK;
}

/* Called only while values are left, since an unused miniblock has any width and no body. */
static pq_status next_miniblock(pq_delta *delta, pq_error *err)
{
    if (!delta->widths.size) {
        uint64_t min_delta;
        if (!pq_take_varint(&delta->in, &min_delta) ||
            !pq_take(&delta->in, delta->miniblocks, &delta->widths))
            return pq_fail(err, PQ_CORRUPT, "a DELTA block's header is cut short");
        delta->min_delta = (uint64_t)pq_unzigzag(min_delta);
    }
    uint64_t width = 0;
    pq_take_uint(&delta->widths, 1, &width);
    if (width > 64)
        return pq_fail(err, PQ_CORRUPT, "a DELTA miniblock has %u bits a value", (unsigned)width);

    /* Parquet.Net did not pad the last one. */
    pq_bytes body = {0};
    pq_take(&delta->in, PQ_MIN(delta->miniblock_values * width / 8, delta->in.size), &body);
    delta->packed_left = PQ_MIN(delta->left, delta->miniblock_values);
    if (delta->packed_left * width > body.size * 8)
        return pq_fail(err, PQ_CORRUPT, "a DELTA miniblock is cut short");
    delta->packed = body.data;
    delta->width = (unsigned)width;
    delta->bit = 0;
    return PQ_OK;
}

static inline void add_up(pq_delta *delta, size_t count, size_t width, uint8_t *restrict out)
{
    pq_delta at = *delta;
    for (size_t i = 0; i < count; i++, at.bit += at.width) {
        at.last += at.min_delta + pq_unpack_one(at.packed, at.bit, at.width);
        memcpy(out + i * width, &at.last, width);
    }
    delta->last = at.last;
    delta->bit = at.bit;
    delta->packed_left -= count;
    delta->left -= count;
}

pq_status pq_delta_read(pq_delta *delta, size_t count, size_t width, void *out, pq_error *err)
{
    if (count > delta->left)
        return pq_fail(err, PQ_CORRUPT, "DELTA data ends %llu values early",
                       (unsigned long long)(count - delta->left));
    for (size_t done = 0, step; done < count; done += step) {
        if (!delta->packed_left)
            PQ_TRY(next_miniblock(delta, err));
        step = PQ_MIN(count - done, delta->packed_left);
        if (width == 4)
            add_up(delta, step, 4, (uint8_t *)out + done * 4);
        else
            add_up(delta, step, 8, (uint8_t *)out + done * 8);
    }
    return PQ_OK;
}

pq_status pq_delta_rest(pq_delta delta, pq_bytes *rest, pq_error *err)
{
    while ((delta.left -= delta.packed_left))
        PQ_TRY(next_miniblock(&delta, err));
    *rest = delta.in;
    return PQ_OK;
}

static pq_status start_integers(pq_values *values, pq_error *err)
{
    return pq_delta_start(&values->integers, values->in, err);
}

static pq_status read_integers(pq_values *values, size_t count, void *out, pq_error *err)
{
    return pq_delta_read(&values->integers, count, values->type->width, out, err);
}

const pq_decoder pq_delta_decoder = {
    .types = 1U << PQ_INT32 | 1U << PQ_INT64, .start = start_integers, .read = read_integers};
