/* One leaf of a batch, rendered a few rows at a time. */
#pragma once

#include "text/cells.h"

/* A field's text in some rows. It has a slot for each time that it occurs, or would have if
 * something above it had not been null or empty: for a leaf, these are its vector's entries. */
typedef struct {
    size_t count;
    const uint8_t *def; /* NULL if it is present in all; levels over the field's mean nothing */
    const uint8_t *rep; /* NULL if each slot is a row */
    pq_cell *cells;
    pq_cells_total total;
} pq_slots;

/* The text of every entry of the dictionary that a leaf is using, once that has proved to pay. */
typedef struct {
    const pq_dictionary *dictionary; /* retained only while there are cells */
    size_t count; /* its entries, which help to tell it from a later one at the same address */
    uint64_t uses;
    bool refused;
    pq_cell *cells;
    size_t memory_bytes;
} pq_entry_cache;

typedef struct {
    size_t entry, value;
} pq_leaf_place;

typedef struct pq_leaf {
    const pq_field *field;
    pq_target target;
    pq_cell null;
    size_t column, vector_index; /* where to find it in a batch */
    struct pq_leaf *next;

    /* The caller sets these for each batch, and moves `start` to `end` to go on to later rows. */
    const pq_vector *vector;
    pq_leaf_place start, end;

    pq_entry_cache cache;
} pq_leaf;

/* Renders the rows at `start`, and sets `end`. The slots last until scratch is taken back. */
PQ_CHECKED pq_status pq_leaf_render(pq_workspace *work, pq_leaf *leaf, size_t rows, bool sizes_only,
                                    pq_slots *out, pq_error *err);

void pq_leaf_drop_cache(pq_workspace *work, pq_leaf *leaf);
