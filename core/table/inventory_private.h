/* The walk that takes an inventory. */
#pragma once

#include "base/array.h"
#include "table/inventory.h"
#include "table/routes.h"

typedef struct {
    pq_manifest_file item;
    bool partial, is_link, is_below_link, is_prefix, needs_probe, settled, left_out;
    bool only_if_directory; /* it is not selected as the file that it seems to be */
    bool only_for_log;      /* a directory that is not selected, but may be Iceberg's log */
    const pq_route *route;  /* NULL with no real paths, or if it is partial or ignored */
    const char *original;   /* x.parquet, if that lies beside x.parquet.1 or x.parquet.gz */
    char *failure;          /* set in parallel, so not in the arena */
    pq_listing *listing;    /* of a directory */
} candidate;
typedef PQ_ARRAY(candidate) candidates;

/* A table of another format, met on the way. */
typedef struct {
    const char *path, *words;
} logged_table;

typedef struct {
    pq_runtime *runtime;
    pq_store *store;
    const pq_cancel *cancel;
    pq_inventory *inventory;
    candidates level, next_level, found;
    PQ_ARRAY(const char *) listed; /* the paths of directories */
    PQ_ARRAY(pq_version) versions; /* of the same, for as long as all can be rechecked */
    bool can_be_rechecked;
    struct timespec started;
    PQ_ARRAY(logged_table) tables;
    pq_routes routes;
} walk;

/* inventory_logs.c. The first says whether a directory must be listed though it is not selected.
 * The second follows the listing of each level, and the third the whole walk. */
bool pq_walk_needs_log(const walk *w, const char *name);
PQ_CHECKED pq_status pq_walk_look_for_logs(walk *w, pq_error *err);
PQ_CHECKED pq_status pq_walk_judge_logs(walk *w, pq_error *err);
