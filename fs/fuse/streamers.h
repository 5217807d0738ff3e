/* The programs that need not wait for a file to be measured, unless -o streamers names others. */
#pragma once

#include "fuse/command.h"
#include "fuse/role.h"

/* PQ_ROLE_STREAMER, PQ_ROLE_SAMPLER or PQ_ROLE_SEARCHER; or PQ_ROLE_UNKNOWN if it is none of them.
 * `executable` is the name of the file that is running, or NULL if that cannot be told. */
pq_role pq_streamer_role(const pq_command *command, const char *executable, bool source_is_remote);
