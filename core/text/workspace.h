/* What every step of rendering shares: the options, scratch buffers, and a limit on text. */
#pragma once

#include "text/rows.h"
#include "text/search.h"

typedef struct pq_workspace_entry pq_workspace_entry;

typedef struct {
    pq_text_options options;
    const pq_search *search;

    /* A step fails rather than make more text than `left_bytes`, which is what the steps before it
     * have left of `limit_bytes`. That is at most UINT32_MAX, so a cell's size never wraps. */
    size_t limit_bytes, left_bytes;

    size_t cached_bytes; /* held for dictionaries, by all leaves together */

    pq_workspace_entry *entries, **unused; /* a stack of buffers, and its top */
    pq_buffer *slab;                       /* the one that small arrays share, or NULL */
} pq_workspace;

#define PQ_AUTO_WORKSPACE __attribute__((cleanup(pq_workspace_free)))

/* It must then stay where it is. It borrows the options' text. */
void pq_workspace_init(pq_workspace *work, const pq_text_options *options);
void pq_workspace_free(pq_workspace *work);

/* Takes back every buffer, and sets the limit. */
void pq_workspace_reset(pq_workspace *work, uint64_t limit_bytes);

/* Each lends scratch until the workspace is reset or rewound. An array is not zeroed. */
PQ_FRESH pq_buffer *pq_workspace_buffer(pq_workspace *work);
PQ_FRESH void *pq_workspace_array(pq_workspace *work, size_t count, size_t size);

/* Takes back the buffers lent since `unused` was `mark`. */
void pq_workspace_rewind(pq_workspace *work, pq_workspace_entry **mark);

PQ_CHECKED pq_status pq_workspace_refuse(const pq_workspace *work, pq_error *err);

/* Fails with PQ_LIMIT if that much text is too much. */
PQ_CHECKED static inline pq_status pq_workspace_allow(const pq_workspace *work, uint64_t bytes,
                                                      pq_error *err)
{
    return bytes <= work->left_bytes ? PQ_OK : pq_workspace_refuse(work, err);
}
