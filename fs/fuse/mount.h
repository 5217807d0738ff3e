/* A tree, mounted through libfuse's low-level API. */
#pragma once

#include "tree/tree.h"

typedef enum { PQ_SIZES_AUTO, PQ_SIZES_EXACT, PQ_SIZES_STREAM } pq_size_policy;

typedef struct {
    pq_size_policy sizes;
    /* Names of programs with colons between, after a plus if they add to the usual; or NULL. */
    const char *streamers, *listers;
    const char *name; /* for /proc/mounts */
    uid_t uid;        /* the owner that stat gives, which grants nothing */
    gid_t gid;
    bool source_is_remote;
    bool allow_other, allow_root, auto_unmount;
    bool debug; /* trace each request on stderr */
} pq_mount_options;

typedef struct pq_mount pq_mount;

/* Once this returns, programs can use the mount; they wait until it is served. All the arguments
 * are borrowed, and `mountpoint` is absolute. */
PQ_CHECKED pq_status pq_mount_open(pq_runtime *runtime, pq_tree *tree, const char *mountpoint,
                                   const pq_mount_options *options, pq_mount **out, pq_error *err);

/* Answers requests until it is unmounted, or until a signal handler on this thread sets `stop`. */
PQ_CHECKED pq_status pq_mount_serve(pq_mount *mount, const pq_cancel *stop, pq_error *err);

/* Unmounts. If some work cannot be stopped, such as a read from a hung disk, it ends the process.
 */
void pq_mount_close(pq_mount *mount);
