/* The command line, parsed. One table, in option_table.c, names every option of -o. */
#pragma once

#include "fuse/mount.h"
#include "keyring/keyring.h"

typedef struct {
    pq_settings settings;
    pq_tree_options tree; /* its disk caches are filled in when the source is opened */

    const char *cache_dir; /* NULL for the default */
    uint64_t cache_bytes;
    bool no_cache;

    pq_keyring_options keys;
    bool may_decrypt; /* for an export, or for other users */

    pq_mount_options mount;

    bool help, version, foreground, force, long_listing, complete;

    const char **operands; /* the words that are not options, in order */
    size_t operand_count;
    pq_arena strings;
} pq_options;

/* A failure is a fault of usage. Free `out` whether or not this succeeds. */
PQ_CHECKED pq_status pq_options_parse(int argc, char *const *argv, pq_options *out, pq_error *err);
void pq_options_free(pq_options *options);

/* Sets one option of -o. `value` is NULL if there was no "=", and must last as long as `options`.
 * PQ_NOT_FOUND if there is none of that name. */
PQ_CHECKED pq_status pq_options_set(pq_options *options, const char *name, const char *value,
                                    pq_error *err);
