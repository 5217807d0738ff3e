/* A set of a table's rows. It takes at most a bit for each row, and nothing for long runs or gaps.
 * Past a small share of -o memory, the bits go to a scratch file.
 *
 * It is shared. Writers may fill it from several threads; once all have been appended it is frozen,
 * and safe for any thread. A row's rank is the number of the set's rows before it. */
#pragma once

#include "base/array.h"
#include "view/view.h"

typedef struct pq_bitmap pq_bitmap;

PQ_FRESH pq_bitmap *pq_bitmap_new(const pq_table *table);
uint64_t pq_bitmap_count(const pq_bitmap *bitmap);
size_t pq_bitmap_memory_bytes(const pq_bitmap *bitmap);

/* How many of its rows lie before `position`. */
PQ_CHECKED pq_status pq_bitmap_rank(const pq_bitmap *bitmap, pq_position position, uint64_t *out,
                                    pq_error *err);

/* Turns rising ranks, at least one and all of rows in one part, into those rows. */
PQ_CHECKED pq_status pq_bitmap_select(const pq_bitmap *bitmap, uint64_t *ranks, size_t count,
                                      size_t *part, pq_error *err);

/* From one of the set's rows to just past another, in one part. */
typedef struct {
    pq_position first;
    uint64_t length, count; /* it has no bits if they are equal */
    uint64_t rank;
    uint64_t *words;         /* NULL if they are in the scratch file */
    uint64_t scratch_offset; /* if so */
} pq_bitmap_block;

/* Collects rising rows. Set `bitmap`, which is borrowed, and zero the rest. */
typedef struct {
    pq_bitmap *bitmap;
    PQ_ARRAY(pq_bitmap_block) blocks;
    pq_bitmap_block open;
} pq_bitmap_writer;

#define PQ_AUTO_BITMAP_WRITER __attribute__((cleanup(pq_bitmap_writer_free)))

/* Adds the rows at `count` offsets from `base`; or if `offsets` is NULL, as many in a run. */
PQ_CHECKED pq_status pq_bitmap_write(pq_bitmap_writer *writer, pq_position base,
                                     const uint32_t *offsets, uint64_t count, pq_error *err);
PQ_CHECKED pq_status pq_bitmap_flush(pq_bitmap_writer *writer, pq_error *err);

/* Moves a flushed writer's rows to its bitmap, whose rows must all lie before them. It does no I/O.
 * For one thread at a time. */
void pq_bitmap_append(pq_bitmap_writer *writer);
void pq_bitmap_writer_free(pq_bitmap_writer *writer);
