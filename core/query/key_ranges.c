/* The loops are compiled twice: only with AVX2 can x86 compare several keys at once. */
#include "query/key_ranges.h"

enum { KEYS_AT_ONCE = 512, FEW_RANGES = 4 };

#define SIGN_BIT ((uint64_t)1 << 63)

bool pq_type_has_keys(const pq_type *type)
{
    return (type->physical == PQ_INT32 && !pq_type_is_bool8(type)) || type->physical == PQ_INT64 ||
           type->physical == PQ_FLOAT || type->physical == PQ_DOUBLE;
}

pq_key_ranges pq_key_ranges_of(const pq_type *type, pq_set values)
{
    pq_key_ranges ranges = {0};
    pq_rank zero = type->kind == PQ_KIND_UINT ? 0 : INT64_MIN;
    for (size_t i = 0; i < values.count; i++) {
        pq_rank_range ranks = {zero, zero + UINT64_MAX};
        if (!pq_interval_clamp(&values.intervals[i], &ranks))
            continue;
        pq_key_range keys = {(uint64_t)(ranks.least - zero), (uint64_t)(ranks.most - zero)};
        pq_array_push(&ranges, keys);
    }
    return ranges;
}

PQ_INLINE uint64_t float_key(uint64_t magnitude, uint64_t negative)
{
    return ((magnitude ^ (0 - negative)) + negative) ^ SIGN_BIT;
}

/* The fast twin of pq_value_rank(). */
PQ_INLINE void load_keys(const pq_type *type, const uint8_t *values, size_t count, uint64_t *keys)
{
    uint64_t flip = type->kind == PQ_KIND_UINT ? 0 : SIGN_BIT;
    uint64_t mask = type->kind == PQ_KIND_UINT ? UINT64_MAX >> (64 - type->bits) : UINT64_MAX;
    if (type->physical == PQ_INT32) {
        for (size_t i = 0; i < count; i++)
            keys[i] = ((uint64_t)(int32_t)pq_load32(values + 4 * i) & mask) ^ flip;
    } else if (type->physical == PQ_INT64) {
        for (size_t i = 0; i < count; i++)
            keys[i] = (pq_load64(values + 8 * i) & mask) ^ flip;
    } else if (type->physical == PQ_FLOAT) {
        for (size_t i = 0; i < count; i++)
            keys[i] =
                float_key(pq_load32(values + 4 * i) & INT32_MAX, pq_load32(values + 4 * i) >> 31);
    } else {
        for (size_t i = 0; i < count; i++)
            keys[i] =
                float_key(pq_load64(values + 8 * i) & INT64_MAX, pq_load64(values + 8 * i) >> 63);
    }
}

PQ_INLINE bool within(pq_key_range range, uint64_t key)
{
    return key - range.least <= range.most - range.least;
}

PQ_INLINE bool within_any(const pq_key_range *ranges, size_t count, uint64_t key)
{
    for (; count > 1; count -= count / 2)
        ranges += ranges[count / 2].least <= key ? count / 2 : 0;
    return within(*ranges, key);
}

PQ_INLINE void judge_keys(const pq_key_ranges *all, const uint64_t *restrict keys, size_t count,
                          uint8_t *restrict verdicts)
{
    const pq_key_range *ranges = all->items;
    size_t range_count = all->count;
    if (range_count > FEW_RANGES) {
        for (size_t i = 0; i < count; i++)
            verdicts[i] = within_any(ranges, range_count, keys[i]);
        return;
    }
    memset(verdicts, 0, count);
    for (size_t r = 0; r < range_count; r++)
        for (size_t i = 0; i < count; i++)
            verdicts[i] |= within(ranges[r], keys[i]);
}

PQ_INLINE void judge(const pq_key_ranges *ranges, const pq_type *type, const uint8_t *values,
                     size_t count, uint8_t *verdicts)
{
    uint64_t keys[KEYS_AT_ONCE];
    for (size_t done = 0; done < count; done += KEYS_AT_ONCE) {
        size_t now = PQ_MIN(count - done, KEYS_AT_ONCE);
        load_keys(type, values + done * type->width, now, keys);
        judge_keys(ranges, keys, now, verdicts + done);
    }
}

void pq_key_ranges_judge_plain(const pq_key_ranges *ranges, const pq_type *type,
                               const uint8_t *values, size_t count, uint8_t *verdicts)
{
    judge(ranges, type, values, count, verdicts);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void judge_avx2(const pq_key_ranges *ranges,
                                                       const pq_type *type, const uint8_t *values,
                                                       size_t count, uint8_t *verdicts)
{
    judge(ranges, type, values, count, verdicts);
}
#endif

void pq_key_ranges_judge(const pq_key_ranges *ranges, const pq_type *type, const uint8_t *values,
                         size_t count, uint8_t *verdicts)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        judge_avx2(ranges, type, values, count, verdicts);
        return;
    }
#endif
    pq_key_ranges_judge_plain(ranges, type, values, count, verdicts);
}
