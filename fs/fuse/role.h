/* Which programs are known not to depend on a file's size. docs/semantics.md has the reasons. */
#pragma once

#include "fuse/mount.h"

typedef enum {
    PQ_ROLE_UNKNOWN,  /* it may trust the size in any way */
    PQ_ROLE_SIZER,    /* its arguments ask for the size, as with du -b */
    PQ_ROLE_STREAMER, /* it reads front to back, and ignores the size */
    PQ_ROLE_SAMPLER,  /* it asks whether a file is empty, and then takes its start in one read */
    PQ_ROLE_SEARCHER, /* a streamer only of text that cannot hold a NUL */
    PQ_ROLE_LISTER,   /* it only shows the size */
    PQ_ROLE_DU,       /* it adds up blocks */
    PQ_ROLE_TESTER,   /* it asks only whether a file is empty, as a shell does */
} pq_role;

/* The role of a process whose arguments are `words`, each ended by a NUL, and of whose threads the
 * one that asks is called `thread_name`. `executable` is as from pq_caller_executable(). */
pq_role pq_role_of_command(const pq_mount_options *options, const char *thread_name,
                           const char *executable, pq_bytes words);

/* The same from /proc, and towards one node, so never PQ_ROLE_SEARCHER. It may wait. `cache` keeps
 * the roles of long command lines. */
pq_role pq_role_of_caller(const pq_mount_options *options, pq_cache *cache, pid_t thread,
                          const pq_node_info *node);
