/* Whether every user may read a local file, for a mount that every user can see.
 *
 * Such a mount reads nothing else, so nothing that it derives, keeps or logs can tell anybody more
 * than they could find out for themselves. What cannot be shown to be public is refused. */
#pragma once

#include <sys/stat.h>

#include "base/memory.h"

/* Checks that everybody can reach `path`, which is absolute and has no links. With `opened`, also
 * that it is that very file or directory, and that everybody can read it. PQ_DENIED says why not.
 */
PQ_CHECKED pq_status pq_public_check(const char *path, const struct stat *opened, pq_error *err);

/* Whether this kernel, and not a server, decides who may read the file, and sees every write to
 * it. */
bool pq_is_on_plain_file_system(int fd);
