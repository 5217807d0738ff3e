/* Recognising Delta Lake, Iceberg and Hudi tables. Their folders keep the files of deleted and
 * rewritten rows, and only their logs say which files count. */
#pragma once

#include "store/store.h"

/* Each gives NULL, or words that name the format and where its table lies, to free. */

/* Judges a directory by its path and its listing. */
char *pq_managed_here(const pq_store *store, const char *path, const pq_listing *listing);

/* Looks in the directories above `path`, beyond the store's root too. With `of_target`, for
 * a local store, it looks above where the path's links lead. */
PQ_CHECKED pq_status pq_managed_above(pq_runtime *runtime, pq_store *store, const char *path,
                                      bool of_target, const pq_cancel *cancel, char **out,
                                      pq_error *err);
