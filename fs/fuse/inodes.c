/* The kernel forgets an inode only when it is short of memory, and query paths are without number.
 * So inodes stand in a queue, and when it grows long a job tells the kernel to drop the oldest
 * names. That harms no open file, but getcwd fails in a dropped directory until it is looked up
 * again. So directories that were entered have a queue of their own, which lookups cannot flush. */
#include "fuse/inodes.h"

#include <uthash.h>
#include <utlist.h>

#include "fuse/request.h"

enum { MOST_RECENT = 8192, MOST_ENTERED = 1024, RETIRED_NODES = 64 };

/* Dropping a name waits its turn among the lookups of that directory, so one job can fall behind
 * them for good. Another starts for each so many names of backlog. */
enum { BACKLOG_FOR_A_DROPPER = 64, MOST_DROPPERS = 32 };

typedef struct pq_inode pq_inode;

typedef struct {
    pq_inode *oldest;
    size_t length;
} queue;

struct pq_inode {
    pq_node *node;
    uint64_t lookups, parent_serial, snapshot_size;
    bool guessed, has_snapshot;

    bool current; /* its name still means it, and it is in the table */
    UT_hash_handle hh;
    queue *queue;
    pq_inode *prev, *next;

    size_t key_size;
    char key[]; /* the parent's ID, then the name and a NUL */
};

struct pq_inodes {
    pq_mount *mount;
    pthread_mutex_t lock;
    pq_inode *root, *by_name;
    queue recent, entered, dropped; /* each inode but the root is in one */
    size_t droppers;

    /* The kernel forgets a retired inode before it looks the name up again, and the size that was
     * measured must not go with it. */
    pq_node *retired[RETIRED_NODES];
    size_t retired_count;
};

static pq_inode *inode_of(pq_inodes *inodes, fuse_ino_t id)
{
    return id == FUSE_ROOT_ID ? inodes->root : (pq_inode *)(uintptr_t)id;
}

static void leave_queue(pq_inode *inode)
{
    if (!inode->queue)
        return;
    DL_DELETE(inode->queue->oldest, inode);
    inode->queue->length--;
}

static void join_queue(pq_inode *inode, queue *to)
{
    leave_queue(inode);
    DL_APPEND(to->oldest, inode);
    to->length++;
    inode->queue = to;
}

static void leave_table(pq_inodes *inodes, pq_inode *inode)
{
    if (inode->current)
        HASH_DELETE(hh, inodes->by_name, inode);
    inode->current = false;
}

static void free_inode(pq_inode *inode)
{
    if (inode)
        pq_release(inode->node);
    free(inode);
}

pq_inodes *pq_inodes_new(pq_mount *mount)
{
    pq_inodes *inodes = pq_alloc(1, sizeof *inodes);
    inodes->mount = mount;
    pthread_mutex_init(&inodes->lock, NULL);
    inodes->root = pq_alloc(1, sizeof *inodes->root);
    inodes->root->node = pq_tree_root(mount->tree);
    inodes->root->parent_serial = pq_node_peek(inodes->root->node).serial;
    return inodes;
}

void pq_inodes_free(pq_inodes *inodes)
{
    HASH_CLEAR(hh, inodes->by_name);
    pq_inode *queues[] = {inodes->recent.oldest, inodes->entered.oldest, inodes->dropped.oldest};
    pq_inode *inode, *next;
    for (size_t i = 0; i < PQ_COUNT(queues); i++)
        DL_FOREACH_SAFE (queues[i], inode, next)
            free_inode(inode);
    for (size_t i = 0; i < RETIRED_NODES; i++)
        pq_release(inodes->retired[i]);
    free_inode(inodes->root);
    free(inodes);
}

/* Gives a copy of the next name to drop, or NULL when enough have been. */
static char *take_oldest(pq_inodes *inodes, fuse_ino_t *parent)
{
    PQ_LOCK(&inodes->lock);
    if (inodes->recent.length <= MOST_RECENT - MOST_RECENT / 8 ||
        pq_cancel_requested(&inodes->mount->closing)) {
        inodes->droppers--;
        return NULL;
    }
    pq_inode *oldest = inodes->recent.oldest;
    join_queue(oldest, &inodes->dropped);
    *parent = pq_load64(oldest->key);
    return pq_strdup(oldest->key + sizeof *parent);
}

static void drop_oldest(void *context)
{
    pq_inodes *inodes = context;
    fuse_ino_t parent;
    for (char *name; (name = take_oldest(inodes, &parent)); free(name))
        fuse_lowlevel_notify_inval_entry(inodes->mount->session, parent, name, strlen(name));
}

static pq_guess guess_of(const pq_inode *inode)
{
    pq_node_info info = pq_node_peek(inode->node);
    if (!inode->guessed || !info.size_known)
        return PQ_NEVER_GUESSED;
    return info.size < PQ_GUESSED_BYTES ? PQ_GUESSED_LONG : PQ_GUESSED_SHORT;
}

