/* What the tree knows of the store, and for how long it believes it. */
#pragma once

#include "table/splits/splits.h"
#include "tree/node.h"

extern const pq_node_kind pq_glob_kind; /* the root, where SOURCE is a glob */

/* A directory's listing: a remote one is kept for the ttl. */
PQ_CHECKED pq_status pq_source_list(pq_tree *tree, const char *path, const pq_cancel *cancel,
                                    pq_listing **out, pq_error *err);

pq_listing *pq_source_listing_at_hand(const pq_tree *tree, const char *path); /* or NULL */

/* An entry, from its directory's listing if that is at hand. With `loosely`, a listing will do that
 * gives no version; the answer has then expired already. */
PQ_CHECKED pq_status pq_source_stat(pq_tree *tree, const char *path, bool loosely,
                                    const pq_cancel *cancel, pq_cached_stat *out, pq_error *err);

/* Gives `stat` the mtime to show. `name` is a file's path, or is like no path. */
void pq_source_assign_mtime(const pq_tree *tree, const char *name, pq_stat *stat);

/* The splits of a mirrored directory, or those that names give one of its configs; kept for the
 * ttl. */
PQ_CHECKED pq_status pq_source_splits(const pq_node *mirror, const pq_config *config,
                                      const pq_cancel *cancel, pq_splits **out, pq_error *err);

/* What a dataset is made of, kept for the ttl. */
PQ_CHECKED pq_status pq_source_manifest(const pq_node *anchor, const pq_cancel *cancel,
                                        pq_manifest **out, pq_error *err);

/* The current version of an anchor's file or dataset. */
PQ_CHECKED pq_status pq_source_current(pq_node *anchor, const pq_cancel *cancel,
                                       pq_cached_stat *out, pq_error *err);

/* Makes the next lookup ask the store, once a read has found that the source changed. */
void pq_source_doubt(pq_node *anchor);

/* A reference to the manifest of the table that was used last, if that is this dataset's; or NULL.
 * It may be out of date. */
pq_manifest *pq_source_latest_manifest(const pq_node *anchor);

/* Gives a place the whole view of its version of the anchor, or the fault that says why it has
 * none. PQ_STALE if that version is gone. */
PQ_CHECKED pq_status pq_source_enter(const pq_node *anchor, pq_place *place,
                                     const pq_cancel *cancel, pq_error *err);
