/* The text of a report. It is written to a small buffer, and moves from there in blocks: to memory
 * that is charged to the runtime's cache or, once the report is large or the cache refuses, to a
 * scratch file. For one thread at a time. */
#pragma once

#include "base/array.h"
#include "base/runtime.h"
#include "store/scratch.h"

typedef struct {
    uint64_t offset; /* in the text */
    size_t size;
    pq_blob *bytes; /* NULL if they are in the scratch file */
    uint64_t scratch_offset;
} pq_output_block;

/* A zeroed output is a plain buffer: everything stays in `text`. */
typedef struct {
    pq_buffer text; /* what follows the blocks; writers add to it */

    pq_runtime *runtime;
    pq_disk_cache *disk_cache;
    pq_scratch *scratch;
    PQ_ARRAY(pq_output_block) blocks;
    uint64_t end; /* of the last block */
    uint64_t charged_bytes;
    bool is_on_disk; /* in part */
    pq_error *failure;
} pq_output;

#define PQ_AUTO_OUTPUT __attribute__((cleanup(pq_output_free)))

pq_output pq_output_start(pq_runtime *runtime, pq_disk_cache *disk_cache); /* both are borrowed */
void pq_output_free(pq_output *out);

static inline uint64_t pq_output_size(const pq_output *out)
{
    return out->end + out->text.size;
}

/* Moves `text` to a block if it has grown enough. Call it often, between one item and the next. If
 * the scratch file fails, text is dropped from then on, and checking or finishing says why. */
void pq_output_flush(pq_output *out);
void pq_output_fail(pq_output *out, const pq_error *cause); /* as if the scratch file had */
PQ_CHECKED pq_status pq_output_check(const pq_output *out, pq_error *err);
PQ_CHECKED pq_status pq_output_finish(pq_output *out, pq_error *err); /* moves all that is left */

/* An output for the text that follows a finished one. Once it is finished too, the second function
 * moves its blocks over. If it is freed instead, its disk space is given back. */
pq_output pq_output_continue(const pq_output *out);
void pq_output_append(pq_output *out, pq_output *more);

/* The block that holds an offset before `end`. Its bytes are borrowed. */
pq_output_block pq_output_find(const pq_output *out, uint64_t offset);

/* Gives a range of a block, and a reference to the blob that it lies in. It may read the scratch
 * file, and is safe while another thread appends. */
PQ_CHECKED pq_status pq_output_read(const pq_output *out, const pq_output_block *block,
                                    uint64_t offset, size_t size, pq_blob **owner, pq_bytes *bytes,
                                    pq_error *err);
