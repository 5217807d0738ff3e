#include "parquet/encoding/rle.h"

#include "parquet/encoding/bitpack.h"

pq_rle pq_rle_start(pq_bytes in, unsigned width)
{
    /* At width 0 every value is 0, and some writers give no run to say so. */
    return (pq_rle){.in = in, .width = width, .left = width ? 0 : UINT64_MAX};
}

static inline bool next_run(pq_rle *rle)
{
    uint64_t header;
    if (!pq_take_varint(&rle->in, &header) || header > UINT32_MAX)
        return false;
    if (header & 1) {
        /* Polars and fastparquet cut the last run short, after the last value that is used. */
        uint64_t stated_bytes = (header >> 1) * rle->width;
        pq_bytes body = {0};
        pq_take(&rle->in, PQ_MIN(stated_bytes, rle->in.size), &body);
        rle->left = body.size == stated_bytes ? (header >> 1) * 8 : body.size * 8 / rle->width;
        rle->packed = body.data;
        rle->bit = 0;
        return true;
    }
    uint64_t value;
    if (!pq_take_uint(&rle->in, (rle->width + 7) / 8, &value) || value >> rle->width)
        return false;
    rle->left = header >> 1;
    rle->packed = NULL;
    rle->value = (uint32_t)value;
    return true;
}

/* Says how many of `wanted` values the current run has, moving to another if it has none. */
static inline pq_status available(pq_rle *rle, uint64_t wanted, uint64_t *count, pq_error *err)
{
    while (!rle->left)
        if (!next_run(rle))
            return pq_fail(err, PQ_CORRUPT, "RLE data is malformed or ends %llu values early",
                           (unsigned long long)wanted);
    *count = PQ_MIN(wanted, rle->left);
    return PQ_OK;
}

static inline void consume(pq_rle *rle, uint64_t count)
{
    rle->left -= count;
    rle->bit += count * rle->width;
}

/* Most runs are short, so whole blocks that spill into the slack beat an exact loop or a call. */
static inline void fill(uint8_t *out, uint64_t pattern, size_t bytes)
{
    const uint64_t block[4] = {pattern, pattern, pattern, pattern};
    for (size_t at = 0; at < bytes; at += sizeof block)
        memcpy(out + at, block, sizeof block);
}

pq_status pq_rle_read(pq_rle *rle, size_t count, uint32_t *out, pq_error *err)
{
    for (uint64_t step; count; count -= step, out += step) {
        PQ_TRY(available(rle, count, &step, err));
        if (rle->packed)
            pq_unpack(rle->packed, rle->bit, rle->width, step, out);
        else
            fill((uint8_t *)out, rle->value * (uint64_t)0x100000001U, step * sizeof *out);
        consume(rle, step);
    }
    return PQ_OK;
}

pq_status pq_rle_read_bytes(pq_rle *rle, size_t count, uint8_t *out, pq_error *err)
{
    for (uint64_t step; count; count -= step, out += step) {
        PQ_TRY(available(rle, count, &step, err));
        if (rle->packed)
            pq_unpack_bytes(rle->packed, rle->bit, rle->width, step, out);
        else
            fill(out, rle->value * (uint64_t)0x0101010101010101U, step);
        consume(rle, step);
    }
    return PQ_OK;
}

pq_status pq_rle_skip(pq_rle *rle, uint64_t count, pq_error *err)
{
    for (uint64_t step; count; count -= step) {
        PQ_TRY(available(rle, count, &step, err));
        consume(rle, step);
    }
    return PQ_OK;
}

bool pq_rle_skip_equal(pq_rle *rle, uint64_t count, uint32_t value)
{
    pq_rle ahead = *rle;
    if (!ahead.left && !next_run(&ahead))
        return false;
    if (ahead.packed || ahead.value != value || ahead.left < count)
        return false;
    *rle = ahead;
    consume(rle, count);
    return true;
}
