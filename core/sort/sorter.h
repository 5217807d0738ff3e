/* Any number of records, put in the order of their keys within a fixed amount of memory.
 *
 * Each worker adds records to a lane of its own. A lane that is full is sorted, and goes to disk as
 * a run. The runs are then merged: in several ranges of keys at once, so that every thread works.
 *
 * Keys order as unsigned bytes, and none may be another with only zeros after it. Records whose
 * keys are equal come in no fixed order. */
#pragma once

#include "base/runtime.h"
#include "store/disk_cache.h"

typedef struct pq_sorter pq_sorter;
typedef struct pq_lane pq_lane;
typedef struct pq_merge pq_merge;

/* Both have slack, and neither is aligned. */
typedef struct {
    pq_bytes key, value;
} pq_record;

/* 16 bytes of a key from `depth` on, as a number, with zeros past the key's end. */
typedef unsigned __int128 pq_key_prefix;

static inline pq_key_prefix pq_key_prefix_of(pq_bytes key, size_t depth)
{
    if (key.size <= depth)
        return 0;
    pq_key_prefix prefix = (pq_key_prefix)__builtin_bswap64(pq_load64(key.data + depth)) << 64 |
                           __builtin_bswap64(pq_load64(key.data + depth + 8));
    size_t spare_bits = 8 * (sizeof prefix - PQ_MIN(key.size - depth, sizeof prefix));
    return prefix >> spare_bits << spare_bits;
}

typedef struct {
    pq_runtime *runtime;
    pq_disk_cache *disk_cache; /* beside which runs are written; may be NULL */
    uint64_t memory_bytes;     /* of all the lanes; 0 for half of what scans share */
    uint64_t limit;            /* only the first so many records are wanted; 0 for all */

    /* How many bytes at the start of a record's key name a set of records that must come in one
     * range. No such name may be the start of another. NULL if a range may end anywhere. */
    size_t (*unit_bytes)(const pq_record *record);
} pq_sorter_options;

PQ_FRESH pq_sorter *pq_sorter_new(pq_sorter_options options); /* shared */
const pq_sorter_options *pq_sorter_options_of(const pq_sorter *sorter);

/* There is a lane for each of the runtime's threads, and each is for one thread at a time. */
pq_lane *pq_sorter_lane(pq_sorter *sorter, unsigned worker);

/* Adds a record whose key has slack, and gives the place for its value, good until the next call.
 * That is NULL if the record is already known to lie past the limit. */
PQ_CHECKED pq_status pq_lane_add(pq_lane *lane, pq_bytes key, size_t value_bytes, uint8_t **value,
                                 pq_error *err);

/* These are called while no lane is in use. The first moves every record to disk. The second gives
 * a key after which no record is wanted, or no data if it knows of none yet. */
PQ_CHECKED pq_status pq_sorter_spill(pq_sorter *sorter, pq_error *err);
pq_bytes pq_sorter_cutoff(pq_sorter *sorter);

/* Ranges are numbered in the order of their keys. Where they are cut differs from run to run. */
enum { PQ_MOST_RANGES = 128 };

typedef struct {
    /* Reads one range. Several run at once, each with another `worker`. */
    pq_status (*read)(void *context, pq_merge *merge, size_t range, unsigned worker, pq_error *err);
    void *context;
    uint64_t worker_bytes; /* the memory that one `read` needs */
    pq_sorter *next;       /* that `read` fills, so that its memory is leased too; may be NULL */
} pq_merge_reader;

/* Gives every record to the reader, once. It takes a lease, so the caller must hold none. */
PQ_CHECKED pq_status pq_sorter_merge(pq_sorter *sorter, pq_merge_reader reader,
                                     const pq_cancel *cancel, pq_error *err);

/* The range's next record, which is good until the next call; NULL at its end. */
PQ_CHECKED pq_status pq_merge_next(pq_merge *merge, const pq_record **out, pq_error *err);
