#include "table/routes.h"

#include <limits.h>
#include <uthash.h>

#include "table/datafile.h"
#include "table/hive.h"

/* Where routes end: one entry of one directory. Two hard links are two ends. */
typedef struct pq_route_end {
    UT_hash_handle hh;
    pq_version real_path_hash;
    unsigned fewest_links;    /* in the last step of any route to it */
    const pq_route *linkless; /* the route with no link at all, if there is one */
} route_end;

struct pq_route {
    const pq_route *parent;
    const char *name;
    pq_route *older;      /* among those that have no end yet */
    const route_end *end; /* NULL until the walk meets a link */
    pq_version real_path_hash, version;
    uint64_t stage;
    unsigned links, total_links; /* in its last step, and in all */
};

/* A directory that was entered through a link, with some partition values. */
typedef struct pq_route_visit {
    UT_hash_handle hh;
    pq_version key;
    const pq_route *route;
} route_visit;

void pq_routes_free(pq_routes *routes)
{
    HASH_CLEAR(hh, routes->ends);
    HASH_CLEAR(hh, routes->visits);
    pq_arena_free(&routes->arena);
}

static void find_end(pq_routes *routes, pq_route *route)
{
    route_end *end;
    HASH_FIND(hh, routes->ends, &route->real_path_hash, sizeof route->real_path_hash, end);
    if (!end) {
        end = pq_arena_alloc(&routes->arena, 1, sizeof *end);
        *end = (route_end){.real_path_hash = route->real_path_hash, .fewest_links = UINT_MAX};
        HASH_ADD(hh, routes->ends, real_path_hash, sizeof end->real_path_hash, end);
    }
    end->fewest_links = PQ_MIN(end->fewest_links, route->links);
    if (!route->total_links)
        end->linkless = route;
    route->end = end;
}

const pq_route *pq_routes_add(pq_routes *routes, const pq_route *parent, const char *name,
                              const pq_entry *entry, uint64_t stage)
{
    pq_route *route = pq_arena_alloc(&routes->arena, 1, sizeof *route);
    *route = (pq_route){.parent = parent,
                        .name = name,
                        .older = routes->endless,
                        .real_path_hash = entry->real_path_hash,
                        .version = entry->stat.version,
                        .stage = stage,
                        .links = entry->links,
                        .total_links = entry->links + (parent ? parent->total_links : 0)};
    routes->endless = route;
    /* Without a link, no two routes have one end. */
    if (route->links || routes->ends)
        for (; routes->endless; routes->endless = routes->endless->older)
            find_end(routes, routes->endless);
    return route;
}

static pq_bytes bytes_of(const pq_partition_hashes *hashes)
{
    return (pq_bytes){(const uint8_t *)hashes->items, hashes->count * sizeof *hashes->items};
}

/* Without this, directories that each hold two links to the next would take exponential time. */
const char *pq_routes_enter(pq_routes *routes, const pq_route *directory)
{
    if (!directory->total_links)
        return NULL;
    const pq_route *linkless = directory->end->linkless;
    if (linkless && linkless->stage == directory->stage)
        return linkless->name;

    PQ_AUTO_FREE char *inside = pq_format("%s/", directory->name);
    PQ_AUTO_ARRAY pq_partition_hashes partitions = {0};
    pq_partitions_hash(inside, &partitions);
    PQ_AUTO_BUFFER pq_buffer description = {0};
    pq_buffer_add(&description, partitions.items, bytes_of(&partitions).size);
    pq_buffer_add(&description, &directory->end->real_path_hash, sizeof(pq_version));
    pq_buffer_add(&description, &directory->links, sizeof directory->links);
    pq_buffer_add(&description, &directory->stage, sizeof directory->stage);
    pq_version key = pq_version_of(pq_buffer_bytes(&description));
    route_visit *visit;
    HASH_FIND(hh, routes->visits, &key, sizeof key, visit);
    if (visit && visit->route->total_links <= directory->total_links)
        return visit->route->name;
    if (!visit) {
        visit = pq_arena_alloc(&routes->arena, 1, sizeof *visit);
        visit->key = key;
        HASH_ADD(hh, routes->visits, key, sizeof key, visit);
    }
    visit->route = directory;
    return NULL;
}

