#include "tree/hints.h"

#include "query/typed.h"
#include "tree/key.h"
#include "tree/place.h"
#include "view/hints.h"

typedef struct {
    pq_buffer lines;
    uint64_t limit_bytes; /* that the search had, or SETTLED */
} hints;

#define SETTLED UINT64_MAX

static void destroy(void *object)
{
    pq_buffer_free(&((hints *)object)->lines);
}

static void add_line(void *lines, const char *words, const char *path)
{
    pq_buffer_add_printable(lines, pq_bytes_of(words));
    if (*path)
        pq_buffer_printf(lines, "; did you mean \"%s\"?", path);
    pq_buffer_add_byte(lines, '\n');
}

/* A result that comes from the disk cache reads nothing, and so could not pay for a new search. */
static hints *load(const pq_place *place, pq_bytes key, uint64_t limit_bytes,
                   const pq_cancel *cancel)
{
    pq_disk_cache *disk_cache = place->tree->options.store.disk_cache;
    hints *found = pq_shared_new(sizeof *found, destroy);
    found->limit_bytes = SETTLED;
    PQ_AUTO pq_blob *stored = pq_disk_cache_get(disk_cache, key);
    if (stored)
        pq_buffer_add(&found->lines, stored->data, stored->size);
    else if (pq_view_hints(place->view, limit_bytes, cancel, add_line, &found->lines))
        pq_disk_cache_put_result(disk_cache, key, pq_bytes_of(pq_buffer_text(&found->lines)));
    else
        found->limit_bytes = pq_cancel_requested(cancel) ? 0 : limit_bytes;
    return found;
}

/* A search that was cut short is made again only if it can go twice as far. */
static hints *get(const pq_place *place, uint64_t limit_bytes, const pq_cancel *cancel)
{
    pq_cache *cache = place->tree->runtime->cache;
    PQ_AUTO_BUFFER pq_buffer buffer = pq_result_key(place->tree, place->view, "hints");
    pq_bytes key = pq_buffer_bytes(&buffer);
    PQ_AUTO hints *kept = pq_cache_peek(cache, key);
    if (kept && kept->limit_bytes > limit_bytes / 2)
        return PQ_STEAL(kept);
    hints *found = load(place, key, limit_bytes, cancel);
    pq_cache_drop(cache, key);
    pq_cache_put(cache, key, found, PQ_KIB + found->lines.capacity);
    return found;
}

bool pq_hints_log(const pq_node *node, const pq_place *place, uint64_t mark,
                  const pq_cancel *cancel)
{
    const pq_node_kind *kind = node->key.kind;
    bool reads_rows =
        !kind->content || kind->expense == PQ_COSTS_DATA || kind->expense == PQ_COSTS_FILTERING;
    if (!reads_rows || !place->view || !pq_view_has_suspects(place->view))
        return true;

    const pq_tree *tree = place->tree;
    uint64_t limit = pq_hints_limit_bytes(place->view, pq_store_bytes_asked(tree->store) - mark);
    if (tree->runtime->settings.max_measure_bytes && pq_store_io(tree->store).is_metered)
        limit = PQ_MIN(limit, tree->runtime->settings.max_measure_bytes);
    PQ_AUTO hints *found = get(place, limit, cancel);
    for (pq_bytes rest = pq_buffer_bytes(&found->lines), line; pq_typed_split(&rest, "\n", &line);)
        pq_log_add_once(tree->runtime->log, "%s%s%.*s", place->path, *place->path ? ": " : "",
                        PQ_BYTES_ARG(line));
    return found->limit_bytes == SETTLED;
}

void pq_node_log_hints(pq_node *node, uint64_t mark, const pq_cancel *cancel)
{
    PQ_AUTO_PLACE pq_place place = {0};
    pq_error unused;
    if ((node->key.kind->content ? pq_place_of_file(node, cancel, &place, &unused)
                                 : pq_place_of_directory(node, cancel, &place, &unused)) == PQ_OK)
        pq_hints_log(node, &place, mark, cancel);
}
