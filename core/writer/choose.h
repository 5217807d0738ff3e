/* Which encoding pays, judged by encoding and compressing the first rows of a chunk. */
#pragma once

#include "writer/crew.h"
#include "writer/lexicon.h"

/* The best encoding with no dictionary, and what the draft would take in it. */
typedef struct {
    pq_encoding encoding;
    size_t bytes;
} pq_direct_choice;

PQ_CHECKED pq_status pq_choose_direct(const pq_type *type, const pq_draft *draft,
                                      pq_workspace *workspace, pq_direct_choice *out,
                                      pq_error *err);

/* Whether a dictionary beats `direct_bytes`. The lexicon holds the values of one draft, and the
 * workspace their indices. With `more_follow`, that draft is not the whole chunk. */
PQ_CHECKED pq_status pq_choose_dictionary(const pq_lexicon *lexicon, size_t limit_bytes,
                                          bool more_follow, size_t direct_bytes,
                                          pq_workspace *workspace, bool *out, pq_error *err);

/* A page's values: from a draft's in an encoding chosen above, or from indices. */
void pq_encode_direct(pq_encoding encoding, const pq_type *type, pq_bytes values, pq_buffer *out);
void pq_encode_indices(pq_bytes indices, size_t dictionary_count, pq_buffer *out);
