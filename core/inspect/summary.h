/* What the footers say of a view's columns, added up: the figures of stats.txt and stats.json.
 * Filters and slices are ignored, since only a scan could count their rows. A sum is -1 if any of
 * its terms is unknown. */
#pragma once

#include "inspect/key_summary.h"
#include "inspect/range.h"
#include "view/view.h"

/* A leaf; or a Variant, or a field whose type is mixed, with all that is beneath it. */
typedef struct {
    const pq_field *field;
    const pq_key_type *key; /* if it is a partition key that has a type */
    int64_t compressed_bytes, uncompressed_bytes;
    int64_t values;             /* level entries, so nulls too */
    int64_t distinct;           /* known only for a single chunk */
    uint32_t codecs, encodings; /* bit n for number n; the last for any that is higher */
    int64_t chunks, page_indexes, bloom_filters, damaged; /* counts of chunks */
    pq_key_summary keys;
    pq_merged_range range;
} pq_column_summary;

typedef struct {
    const char *words;
    size_t part; /* the first of which they hold */
} pq_ignored_metadata;

enum { PQ_LISTED_WRITERS = 16 };

typedef struct {
    const pq_view_shape *shape;
    bool of_source; /* the view has fewer rows than are described */
    int64_t files, skipped_files, groups, rows, file_bytes;
    int64_t deleted_rows;                         /* which `rows` leaves out */
    int64_t compressed_bytes, uncompressed_bytes; /* of the columns */
    bool legacy_calendar;                         /* Spark says that it wrote Julian dates */
    pq_encryption_summary encryption;

    pq_bytes writers[PQ_LISTED_WRITERS]; /* the first that differ */
    size_t writer_count;
    pq_ignored_metadata ignored[PQ_MOST_IGNORED]; /* likewise */
    size_t ignored_count;

    pq_column_summary *columns;
    size_t column_count;
    pq_arena arena;
} pq_summary;

#define PQ_AUTO_SUMMARY __attribute__((cleanup(pq_summary_free)))

/* `out` must be zeroed, and freed whether or not this succeeds. Few files are open at a time. */
PQ_CHECKED pq_status pq_summarize(const pq_view *view, const pq_cancel *cancel, pq_summary *out,
                                  pq_error *err);
void pq_summary_free(pq_summary *summary);
