/* Holds, which keep a local file readable while its metadata changes. Safe for any thread.
 *
 * A file's ctime is part of its version, because a program can rewrite it and put its mtime back.
 * But chmod, chown, ln and mv change the ctime too, and stat cannot tell these from a rewrite. A
 * hold can: it has inotify watch the file for writes. It also keeps a descriptor, which finds the
 * file wherever it is moved. */
#pragma once

#include <sys/stat.h>

#include "store/store.h"

typedef struct pq_holds pq_holds;
typedef struct pq_hold pq_hold; /* shared; of one version of one file */

PQ_FRESH pq_holds *pq_holds_new(void);
void pq_holds_free(pq_holds *holds); /* after its holds are released */

/* `fd` is open on the file, and `opened` is its status in `version`. NULL if it cannot be held:
 * PQ_MOST_HOLDS are, the user has no watch left, or its file system does not report every write. */
pq_hold *pq_hold_take(pq_holds *holds, pq_version version, int fd, const struct stat *opened);
pq_hold *pq_hold_find(pq_holds *holds, pq_version version); /* a reference or NULL */

int pq_hold_reopen(const pq_hold *hold); /* a descriptor to close, or -1 */

/* `now` is the status of `fd`, which is open on the file. If nothing has written to the file since
 * it was held, this puts the ctime of the held version back into `now`. */
void pq_hold_restore_ctime(pq_hold *hold, int fd, struct stat *now);
