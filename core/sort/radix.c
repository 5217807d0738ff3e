/* Sorting a lane's records, most significant bits first. Bits that all of a bucket's keys share are
 * passed over, and a record is looked at again only where 12 bytes of key do not settle it. */
#include "sort/sorter_private.h"

enum { OFFSET_BITS = 32, ENTRY_KEY_BYTES = 12, MOST_DIGIT_BITS = 11, FEW_ENTRIES = 24, AHEAD = 16 };

typedef struct {
    const uint8_t *records;
    pq_sort_entry *spare;
    size_t spare_count;
} workspace;

typedef struct {
    pq_sort_entry *entries;
    size_t count;
    size_t depth; /* the entries hold their keys from this byte on */
} bucket;

static pq_bytes key_of(const uint8_t *records, pq_sort_entry entry)
{
    return pq_record_at(records + (uint32_t)entry).key;
}

static pq_sort_entry entry_of(pq_bytes key, size_t depth, uint32_t offset)
{
    return pq_key_prefix_of(key, depth) >> OFFSET_BITS << OFFSET_BITS | offset;
}

static bool is_before(const uint8_t *records, pq_sort_entry a, pq_sort_entry b)
{
    if ((a ^ b) >> OFFSET_BITS)
        return a < b;
    return pq_bytes_compare(key_of(records, a), key_of(records, b)) < 0;
}

static void sort_by_insertion(const uint8_t *records, bucket all)
{
    for (size_t i = 1; i < all.count; i++) {
        pq_sort_entry entry = all.entries[i];
        size_t at = i;
        for (; at && is_before(records, entry, all.entries[at - 1]); at--)
            all.entries[at] = all.entries[at - 1];
        all.entries[at] = entry;
    }
}

/* Loads the next bytes of each key. False if none has any, so that all are equal. */
static bool go_deeper(const uint8_t *records, bucket *all)
{
    bool has_more = false;
    all->depth += ENTRY_KEY_BYTES;
    for (size_t i = 0; i < all->count; i++) {
        if (i + AHEAD < all->count)
            __builtin_prefetch(records + (uint32_t)all->entries[i + AHEAD] + all->depth);
        pq_bytes key = key_of(records, all->entries[i]);
        has_more |= key.size > all->depth;
        all->entries[i] = entry_of(key, all->depth, (uint32_t)all->entries[i]);
    }
    return has_more;
}

/* The number of the highest bit in which the keys differ, from 1; 0 if they do not. */
static unsigned highest_difference(bucket all)
{
    pq_sort_entry differences = 0;
    for (size_t i = 1; i < all.count; i++)
        differences |= all.entries[i] ^ all.entries[0];
    uint64_t high = (uint64_t)(differences >> 64), low = (uint64_t)differences;
    if (high)
        return 128 - (unsigned)__builtin_clzll(high);
    return low >> OFFSET_BITS ? 64 - (unsigned)__builtin_clzll(low) : 0;
}

/* Swaps each entry into the next free place of its digit. `next` starts as where each begins. */
static void distribute_in_place(bucket all, unsigned shift, uint32_t mask, uint32_t *next)
{
    uint32_t ends[1 << MOST_DIGIT_BITS];
    memcpy(ends, next + 1, mask * sizeof *ends);
    ends[mask] = (uint32_t)all.count;
    for (bool is_done = false; !is_done;) {
        is_done = true;
        for (uint32_t digit = 0; digit <= mask; digit++) {
            for (uint32_t at = next[digit]; at < ends[digit]; at++) {
                pq_sort_entry entry = all.entries[at];
                uint32_t place = next[(uint32_t)(entry >> shift) & mask]++;
                all.entries[at] = all.entries[place];
                all.entries[place] = entry;
            }
            is_done &= next[digit] == ends[digit];
        }
    }
}

/* Orders the entries by `bits` bits from `shift` up, and says where each digit's entries end. */
static void distribute(const workspace *work, bucket all, unsigned shift, unsigned bits,
                       uint32_t *ends)
{
    uint32_t mask = (1U << bits) - 1;
    memset(ends, 0, sizeof *ends << bits);
    for (size_t i = 0; i < all.count; i++)
        ends[(uint32_t)(all.entries[i] >> shift) & mask]++;
    for (uint32_t digit = 0, start = 0; digit <= mask; digit++) {
        uint32_t count = ends[digit];
        ends[digit] = start;
        start += count;
    }
    if (all.count > work->spare_count) {
        distribute_in_place(all, shift, mask, ends);
        return;
    }
    for (size_t i = 0; i < all.count; i++)
        work->spare[ends[(uint32_t)(all.entries[i] >> shift) & mask]++] = all.entries[i];
    memcpy(all.entries, work->spare, all.count * sizeof *all.entries);
}

/* Rows often come in the order of their keys, and distributing them keeps that. */
static bool is_rising(bucket all)
{
    for (size_t i = 1; i < all.count; i++)
        if (all.entries[i] >> OFFSET_BITS <= all.entries[i - 1] >> OFFSET_BITS)
            return false;
    return true;
}

/* The largest bucket is left to the loop, so the recursion is no deeper than log2(count). */
static void sort(const workspace *work, bucket all)
{
    const uint8_t *records = work->records;
    while (all.count > FEW_ENTRIES) {
        if (is_rising(all))
            return;
        unsigned highest = highest_difference(all);
        if (!highest && !go_deeper(records, &all))
            return;
        if (!highest)
            continue;

        uint32_t ends[1 << MOST_DIGIT_BITS];
        unsigned bits = PQ_MIN(63 - (unsigned)__builtin_clzll(all.count), MOST_DIGIT_BITS);
        bits = PQ_MIN(bits, highest - OFFSET_BITS);
        distribute(work, all, highest - bits, bits, ends);

        bucket largest = {0};
        for (uint32_t digit = 0, start = 0; digit < 1U << bits; start = ends[digit++]) {
            bucket part = {all.entries + start, ends[digit] - start, all.depth};
            bucket smaller = part.count > largest.count ? largest : part;
            largest = part.count > largest.count ? part : largest;
            if (smaller.count > FEW_ENTRIES)
                sort(work, smaller);
            else
                sort_by_insertion(records, smaller);
        }
        all = largest;
    }
    sort_by_insertion(records, all);
}

void pq_records_sort(const uint8_t *records, size_t count, pq_sort_entry *entries)
{
    for (size_t i = 0, offset = 0; i < count; i++) {
        pq_record record = pq_record_at(records + offset);
        entries[i] = entry_of(record.key, 0, (uint32_t)offset);
        offset += pq_record_stored(&record).size;
    }
    sort(&(workspace){records, entries + count, count / 4}, (bucket){entries, count, 0});
}
