/* The programs that need not wait for a file to be measured, unless -o streamers names others. */
#pragma once

#include "fuse/invocation.h"
#include "fuse/role.h"

/* PQ_ROLE_STREAMER, PQ_ROLE_SAMPLER or PQ_ROLE_SEARCHER; or PQ_ROLE_UNKNOWN if it is none of them.
 * `executable` is the name of the file that is running, or NULL if that cannot be told. */
pq_role pq_streamer_role(const pq_invocation *command, const char *executable,
                         bool source_is_remote);

/* Text that an executable of this name must hold to be the program that we know, or NULL if the
 * name is enough. A hard link or a copy of BusyBox or Toybox has the name, and not the text. */
const char *pq_streamer_mark(const char *executable);
