/* The inside of a local store, for local.c and list.c. */
#pragma once

#include "store/backend.h"
#include "store/local/hold.h"
#include "store/local/walk.h"

typedef struct {
    pq_store base;
    char *root, *mountpoint;
    bool public_only;
    pq_holds *holds;
} local_store;

bool pq_local_is_shown(const struct stat *status);
pq_stat pq_local_stat_of(const struct stat *status);
pq_status pq_local_fail(int number, pq_error *err);
pq_status pq_local_admit(const pq_store *store, pq_path_walk *walk, const struct stat *opened,
                         pq_error *err);

/* Goes down from the root to `from`, up some levels from there, and down again. */
pq_status pq_local_locate(const pq_store *base, const char *from, unsigned levels_above,
                          const char *path, pq_path_walk *walk, pq_error *err);

/* A path with no link and no ".." in it goes where its text says, so it needs no walk, which costs
 * a call for each component. This gives that text, or NULL if it cannot be trusted. */
char *pq_local_plain_path(const local_store *store, const char *path);

/* Gives -1 for NULL, for a path that has a link, and on any failure. */
int pq_local_open_without_links(const char *path, int flags);

/* list.c */
pq_status pq_local_list(pq_store *store, unsigned levels_above, const char *path,
                        const pq_cancel *cancel, pq_listing *into, pq_error *err);
