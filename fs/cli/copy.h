/* Writing a file of the tree to a descriptor. */
#pragma once

#include "cli/progress.h"
#include "cli/ticker.h"
#include "tree/tree.h"

enum { PQ_COPY_BYTES = 1 << 20 }; /* the most in one write */

typedef struct {
    int fd;
    pq_progress *progress; /* in bytes; may be NULL */
    pq_ticker *ticker; /* paused for each write, and for good if there is `progress`; may be NULL */
    bool may_be_mid_line; /* the terminal's cursor, after what was written */
    int write_errno;      /* set if it was the writing that failed */
} pq_copy_target;

PQ_CHECKED pq_status pq_copy_file(pq_node *file, pq_copy_target *sink, const pq_cancel *cancel,
                                  pq_error *err);
