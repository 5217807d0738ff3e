/* Following a local path one component at a time.
 *
 * The kernel would follow a link straight into our own mount, and then wait for us to answer. So
 * links are followed here, where each step is compared with the mount point before it is taken. */
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"

/* Zero it to start at "/". */
typedef struct {
    const char *mountpoint; /* canonical; NULL for none */
    pq_buffer path;         /* canonical, and "" for "/" */
    struct stat status;     /* of `path`, which is never a link */
    pq_buffer trail;        /* where each step of a descent set out from, each ended by a NUL */
    unsigned links;         /* that the last step of a descent led through, one to the next */
} pq_path_walk;

#define PQ_AUTO_WALK __attribute__((cleanup(pq_path_walk_free)))
void pq_path_walk_free(pq_path_walk *walk);
pq_path_walk pq_path_walk_copy(const pq_path_walk *walk);
const char *pq_path_walk_text(pq_path_walk *walk);

/* These give 0 or an errno: EDEADLK for the mount point. */
int pq_path_walk_follow(pq_path_walk *walk, const char *path);

/* Also gives ELOOP for a link to a directory that holds one which the descent came through. */
int pq_path_walk_descend(pq_path_walk *walk, const char *path);
