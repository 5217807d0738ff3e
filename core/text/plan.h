/* How the columns of a batch become text: a tree of nodes, worked out once for its fields.
 *
 * Nothing is rendered a row at a time. Each node turns some rows into slots, from the leaves up: a
 * join puts its children's cells side by side, and a list strings together runs of its child's. A
 * row is a join too. Fields that store nothing become part of the fixed text between cells. */
#pragma once

#include "text/leaf.h"

typedef enum {
    PQ_RENDER_LEAF,
    PQ_RENDER_JOIN,     /* a row, a struct, or a map's entry */
    PQ_RENDER_LIST,     /* a list, or a map */
    PQ_RENDER_SHREDDED, /* a Variant, or a part of one: a `value`, a `typed_value`, or both */
} pq_render_kind;

typedef struct pq_render_node {
    /* Both have slack. In a join, each child comes after its prefix, and the suffix ends it all.
     * A list's suffix is its two brackets. */
    pq_bytes prefix, suffix;
    pq_slots slots; /* of the rows last rendered */

    pq_render_kind kind;
    uint8_t def, rep; /* as a field's */
    struct pq_render_node *children;
    size_t child_count;
    pq_leaf *leaf;
    bool delimited; /* a row of CSV or TSV in which every column is a child */

    /* Its JSON is then made a CSV field, say, or a key, and `null` put where it is null. */
    bool finishes;
    pq_target finish;
    pq_cell null;

    const struct pq_shredding *shredding;
    pq_bytes name; /* of a column, or of a shredded object's field */
} pq_render_node;

/* The parts of a shredded node. All but `metadata`, which is its Variant's, are its children. */
typedef struct pq_shredding {
    const pq_render_node *metadata;
    const pq_render_node *value, *typed; /* either may be NULL */

    /* If the typed value is an object, these stand for it, in the order of their names. */
    const pq_render_node *fields;
    size_t field_count;
    uint8_t object_def;
} pq_shredding;

/* A zeroed plan is empty. */
typedef struct {
    pq_arena arena;
    pq_render_node row;
    pq_leaf *leaves; /* a list */
    size_t leaf_count;
} pq_text_plan;

/* The plan borrows the fields and labels. It needs freeing even if this fails. */
PQ_CHECKED pq_status pq_text_plan_build(pq_workspace *work, pq_target target, const pq_batch *batch,
                                        const pq_bytes *labels, pq_text_plan *out, pq_error *err);
void pq_text_plan_free(pq_workspace *work, pq_text_plan *plan); /* and leaves it empty */

/* Fills the slots of the node's children, from the next `rows` rows of their leaves. */
PQ_CHECKED pq_status pq_render_node_render_children(pq_workspace *work, pq_render_node *node,
                                                    size_t rows, bool sizes_only, pq_error *err);

/* The length of the prefixes and the suffix. */
size_t pq_join_fixed_bytes(const pq_render_node *join);

/* Writes the slots of a join whose children have been rendered, but for those where `wanted`, if it
 * is not NULL, has an empty cell. `places`, unless it is NULL, gets the text of each. */
void pq_join_write(const pq_render_node *join, size_t count, const pq_cell *wanted, uint8_t *at,
                   pq_cell *places);

/* Adds the text of each slot of a shredded node whose children have been rendered, and sets the
 * size of its cell: 0 where the value is missing. */
PQ_CHECKED pq_status pq_shredded_assemble(pq_workspace *work, pq_render_node *node, pq_buffer *text,
                                          pq_error *err);
