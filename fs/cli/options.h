/* The command line, parsed. One table in options.c names every option. */
#pragma once

#include "tree/tree.h"

typedef enum { PQ_SIZES_AUTO, PQ_SIZES_EXACT, PQ_SIZES_STREAM } pq_size_policy;

typedef struct {
    pq_settings settings;
    pq_tree_options tree; /* its disk caches are filled in when the source is opened */

    const char *cache_dir; /* NULL for the default */
    uint64_t cache_bytes;
    bool no_cache;

    pq_size_policy sizes;
    const char *streamers; /* with colons between */
    bool allow_other, allow_root;
    pq_buffer kernel_options; /* mount flags, each after a comma */

    bool help, version, foreground, debug, force;

    const char **operands; /* the words that are not options, in order */
    size_t operand_count;
    pq_arena strings;
} pq_options;

/* PQ_INVALID says what is wrong. Free `out` whether or not this succeeds. */
PQ_CHECKED pq_status pq_options_parse(int argc, char *const *argv, pq_options *out, pq_error *err);
void pq_options_free(pq_options *options);
