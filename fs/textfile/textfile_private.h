/* The inside of a textfile, for the files of this directory. Its text is a header and then a body;
 * the index, the pumps and their blocks know only the body. */
#pragma once

#include "textfile/seek_index.h"
#include "textfile/textfile.h"

/* A body up to this size is kept whole, so that reading a lookup's result does not run it again. */
#define PQ_SMALL_BODY_BYTES (256 * PQ_KIB)

struct pq_textfile {
    const pq_view *view;
    pq_runtime *runtime;
    pq_text_format format;
    const pq_text_options *options;
    pq_disk_cache *disk_cache;
    pq_buffer key;
    uint64_t made_ms;
    pq_seek_index *index;
};

PQ_FRESH pq_renderer *pq_textfile_renderer(const pq_textfile *file);

/* Records that the body ends here. `body` is the whole of it, or NULL. It fails if it was known to
 * end elsewhere. */
PQ_CHECKED pq_status pq_textfile_finish(pq_textfile *file, uint64_t size, const pq_buffer *body,
                                        pq_error *err);
pq_blob *pq_textfile_small_body(const pq_textfile *file); /* NULL if it is not kept */

/* Measures until the index comes as near to `offset` of the body as it can. */
PQ_CHECKED pq_status pq_textfile_explore(pq_textfile *file, uint64_t offset,
                                         const pq_cancel *cancel, pq_error *err);