static pq_inode *new_inode(fuse_ino_t parent, const char *name, pq_node *node)
{
    size_t name_size = strlen(name) + 1;
    pq_inode *inode = pq_alloc(1, sizeof *inode + sizeof parent + name_size);
    inode->node = pq_retain(node);
    inode->key_size = sizeof parent + name_size;
    memcpy(inode->key, &parent, sizeof parent);
    memcpy(inode->key + sizeof parent, name, name_size);
    return inode;
}

/* Gives the inode for the name of `fresh`: the one that the name already has, if that can still be
 * used, or else `fresh`. */
static pq_inode *find_or_insert(pq_inodes *inodes, pq_inode *fresh)
{
    pq_inode *known;
    HASH_FIND(hh, inodes->by_name, fresh->key, fresh->key_size, known);
    if (known && known->node == fresh->node && guess_of(known) != PQ_GUESSED_LONG &&
        !pq_node_peek(known->node).volatile_bytes) {
        free_inode(fresh);
        return known;
    }
    if (known)
        leave_table(inodes, known);
    HASH_ADD_KEYPTR(hh, inodes->by_name, fresh->key, fresh->key_size, fresh);
    fresh->current = true;
    return fresh;
}

fuse_ino_t pq_inodes_add(pq_inodes *inodes, fuse_ino_t parent, const char *name, pq_node *node)
{
    pq_inode *above = inode_of(inodes, parent), *inode = new_inode(parent, name, node);
    inode->parent_serial = pq_node_peek(above->node).serial;

    PQ_LOCK(&inodes->lock);
    inode = find_or_insert(inodes, inode);
    inode->lookups++;
    if (inode->queue != &inodes->entered)
        join_queue(inode, &inodes->recent);
    if (above->queue == &inodes->recent)
        join_queue(above, &inodes->recent);
    if (inodes->recent.length > MOST_RECENT + inodes->droppers * BACKLOG_FOR_A_DROPPER &&
        inodes->droppers < MOST_DROPPERS) {
        inodes->droppers++;
        pq_mount_run_job(inodes->mount, drop_oldest, inodes);
    }
    return (uintptr_t)inode;
}

/* Gives the inode if that was the last of its lookups. */
static pq_inode *count_down(pq_inodes *inodes, pq_inode *inode, uint64_t lookups)
{
    PQ_LOCK(&inodes->lock);
    if (inode == inodes->root || (inode->lookups -= lookups))
        return NULL;
    leave_table(inodes, inode);
    leave_queue(inode);
    return inode;
}

void pq_inodes_forget(pq_inodes *inodes, fuse_ino_t id, uint64_t lookups)
{
    free_inode(count_down(inodes, inode_of(inodes, id), lookups));
}

pq_node *pq_inode_node(pq_inodes *inodes, fuse_ino_t id)
{
    return inode_of(inodes, id)->node;
}

uint64_t pq_inode_parent_serial(pq_inodes *inodes, fuse_ino_t id)
{
    return inode_of(inodes, id)->parent_serial;
}

/* Reads the size and sets `guessed` under one lock. Otherwise an open that measured the file in
 * between would not know that the kernel was given a guess. */
pq_node_info pq_inode_report(pq_inodes *inodes, fuse_ino_t id)
{
    PQ_LOCK(&inodes->lock);
    pq_inode *inode = inode_of(inodes, id);
    pq_node_info info = pq_node_peek(inode->node);
    if (!info.is_directory && !info.size_known) {
        info.size = inode->has_snapshot ? inode->snapshot_size : PQ_GUESSED_BYTES;
        inode->guessed = true;
    }
    return info;
}

pq_guess pq_inode_guess(pq_inodes *inodes, fuse_ino_t id)
{
    PQ_AUTO pq_node *displaced = NULL; /* released after the lock */
    PQ_LOCK(&inodes->lock);
    pq_inode *inode = inode_of(inodes, id);
    pq_guess guess = guess_of(inode);
    if (guess == PQ_GUESSED_LONG) {
        pq_node **slot = &inodes->retired[inodes->retired_count++ % RETIRED_NODES];
        displaced = *slot;
        *slot = pq_retain(inode->node);
    }
    return guess;
}

void pq_inode_set_snapshot(pq_inodes *inodes, fuse_ino_t id, uint64_t size)
{
    PQ_LOCK(&inodes->lock);
    inode_of(inodes, id)->has_snapshot = true;
    inode_of(inodes, id)->snapshot_size = size;
}

bool pq_inode_has_snapshot(pq_inodes *inodes, fuse_ino_t id)
{
    PQ_LOCK(&inodes->lock);
    return inode_of(inodes, id)->has_snapshot;
}

void pq_inode_mark_entered(pq_inodes *inodes, fuse_ino_t id)
{
    if (id == FUSE_ROOT_ID)
        return;
    PQ_LOCK(&inodes->lock);
    join_queue(inode_of(inodes, id), &inodes->entered);
    if (inodes->entered.length > MOST_ENTERED)
        join_queue(inodes->entered.oldest, &inodes->recent);
}
