/* The mtime of each table, which must rise whenever its bytes change: rsync and cp -u go by it.
 *
 * A source's own times do not. An older file can take a newer one's place, a deleted file leaves no
 * time behind, and an option can change the text. So this remembers each table's last version and
 * the time that was shown for it, from one mount of a SOURCE to the next. Safe for any thread. */
#pragma once

#include "store/store.h"

typedef struct pq_mtimes pq_mtimes;

/* Starts from what `disk_cache` has under `key`, and saves there. The cache is borrowed. A version
 * may be served for `ttl_ms` after it was last given a time. */
PQ_FRESH pq_mtimes *pq_mtimes_open(pq_disk_cache *disk_cache, pq_bytes key, uint64_t ttl_ms);
void pq_mtimes_close(pq_mtimes *mtimes); /* accepts NULL */

/* The time to show for this version of the table called `name`. That is the mtime of `source` if
 * the table is new to us, or if that is later than any copy of the version before can be.
 * Otherwise, and where it is zero, it is the present, or the next second if this one has been
 * shown. */
struct timespec pq_mtimes_assign(pq_mtimes *mtimes, pq_bytes name, pq_version version,
                                 const pq_stat *source);

/* Adds the records in a saved value; false, having added some or none, if it is not one. */
bool pq_mtimes_load(pq_mtimes *mtimes, pq_bytes saved);
