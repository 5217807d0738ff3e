/* The data files beneath a directory, and what was passed over. Taking an inventory reads no
 * footer. It is shared and frozen. */
#pragma once

#include "store/store.h"

typedef struct {
    const char *path; /* in the store */
    const char *name; /* below the directory */
    pq_stat stat;

    /* Of a file: NULL, or why it cannot be read. Of what is left out: why it is. */
    const char *reason;
    bool may_be_loss; /* it is left out for being empty or gone, and might have held data */
} pq_inventory_item;

typedef struct {
    /* Both are in natural order. A directory that may not be listed, or a broken link that may have
     * led to one, counts as a file with a reason, since it may hide data. */
    const pq_inventory_item *files, *left_out;
    size_t file_count, left_out_count;

    const char *const *directories; /* the paths of those that were listed, its own too */
    size_t directory_count;

    /* NULL, or a message that says which Delta, Iceberg or like table these files belong to. */
    const char *table_format;

    const char *path;
    pq_version version;    /* of all of the above */
    struct timespec ctime; /* the latest of the files' and the directories'; zero if remote */
    pq_arena arena;
} pq_inventory;

PQ_CHECKED pq_status pq_inventory_take(pq_runtime *runtime, pq_store *store, const char *path,
                                       const pq_cancel *cancel, pq_inventory **out, pq_error *err);
