#include "parquet/encoding/levels.h"

pq_levels pq_levels_start_v2(pq_bytes in, uint8_t greatest)
{
    unsigned width = greatest ? 32 - (unsigned)__builtin_clz(greatest) : 0;
    return (pq_levels){.greatest = greatest, .rle = pq_rle_start(in, width)};
}

pq_status pq_levels_start_v1(pq_levels *levels, pq_bytes *page, pq_encoding encoding,
                             uint8_t greatest, uint32_t count, pq_error *err)
{
    *levels = pq_levels_start_v2((pq_bytes){0}, greatest);
    if (!greatest)
        return PQ_OK;
    if (encoding != PQ_RLE && encoding != PQ_BIT_PACKED)
        return pq_fail(err, PQ_CORRUPT, "levels must be RLE or BIT_PACKED, not %s (%d)",
                       pq_encoding_name(encoding), (int)encoding);

    levels->legacy = encoding == PQ_BIT_PACKED;
    uint64_t bytes = ((uint64_t)count * levels->rle.width + 7) / 8;
    if ((!levels->legacy && !pq_take_uint(page, 4, &bytes)) ||
        !pq_take(page, bytes, &levels->rle.in))
        return pq_fail(err, PQ_CORRUPT, "levels need %llu bytes, but the page has %zu left",
                       (unsigned long long)bytes, page->size);
    return PQ_OK;
}

/* BIT_PACKED fills each byte from its most significant bit, unlike the hybrid. */
static void read_legacy(pq_rle *run, bool from_low_bit, size_t count, uint8_t *out)
{
    for (size_t i = 0; i < count; i++, run->bit += run->width) {
        const uint8_t *at = run->in.data + run->bit / 8;
        unsigned bits = from_low_bit ? (at[0] | at[1] << 8U) >> run->bit % 8
                                     : (at[0] << 8U | at[1]) >> (16 - run->bit % 8 - run->width);
        out[i] = (uint8_t)(bits & ((1U << run->width) - 1));
    }
}

pq_status pq_levels_read(pq_levels *levels, size_t count, uint8_t *out, pq_error *err)
{
    if (levels->legacy)
        read_legacy(&levels->rle, levels->from_low_bit, count, out);
    else if (pq_rle_read_bytes(&levels->rle, count, out, err) != PQ_OK)
        return pq_fail_at(err, "levels");

    uint8_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = PQ_MAX(highest, out[i]);
    if (highest > levels->greatest)
        return pq_fail(err, PQ_CORRUPT, "a level is %u, but the schema allows at most %u", highest,
                       levels->greatest);
    return PQ_OK;
}

bool pq_levels_skip_greatest(pq_levels *levels, uint64_t count)
{
    return !levels->legacy && pq_rle_skip_equal(&levels->rle, count, levels->greatest);
}

size_t pq_levels_count(const uint8_t *levels, size_t count, uint8_t level)
{
    enum { BLOCK = 240 }; /* a byte holds a block's total, so the compiler adds whole vectors */
    size_t equal = 0;
    for (size_t at = 0; at < count; at += BLOCK) {
        uint8_t in_block = 0;
        for (size_t i = at; i < PQ_MIN(at + BLOCK, count); i++)
            in_block += levels[i] == level;
        equal += in_block;
    }
    return equal;
}

pq_status pq_levels_skip(pq_levels *levels, uint64_t count, uint8_t level, uint64_t *equal,
                         pq_error *err)
{
    enum { BLOCK = 4096 };
    uint8_t block[BLOCK + PQ_SLACK];
    *equal = 0;
    for (uint64_t step; count; count -= step) {
        const pq_rle *run = &levels->rle;
        if (!run->packed && run->left >= BLOCK && run->value <= levels->greatest) {
            step = PQ_MIN(count, run->left);
            *equal += run->value == level ? step : 0;
            PQ_TRY(pq_rle_skip(&levels->rle, step, err));
        } else {
            step = PQ_MIN(count, BLOCK);
            PQ_TRY(pq_levels_read(levels, step, block, err));
            *equal += pq_levels_count(block, step, level);
        }
    }
    return PQ_OK;
}
