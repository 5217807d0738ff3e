/* The paths by which a walk of local directories reaches things, so that what has several paths
 * counts once. Names are below the walk's top, and are borrowed. For one thread at a time. */
#pragma once

#include "store/store.h"

typedef struct pq_route pq_route;

/* Zero it to start. */
typedef struct {
    struct pq_route_end *ends;
    struct pq_route_visit *visits;
    pq_route *endless; /* the newest of those that are not in `ends` */
    pq_arena arena;
} pq_routes;

void pq_routes_free(pq_routes *routes);

/* `entry` is not partial. `parent` is NULL for an entry of the top directory. One path to a
 * directory can make another needless only if they have the same `stage`. */
const pq_route *pq_routes_add(pq_routes *routes, const pq_route *parent, const char *name,
                              const pq_entry *entry, uint64_t stage);

/* Call it before listing a directory. It gives NULL, or the name of another path to that directory
 * which makes this one needless. */
const char *pq_routes_enter(pq_routes *routes, const pq_route *directory);

/* Once the walk is done, gives each of `files` that repeats another the name of that other, in
 * `same_as`. Every file keeps at least one path.
 *
 * A path that goes through a link yields to one that goes straight to the link's target. Of those
 * that remain, hard links or links to one file elsewhere, two both count only if they give a
 * partition key different values. */
void pq_routes_find_repeats(const pq_route *const *files, size_t count, const char **same_as);
