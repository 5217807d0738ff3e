/* A chunk's bloom filter. Its size is known only at the end, so the hashes wait in a spool. */
#pragma once

#include "writer/page_builder.h"
#include "writer/spool.h"

/* `values` are PLAIN. */
PQ_CHECKED pq_status pq_bloom_note(pq_spool *hashes, const pq_type *type, pq_bytes values,
                                   pq_error *err);

/* Empties `hashes` into a filter, with its header, that gives at most 1% of false positives. */
PQ_CHECKED pq_status pq_bloom_write(pq_spool *hashes, pq_spool *out, pq_error *err);
