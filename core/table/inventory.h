/* The data files beneath a directory, and what was passed over. Taking an inventory reads no
 * footer. It is shared and frozen. */
#pragma once

#include "table/manifest.h"

/* What becomes of one entry of a directory. */
typedef struct {
    bool is_selected;   /* if not, it is neither entered nor mentioned */
    const char *reason; /* NULL, or why it is left out all the same; a constant */
    bool may_be_loss;
    uint64_t stage; /* two directories with one stage have the same paths selected beneath them */
} pq_choice;

/* Narrows a walk to some of the entries. It is the first member of a shared object. */
typedef struct pq_selection {
    /* `path` is below the walk's directory, and its own directory was entered. */
    pq_choice (*choose)(const struct pq_selection *self, const char *path, bool is_directory);

    const char *name_prefix; /* NULL, or what to put before every name */
    bool keeps_linked_files; /* two links to one file are two files */
    bool ignores_logs;       /* of table formats, for a walk whose files will not be read */
} pq_selection;

struct pq_inventory {
    /* Both are in natural order. A directory that may not be listed, or a broken link that may have
     * led to one, counts as a file with a reason, since it may hide data. */
    const pq_manifest_file *files, *left_out;
    size_t file_count, left_out_count;

    const char *const *directories; /* the paths of those that were listed, its own too */
    size_t directory_count;
    const pq_version *directory_versions; /* NULL if it cannot be rechecked: see recheck.h */

    /* NULL, or a message that says which Delta, Iceberg or like table these files belong to. */
    const char *table_format;

    const char *path;
    const pq_selection *selection;
    pq_version version;    /* of all of the above */
    struct timespec ctime; /* the latest of the files' and the directories'; zero if remote */
    pq_arena arena;
};

/* With no selection, it takes all that writers' conventions do not keep out. */
PQ_CHECKED pq_status pq_inventory_take(pq_runtime *runtime, pq_store *store, const char *path,
                                       const pq_selection *selection, const pq_cancel *cancel,
                                       pq_inventory **out, pq_error *err);

/* The same with no selection, and from the directory's `listing` unless that is NULL. */
PQ_CHECKED pq_status pq_inventory_of_folder(pq_runtime *runtime, pq_store *store, const char *path,
                                            const pq_listing *listing, const pq_cancel *cancel,
                                            pq_inventory **out, pq_error *err);

/* Whether a file at this path of the store, in one of `directories`, would count as data. */
bool pq_inventory_would_take(const pq_inventory *inventory, const char *path);

/* Sets an error that says `lack`, and why the likeliest of the entries was left out. */
void pq_inventory_explain_lack(const pq_inventory *inventory, const char *lack, pq_error *out);
