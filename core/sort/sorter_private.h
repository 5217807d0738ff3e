/* The inside of a sorter, for the files of this directory. */
#pragma once

#include "sort/sorter.h"
#include "store/scratch.h"
#include "text/cell.h"

/* In a lane, a record is the sizes of its key and its value, and then those. */
enum { PQ_RECORD_HEADER_BYTES = 8 };

static inline pq_record pq_record_at(const uint8_t *at)
{
    pq_bytes key = {at + PQ_RECORD_HEADER_BYTES, pq_load32(at)};
    return (pq_record){key, {key.data + key.size, pq_load32(at + 4)}};
}

static inline pq_bytes pq_record_stored(const pq_record *record)
{
    return (pq_bytes){record->key.data - PQ_RECORD_HEADER_BYTES,
                      PQ_RECORD_HEADER_BYTES + record->key.size + record->value.size};
}

/* What is sorted in a record's place: 12 bytes of its key, above 4 of its offset in the lane. */
typedef unsigned __int128 pq_sort_entry;

/* What a record takes besides itself: its entry and a quarter of a spare one, or before it is
 * sorted the slots of an index that is at least three eighths full. */
enum { PQ_BYTES_BESIDE_RECORD = 22 };

/* radix.c: gives an entry for each record, in order. `entries` has room for a quarter more. */
void pq_records_sort(const uint8_t *records, size_t count, pq_sort_entry *entries);

/* The start of a key, and where its record lies in a run. */
typedef struct {
    uint64_t offset;
    uint64_t bytes_after; /* up to the next mark */
    uint8_t size, unit_size;
    uint8_t key[38];
} pq_run_mark;

/* On disk, a record is three varints and then bytes: how much its key shares with the one before,
 * which is nothing at a mark; the size of the rest of it; and that of its value. */
enum { PQ_MOST_RUN_HEADER_BYTES = 15 };

/* Sorted records: on disk, or still in their lane. */
typedef struct {
    uint64_t first, end; /* offsets in the scratch file, or numbers of the lane's entries */
    pq_scratch *scratch;
    const pq_lane *lane;  /* NULL if it is on disk */
    uint64_t lane_bytes;  /* what its records would take in a lane */
    size_t longest_bytes; /* of its records */
    PQ_ARRAY(pq_run_mark) marks;
} pq_run;

/* `sorted` and `slots` take turns at the far end of `records`, so that no run maps fresh pages. */
struct pq_lane {
    pq_sorter *sorter;
    pq_scratch *scratch; /* its own, since writers to one file wait for each other */
    pq_buffer records;
    size_t count;
    pq_sort_entry *sorted; /* once it has been sorted */
    pq_buffer cutoff;      /* a key that has `limit` records at or before it; or empty */

    /* The index of combiner.c, which goes whenever the records move. */
    uint64_t *slots;
    size_t slot_count, slots_used;
    uint64_t epoch;
};

struct pq_sorter {
    pq_sorter_options options;
    uint64_t lane_bytes;
    unsigned lane_count;
    pq_lane **lanes;

    pthread_mutex_t lock;
    PQ_ARRAY(pq_run) runs;
};

enum { PQ_LEAST_SLOTS = 4096 };

/* The last `bytes` of the lane's memory, which are a multiple of an entry's size. */
static inline void *pq_lane_far_end(const pq_lane *lane, size_t bytes)
{
    size_t start = lane->records.capacity - bytes;
    return lane->records.data + start - start % sizeof(pq_sort_entry);
}

/* sorter.c. After the first, `count` records of `bytes` in all can be added by the second. */
PQ_CHECKED pq_status pq_lane_make_room(pq_lane *lane, size_t count, size_t bytes, pq_error *err);
void pq_lane_sort(pq_lane *lane);
PQ_CHECKED pq_status pq_lane_spill(pq_lane *lane, pq_error *err);

static inline uint8_t *pq_lane_append(pq_lane *lane, pq_bytes key, size_t value_bytes)
{
    uint8_t *at = lane->records.data + lane->records.size;
    const uint32_t sizes[] = {(uint32_t)key.size, (uint32_t)value_bytes};
    memcpy(at, sizes, sizeof sizes);
    pq_put_bytes(at + sizeof sizes, key, sizeof(pq_key_prefix));
    lane->records.size += sizeof sizes + key.size + value_bytes;
    lane->count++;
    return at + sizeof sizes + key.size;
}

/* The record of one of a sorted lane's entries. The records lie in no order, so it also starts to
 * load one that will be wanted soon. */
static inline pq_record pq_lane_record(const pq_lane *lane, size_t entry)
{
    enum { AHEAD = 12, LINE_BYTES = 64 };
    if (entry + AHEAD < lane->count) {
        const uint8_t *later = lane->records.data + (uint32_t)lane->sorted[entry + AHEAD];
        __builtin_prefetch(later);
        __builtin_prefetch(later + LINE_BYTES);
    }
    return pq_record_at(lane->records.data + (uint32_t)lane->sorted[entry]);
}

/* run.c: writes a run of records that would take at most `lane_bytes` in a lane. */
typedef struct {
    pq_sorter *sorter;
    pq_run run;
    uint64_t mark_every;
    pq_buffer pending, last_key;
} pq_run_writer;

pq_run_writer pq_run_writer_start(pq_lane *lane, uint64_t lane_bytes);
PQ_CHECKED pq_status pq_run_writer_add(pq_run_writer *writer, const pq_record *record,
                                       pq_error *err);
PQ_CHECKED pq_status pq_run_writer_finish(pq_run_writer *writer, pq_error *err);
void pq_run_writer_free(pq_run_writer *writer);
pq_run pq_run_of_lane(pq_lane *lane); /* which has been sorted */

/* Where to start reading a run for its keys from `first` on, which is no longer than a mark's. */
uint64_t pq_run_find(const pq_run *run, pq_bytes first);

/* merge.c: the records of some runs whose keys are from `first` up to `end`. An end with no data
 * is open. */
typedef struct {
    const pq_run *runs;
    size_t run_count;
    pq_bytes first, end;
    size_t buffer_bytes; /* for each run on disk */
} pq_merge_plan;

PQ_CHECKED pq_status pq_merge_open(const pq_sorter *sorter, pq_merge_plan plan,
                                   const pq_cancel *cancel, pq_merge **out, pq_error *err);
void pq_merge_close(pq_merge *merge); /* also one that failed to open */
