/* The directories of one commit on Hugging Face, listed with few requests and then kept, since they
 * never change. Paths are those of the repository. Safe for any thread. */
#pragma once

#include "store/http/client.h"

typedef struct pq_hub_tree pq_hub_tree;

/* `url` is that of the API's tree at the commit. It borrows `http`. */
PQ_FRESH pq_hub_tree *pq_hub_tree_new(pq_http *http, const char *url);
void pq_hub_tree_free(pq_hub_tree *tree); /* accepts NULL */

/* Versions are not set. */
PQ_CHECKED pq_status pq_hub_tree_list(pq_hub_tree *tree, const char *path, const pq_cancel *cancel,
                                      pq_listing **out, pq_error *err);

/* PQ_NOT_FOUND unless `path` is a directory. It costs at most one request. */
PQ_CHECKED pq_status pq_hub_tree_find(pq_hub_tree *tree, const char *path, const pq_cancel *cancel,
                                      pq_error *err);
