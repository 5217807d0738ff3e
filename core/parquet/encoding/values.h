/* The values of one page, in whichever encoding it has. Each encoding is a pq_decoder. */
#pragma once

#include "parquet/encoding/delta.h"
#include "parquet/encoding/rle.h"
#include "parquet/footer.h"
#include "parquet/vector.h"

/* Zero it, set `max_bytes`, and start it on one page after another. */
typedef struct pq_values {
    uint64_t max_bytes; /* the most that one read may build */

    const struct pq_decoder *decoder;
    const pq_type *type;
    pq_bytes in;       /* with PQ_SLACK after it */
    uint64_t total;    /* at most this many; exactly, if pq_values_need_total() */
    uint64_t position; /* how many were read or skipped */

    pq_rle runs;
    pq_delta integers, prefixes;

    /* DELTA_BYTE_ARRAY builds its values, which can be far larger than the page. */
    uint64_t longest;   /* of this page's; 0 for the other encodings */
    pq_blob *built;     /* those of the last read; retain it to keep them */
    pq_buffer previous; /* outlasts a page, for writers that shared a prefix across pages */

    pq_buffer scratch;
    uint64_t scratch_first, scratch_count; /* ALP: the values of the vector that is there */
} pq_values;

typedef struct pq_decoder {
    unsigned types; /* bit n is set if it can hold physical type n */
    pq_status (*start)(pq_values *values, pq_error *err); /* may be NULL */
    pq_status (*read)(pq_values *values, size_t count, void *out, pq_error *err);
    pq_status (*skip)(pq_values *values, uint64_t count, pq_error *err); /* NULL: by reading */
} pq_decoder;

extern const pq_decoder pq_plain_decoder, pq_index_decoder, pq_boolean_decoder, pq_delta_decoder,
    pq_delta_length_decoder, pq_delta_prefix_decoder, pq_split_decoder, pq_alp_decoder;

static inline bool pq_encoding_has_indices(pq_encoding encoding)
{
    return encoding == PQ_RLE_DICTIONARY || encoding == PQ_PLAIN_DICTIONARY;
}

static inline bool pq_values_need_total(pq_encoding encoding)
{
    return encoding == PQ_BYTE_STREAM_SPLIT;
}

PQ_CHECKED pq_status pq_values_start(pq_values *values, pq_encoding encoding, const pq_type *type,
                                     pq_bytes in, uint64_t total, pq_error *err);

/* Fills an array as vector.h describes, or one of uint32_t for a dictionary's indices. It has
 * PQ_SLACK after it. Byte arrays point into the page, or into `built`. */
PQ_CHECKED pq_status pq_values_read(pq_values *values, size_t count, void *out, pq_error *err);
PQ_CHECKED pq_status pq_values_skip(pq_values *values, uint64_t count, pq_error *err);
void pq_values_free(pq_values *values);