/* One of the paths to a file, with what decides whether it is the one to keep. */
typedef struct {
    pq_version version; /* the route's, at hand for the sort */
    const pq_route *route;
    const char **same_as;
    unsigned detours; /* steps through a link to what another route reaches more directly */
    pq_partition_hashes partitions;
} alias;

static unsigned count_detours(const pq_route *route)
{
    unsigned count = 0;
    for (; route; route = route->parent)
        count += route->links && route->links > route->end->fewest_links;
    return count;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_file(const void *a, const void *b)
{
    pq_version left = ((const alias *)a)->version, right = ((const alias *)b)->version;
    return left.high != right.high ? compare_numbers(left.high, right.high)
                                   : compare_numbers(left.low, right.low);
}

/* A path with more keys comes first, since it says more of the rows. */
static int by_keys(const alias *a, const alias *b)
{
    int order = compare_numbers(b->partitions.count, a->partitions.count);
    for (size_t i = 0; !order && i < a->partitions.count; i++)
        order = compare_numbers(a->partitions.items[i].key, b->partitions.items[i].key);
    return order;
}

static int by_preference(const void *left, const void *right)
{
    const alias *a = left, *b = right;
    int order = compare_numbers(a->detours, b->detours);
    if (!order)
        order = by_keys(a, b);
    if (!order)
        order = pq_bytes_compare(bytes_of(&a->partitions), bytes_of(&b->partitions));
    if (!order)
        order = compare_numbers(a->route->total_links, b->route->total_links);
    return order ? order : pq_path_compare(a->route->name, b->route->name);
}

static bool differ_in_a_value(const alias *a, const alias *b)
{
    PQ_EACH (ours, &a->partitions)
        PQ_EACH (theirs, &b->partitions)
            if (ours->key == theirs->key && ours->value != theirs->value)
                return true;
    return false;
}

/* The name that stands for aliases[index] if it is a repeat. Among aliases with the same keys,
 * those with the same values are neighbours; so only the `other_keys` aliases in front need a
 * search. */
static const char *find_original(const alias *aliases, size_t index, size_t other_keys)
{
    const alias *own = &aliases[index], *before = own - 1;
    if (own->detours > aliases->detours)
        return aliases->route->name;
    if (index > other_keys && !differ_in_a_value(own, before))
        return *before->same_as ? *before->same_as : before->route->name;
    for (size_t i = 0; i < other_keys; i++)
        if (!*aliases[i].same_as && !differ_in_a_value(own, &aliases[i]))
            return aliases[i].route->name;
    return NULL;
}

static void judge_one_file(alias *aliases, size_t count)
{
    for (alias *c = aliases; c < aliases + count; c++) {
        c->detours = count_detours(c->route);
        pq_partitions_hash(c->route->name, &c->partitions);
    }
    qsort(aliases, count, sizeof *aliases, by_preference);
    for (size_t i = 1, other_keys = 0; i < count; i++) {
        if (by_keys(&aliases[i - 1], &aliases[i]))
            other_keys = i;
        *aliases[i].same_as = find_original(aliases, i, other_keys);
    }
    for (size_t i = 0; i < count; i++)
        pq_array_free(&aliases[i].partitions);
}

void pq_routes_find_repeats(const pq_route *const *files, size_t count, const char **same_as)
{
    if (!count)
        return;
    PQ_AUTO_FREE alias *aliases = pq_alloc(count, sizeof *aliases);
    for (size_t i = 0; i < count; i++) {
        same_as[i] = NULL;
        aliases[i] =
            (alias){.version = files[i]->version, .route = files[i], .same_as = &same_as[i]};
    }
    qsort(aliases, count, sizeof *aliases, by_file);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && !by_file(&aliases[first], &aliases[end]))
            end++;
        if (end - first > 1)
            judge_one_file(aliases + first, end - first);
    }
}
