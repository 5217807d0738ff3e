/* A lane's index is a table with open addressing. A slot holds 32 bits of a key's hash above its
 * record's offset plus one. Both are far apart in memory, so each is loaded for a whole batch of
 * keys before the first is needed. */
#include "sort/combiner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "sort/sorter_private.h"

enum { CACHED_SLOTS = 32768, KEYS_AT_ONCE = 64 };

static void grow_index(pq_lane *lane, size_t least)
{
    size_t count = PQ_LEAST_SLOTS;
    while (count < least)
        count *= 2;
    PQ_AUTO_FREE uint64_t *old = pq_realloc(NULL, lane->slots_used + 1, sizeof *old);
    for (size_t i = 0, kept = 0; i < lane->slot_count; i++) {
        old[kept] = lane->slots[i];
        kept += lane->slots[i] != 0;
    }
    size_t bytes = count * sizeof *old;
    uint64_t *slots = memset(pq_lane_far_end(lane, bytes), 0, bytes);
    for (size_t i = 0; i < lane->slots_used; i++) {
        size_t at = old[i] >> 32 & (count - 1);
        while (slots[at])
            at = (at + 1) & (count - 1);
        slots[at] = old[i];
    }
    lane->slots = slots;
    lane->slot_count = count;
}

static bool is_key(pq_bytes key, pq_bytes stored)
{
    if (key.size != stored.size)
        return false;
    if (key.size > sizeof(pq_key_prefix))
        return !memcmp(key.data, stored.data, key.size);
    return pq_key_prefix_of(key, 0) == pq_key_prefix_of(stored, 0);
}

static uint8_t *find(pq_lane *lane, pq_bytes key, uint32_t hash, size_t value_bytes)
{
    size_t mask = lane->slot_count - 1, at = hash & mask;
    for (uint64_t slot; (slot = lane->slots[at]); at = (at + 1) & mask) {
        if (slot >> 32 != hash)
            continue;
        pq_record record = pq_record_at(lane->records.data + (uint32_t)slot - 1);
        if (is_key(key, record.key))
            return (uint8_t *)record.value.data;
    }
    lane->slots[at] = (uint64_t)hash << 32 | (lane->records.size + 1);
    lane->slots_used++;
    return memset(pq_lane_append(lane, key, value_bytes), 0, value_bytes);
}

static void load_records(const pq_lane *lane, const uint32_t *hashes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = lane->slots[hashes[i] & (lane->slot_count - 1)];
        __builtin_prefetch(lane->records.data + (uint32_t)slot);
    }
}

pq_status pq_lane_find(pq_lane *lane, const pq_keys *keys, size_t value_bytes, uint8_t **values,
                       pq_error *err)
{
    size_t count = pq_keys_count(keys);
    PQ_TRY(pq_lane_make_room(lane, count, keys->bytes.size + count * value_bytes, err));
    if (lane->slot_count < 2 * (lane->slots_used + count))
        grow_index(lane, 2 * (lane->slots_used + count));

    for (size_t first = 0; first < count; first += KEYS_AT_ONCE) {
        uint32_t hashes[KEYS_AT_ONCE];
        size_t now = PQ_MIN(count - first, KEYS_AT_ONCE);
        for (size_t i = 0; i < now; i++) {
            pq_bytes key = pq_keys_at(keys, first + i);
            hashes[i] = (uint32_t)XXH3_64bits(key.data, key.size);
            __builtin_prefetch(&lane->slots[hashes[i] & (lane->slot_count - 1)]);
        }
        if (lane->slot_count > CACHED_SLOTS)
            load_records(lane, hashes, now);
        for (size_t i = 0; i < now; i++)
            values[first + i] = find(lane, pq_keys_at(keys, first + i), hashes[i], value_bytes);
    }
    return PQ_OK;
}

uint64_t pq_lane_epoch(const pq_lane *lane)
{
    return lane->epoch;
}
