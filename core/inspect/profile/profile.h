/* Exact figures of a view's own rows, from one scan.
 *
 * Each column gives a series of values, and text and lists a second one, of their lengths. All go
 * into one sorter, each key after the number of its series. A series then comes out as its distinct
 * values in order, with their counts, and every figure follows from that. */
#pragma once

#include "inspect/profile/histogram.h"
#include "sort/fold.h"
#include "sort/key.h"
#include "store/scratch.h"

enum { PQ_TOP_COUNT = 10, PQ_QUANTILE_COUNT = 7 };

/* From min to max. Each is the least value with that percentage at or below it. */
static const struct {
    const char *name;
    unsigned percent;
} pq_quantiles[PQ_QUANTILE_COUNT] = {{"min", 0},  {"p1", 1},   {"p25", 25}, {"p50", 50},
                                     {"p75", 75}, {"p99", 99}, {"max", 100}};

/* What is found of a series. Its values are keys, less their prefix. */
typedef struct {
    uint64_t distinct;
    double mean, stddev; /* of numbers, if there are enough */
    pq_histogram histogram;
    size_t top_count;
    uint64_t top_counts[PQ_TOP_COUNT];
    pq_bytes values[PQ_QUANTILE_COUNT + PQ_TOP_COUNT]; /* if it is ordered; then the commonest */
} pq_figures;

/* What the scan notes of a series. */
typedef struct {
    uint64_t count;      /* of values, which are never nulls */
    pq_rank least, most; /* of the places that are not far, if `has_places` */
    bool has_places, has_digests;
} pq_series_tally;

typedef struct {
    pq_key_codec codec; /* with no field if its keys are JSON text */
    uint8_t prefix[2 * PQ_NUMBER_KEY_BYTES];
    bool is_ordered, is_numeric, has_histogram;
    pq_series_tally tally;

    /* Its figures, and then their values. They are in the scratch file if they are not here. */
    pq_blob *figures;
    uint64_t figures_offset, figures_bytes;
} pq_series;

/* A column of the view, or a field of a struct. Each struct is followed by its fields. */
typedef struct {
    const pq_field *field; /* the table's */
    pq_bytes name;
    unsigned depth;
    size_t column; /* in the batches of the scan */
    bool has_fields, has_lengths;
    pq_series values, lengths;
} pq_profile_entry;

typedef struct {
    const pq_view *view;
    bool draws_histograms;
    uint64_t rows;
    PQ_ARRAY(pq_profile_entry) entries;

    pq_view *scanned; /* has a column for each entry: first those of `schema` */
    pq_out_schema schema;
    pq_references rankings;
    pq_scratch *scratch;
    _Atomic uint64_t figures_bytes;
} pq_profile;

#define PQ_AUTO_PROFILE __attribute__((cleanup(pq_profile_free)))

/* Set the first two members and zero the rest. It takes a lease, so the caller must hold none. */
PQ_CHECKED pq_status pq_profile_take(pq_profile *profile, const pq_cancel *cancel, pq_error *err);
void pq_profile_free(pq_profile *profile); /* whether or not that succeeded */

/* The values lie in `storage`, and have slack. */
PQ_CHECKED pq_status pq_profile_figures(const pq_profile *profile, const pq_series *series,
                                        pq_buffer *storage, pq_figures *out, pq_error *err);

/* value.c: fills an empty buffer with one of a series' values: as in JSON lines; or for a terminal,
 * within `width` cells. */
PQ_CHECKED pq_status pq_series_json(const pq_profile *profile, const pq_series *series,
                                    pq_bytes key, pq_buffer *out, pq_error *err);
PQ_CHECKED pq_status pq_series_glimpse(const pq_profile *profile, const pq_series *series,
                                       pq_bytes key, size_t width, pq_buffer *out, pq_error *err);

/* The rest is for the files of this directory. */

/* Series are numbered in order: the values of each entry, and then its lengths. The prefix of a key
 * is that number, perhaps plus the number of series. */
static inline pq_series *pq_profile_series(const pq_profile *profile, size_t number)
{
    pq_profile_entry *entry = &profile->entries.items[number / 2];
    return number % 2 ? &entry->lengths : &entry->values;
}

/* scan.c. A record's value is how many times its key came, or nothing for once. */
PQ_CHECKED pq_status pq_profile_scan(pq_profile *profile, pq_sorter *sorter,
                                     const pq_cancel *cancel, pq_error *err);

/* figures.c */
PQ_CHECKED pq_status pq_profile_merge(pq_profile *profile, pq_sorter *sorter,
                                      const pq_cancel *cancel, pq_error *err);
