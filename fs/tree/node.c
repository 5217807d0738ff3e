#include "tree/node.h"

#include <assert.h>
#include <ctype.h>
#include <stddef.h>
#include <xxhash.h>

#include "tree/content.h"

_Static_assert(offsetof(pq_node, name) == offsetof(pq_node, key) + sizeof(pq_node_key),
               "a node's key and name are hashed as one");

/* cp and others take a directory's entries in the order of their inodes, so numbered children have
 * serials that rise with their numbers. */
uint64_t pq_node_child_serial(const pq_node *parent, const char *name)
{
    if (parent->key.kind->list_from && isdigit((unsigned char)*name))
        return XXH3_64bits_withSeed("", 0, parent->serial) / 2 + strtoull(name, NULL, 10);
    return XXH3_64bits_withSeed(name, strlen(name), parent->serial);
}

unsigned pq_node_fixed_traits(const pq_node *directory)
{
    return (directory->key.kind->traits & (PQ_IN_MIRROR | PQ_IN_CONTROL | PQ_IN_VERSIONS)) |
           (directory->key.parent ? 0 : PQ_IN_ROOT);
}

static void leave_table(pq_node *node)
{
    assert(node->tree->nodes);
    HASH_DEL(node->tree->nodes, node);
    node->interned = false;
}

static void destroy(void *object)
{
    pq_node *node = object;
    pthread_mutex_lock(&node->tree->lock);
    if (node->interned)
        leave_table(node);
    pthread_mutex_unlock(&node->tree->lock);
    free(node->path);
    pq_release(node->key.parent);
}

/* With the lock held. A node that is being destroyed makes way for its successor. */
static pq_node *find(pq_tree *tree, pq_node_key key, const char *name)
{
    PQ_AUTO_BUFFER pq_buffer whole = {0};
    pq_buffer_add(&whole, &key, sizeof key);
    pq_buffer_add_text(&whole, name);
    pq_node *found;
    HASH_FIND(hh, tree->nodes, whole.data, whole.size, found);
    if (!found || pq_try_retain(found))
        return found;
    leave_table(found);
    return NULL;
}

static pq_node *add(pq_tree *tree, pq_node_key key, const char *name, const char *path)
{
    size_t length = strlen(name);
    pq_node *node = pq_shared_new(sizeof *node + length + 1, destroy);
    node->tree = tree;
    node->key = key;
    memcpy(node->name, name, length + 1);
    node->path = path ? pq_strdup(path) : NULL;
    node->serial = key.parent ? pq_node_child_serial(key.parent, name) : 1;
    node->size = PQ_SIZE_UNKNOWN;

    const pq_node *parent = pq_retain(key.parent);
    node->depth = parent ? parent->depth + 1 : 0;
    if (key.kind->traits & PQ_IN_TABLE)
        node->anchor = node;
    else if (parent && !(key.kind->resolves & (PQ_IN_ROOT | PQ_HAS_LOG)))
        node->anchor = parent->anchor;

    node->interned = true;
    HASH_ADD_KEYPTR(hh, tree->nodes, (char *)node + offsetof(pq_node, key), sizeof key + length,
                    node);
    return node;
}

static void renew(pq_node *node, const pq_cached_stat *seen)
{
    if (seen->expires_ms < node->expires_ms)
        return;
    node->source = seen->stat;
    node->expires_ms = seen->expires_ms;
}

pq_node *pq_node_get(pq_tree *tree, pq_node_key key, const char *name, const char *path,
                     const pq_cached_stat *seen)
{
    PQ_LOCK(&tree->lock);
    pq_node *node = find(tree, key, name);
    if (!node)
        node = add(tree, key, name, path);
    renew(node, seen);
    return node;
}

pq_node *pq_node_find_fresh(pq_node_key key, const char *name)
{
    pq_tree *tree = key.parent->tree;
    pthread_mutex_lock(&tree->lock);
    PQ_AUTO pq_node *node = find(tree, key, name);
    bool fresh = node && pq_clock_ms() < node->expires_ms;
    pthread_mutex_unlock(&tree->lock);
    return fresh ? PQ_STEAL(node) : NULL;
}

pq_cached_stat pq_node_cached_stat(const pq_node *node)
{
    PQ_LOCK(&node->tree->lock);
    return (pq_cached_stat){node->source, node->expires_ms};
}

void pq_node_renew(pq_node *node, const pq_cached_stat *seen)
{
    PQ_LOCK(&node->tree->lock);
    renew(node, seen);
}

void pq_node_expire(pq_node *node)
{
    PQ_LOCK(&node->tree->lock);
    node->expires_ms = 0;
}

pq_node_info pq_node_peek(pq_node *node)
{
    const pq_node_kind *kind = node->key.kind;
    pq_cached_stat seen = pq_node_cached_stat(node);
    if (kind->is_snapshot)
        clock_gettime(CLOCK_REALTIME, &seen.stat.mtime);
    uint64_t now = pq_clock_ms(), size = node->size;
    uint64_t valid_ms =
        node->key.parent ? seen.expires_ms - PQ_MIN(now, seen.expires_ms) : node->tree->ttl_ms;
    return (pq_node_info){
        .is_directory = !kind->content,
        .size_known = !kind->content || size != PQ_SIZE_UNKNOWN,
        .volatile_bytes = kind->is_snapshot,
        .is_cell = kind->expense == PQ_COSTS_CELL,
        .is_row_text = kind->content == &pq_text_content,
        .is_jsonl = kind->content == &pq_text_content && kind->format == PQ_JSONL,
        .size = size == PQ_SIZE_UNKNOWN ? 0 : size,
        .serial = node->serial,
        .depth = node->depth,
        .mtime = seen.stat.mtime,
        .ctime = pq_time_later(seen.stat.mtime, seen.stat.ctime),
        .valid_seconds = (double)valid_ms / 1000,
    };
}

void pq_lister_add(const pq_lister *lister, const char *name, bool is_directory)
{
    lister->visit(lister->context, name, is_directory,
                  pq_node_child_serial(lister->directory, name));
}
