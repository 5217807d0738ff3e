/* A lane's index is a table with open addressing. A slot holds 32 bits of a key's hash above its
 * record's offset plus one. Both are far apart in memory, so each is loaded for a whole batch of
 * keys before the first is needed. */
#include "sort/combiner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "sort/sorter_private.h"

enum { CACHED_SLOTS = 32768, KEYS_AT_ONCE = 256, LINE_BYTES = 64, USUAL_KEY_BYTES = 16 };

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

/* All of a key of up to 8 bytes. */
static uint64_t first_bytes(pq_bytes key)
{
    return key.size ? pq_load64(key.data) << (64 - 8 * key.size) : 0;
}

static bool is_key(pq_bytes key, pq_bytes stored)
{
    if (key.size != stored.size)
        return false;
    if (key.size > sizeof(uint64_t))
        return !memcmp(key.data, stored.data, key.size);
    return first_bytes(key) == first_bytes(stored);
}

/* The first slot from `at` on that is free or has this hash. */
static size_t probe(const pq_lane *lane, size_t at, uint32_t hash)
{
    size_t mask = lane->slot_count - 1;
    for (at &= mask; lane->slots[at] && lane->slots[at] >> 32 != hash;)
        at = (at + 1) & mask;
    return at;
}

static uint8_t *find(pq_lane *lane, pq_bytes key, uint32_t hash, size_t at, size_t value_bytes)
{
    for (at = probe(lane, at, hash); lane->slots[at]; at = probe(lane, at + 1, hash)) {
        pq_record record = pq_record_at(lane->records.data + (uint32_t)lane->slots[at] - 1);
        if (is_key(key, record.key))
            return (uint8_t *)record.value.data;
    }
    lane->slots[at] = (uint64_t)hash << 32 | (lane->records.size + 1);
    lane->slots_used++;
    return memset(pq_lane_append(lane, key, value_bytes), 0, value_bytes);
}

static uint32_t hash_of(pq_bytes key)
{
    if (key.size > sizeof(uint64_t))
        return (uint32_t)XXH3_64bits(key.data, key.size);
    const uint64_t odd = 0x9E3779B97F4A7C15;
    unsigned __int128 product = (unsigned __int128)(first_bytes(key) ^ odd) * odd;
    return (uint32_t)(((uint64_t)product ^ (uint64_t)(product >> 64)) * odd >> 32);
}

pq_status pq_lane_find(pq_lane *lane, const pq_keys *keys, size_t value_bytes, uint8_t **values,
                       pq_error *err)
{
    size_t count = pq_keys_count(keys);
    PQ_TRY(pq_lane_make_room(lane, count, keys->bytes.size + count * value_bytes, err));
    size_t least_slots = (lane->slots_used + count) * 4 / 3 + 1;
    if (lane->slot_count < least_slots)
        grow_index(lane, least_slots);

    for (size_t first = 0; first < count; first += KEYS_AT_ONCE) {
        uint32_t hashes[KEYS_AT_ONCE], places[KEYS_AT_ONCE];
        size_t now = PQ_MIN(count - first, KEYS_AT_ONCE);
        for (size_t i = 0; i < now; i++) {
            places[i] = hashes[i] = hash_of(pq_keys_at(keys, first + i));
            __builtin_prefetch(&lane->slots[hashes[i] & (lane->slot_count - 1)]);
        }
        for (size_t i = 0; i < now && lane->slot_count > CACHED_SLOTS; i++) {
            places[i] = (uint32_t)probe(lane, hashes[i], hashes[i]);
            const uint8_t *record = lane->records.data + (uint32_t)lane->slots[places[i]];
            __builtin_prefetch(record);
            __builtin_prefetch(record + PQ_MIN(USUAL_KEY_BYTES + value_bytes, LINE_BYTES));
        }
        for (size_t i = 0; i < now; i++)
            values[first + i] =
                find(lane, pq_keys_at(keys, first + i), hashes[i], places[i], value_bytes);
    }
    return PQ_OK;
}

uint64_t pq_lane_epoch(const pq_lane *lane)
{
    return lane->epoch;
}
