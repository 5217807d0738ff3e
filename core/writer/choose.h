/* Which encoding pays, judged by encoding and compressing the first rows of a chunk. */
#pragma once

#include "writer/dict_builder.h"
#include "writer/encoder.h"

/* The best encoding with no dictionary, and what the page would take in it. */
typedef struct {
    pq_encoding encoding;
    size_t bytes;
} pq_direct_choice;

PQ_CHECKED pq_status pq_choose_direct(const pq_type *type, const pq_page_builder *builder,
                                      pq_encoder *encoder, pq_direct_choice *out, pq_error *err);

/* Whether a dictionary beats `direct_bytes`. The dictionary holds the values of one page, and
 * the encoder their indices. With `more_follow`, that page is not the whole chunk. */
PQ_CHECKED pq_status pq_choose_dictionary(const pq_dict_builder *dictionary, size_t limit_bytes,
                                          bool more_follow, size_t direct_bytes,
                                          pq_encoder *encoder, bool *out, pq_error *err);

/* A page's values: from a page builder's, in an encoding chosen above, or from indices. */
void pq_encode_direct(pq_encoding encoding, const pq_type *type, pq_bytes values, pq_buffer *out);
void pq_encode_indices(const uint32_t *indices, size_t count, size_t dictionary_count,
                       pq_buffer *out);
