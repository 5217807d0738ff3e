/* The directory to mount on. */
#pragma once

#include "base/array.h"

typedef struct {
    char *path;               /* absolute, with no links */
    PQ_ARRAY(char *) created; /* the directories that were missing, outermost first */
} pq_mountpoint;

/* Creates it if it is missing. Says what to do about a dead mount there. Zero `out` first, and free
 * it whether or not this succeeds. */
PQ_CHECKED pq_status pq_mountpoint_prepare(const char *path, pq_mountpoint *out, pq_error *err);

void pq_mountpoint_undo(const pq_mountpoint *mountpoint); /* removes what was created */
void pq_mountpoint_free(pq_mountpoint *mountpoint);
