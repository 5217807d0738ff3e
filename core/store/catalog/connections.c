#include "store/catalog/connections.h"

#include <utlist.h>

#include "store/remote/remote.h"

enum { MOST_IDLE = 4, IDLE_SHARE = 32 };

struct pq_connection {
    pq_connection *prev, *next;
    pq_connections *owner;
    char *name;
    pq_store *store; /* NULL until it is open */
    void *kept;
    bool is_opening;
    size_t users;
};

struct pq_connections {
    uint64_t memory_bytes;
    pthread_mutex_t lock;
    pq_cond opened;
    pq_connection *all; /* the most recently used first */
};

pq_connections *pq_connections_new(uint64_t memory_bytes)
{
    pq_connections *connections = pq_alloc(1, sizeof *connections);
    connections->memory_bytes = memory_bytes;
    pthread_mutex_init(&connections->lock, NULL);
    pq_cond_init(&connections->opened);
    return connections;
}

static void close_all(pq_connection *list)
{
    pq_connection *each, *next;
    DL_FOREACH_SAFE (list, each, next) {
        pq_store_close(each->store);
        pq_release(each->kept);
        free(each->name);
        free(each);
    }
}

void pq_connections_free(pq_connections *connections)
{
    close_all(connections->all);
    free(connections);
}

static pq_connection *enter(pq_connections *connections, const char *name)
{
    PQ_LOCK(&connections->lock);
    pq_connection *found = connections->all;
    while (found && strcmp(found->name, name) != 0)
        found = found->next;
    if (found) {
        DL_DELETE(connections->all, found);
    } else {
        found = pq_alloc(1, sizeof *found);
        *found = (pq_connection){.owner = connections, .name = pq_strdup(name)};
    }
    DL_PREPEND(connections->all, found);
    found->users++;
    return found;
}

static pq_status open_once(pq_connection *connection, pq_connect *connect, void *context,
                           const pq_cancel *cancel, pq_error *err)
{
    pq_connections *connections = connection->owner;
    PQ_LOCK(&connections->lock);
    while (connection->is_opening)
        PQ_TRY(pq_cancel_wait(cancel, &connections->opened, &connections->lock, err));
    if (connection->store)
        return PQ_OK;
    connection->is_opening = true;
    pthread_mutex_unlock(&connections->lock);
    pq_store *store = NULL;
    void *kept = NULL;
    pq_status status = connect(context, &store, &kept, err);
    if (status != PQ_OK)
        pq_release(PQ_STEAL(kept));
    pthread_mutex_lock(&connections->lock);
    connection->store = store;
    connection->kept = kept;
    connection->is_opening = false;
    pq_cond_wake(&connections->opened);
    return status;
}

/* Divides the memory anew, and gives the connections to close. One that falls idle keeps its share
 * until another is used, so a scan loses nothing between two files. */
static pq_connection *share_out(pq_connections *connections)
{
    PQ_LOCK(&connections->lock);
    pq_connection *each, *next, *spare = NULL;
    size_t idle = 0, busy = 0;
    DL_FOREACH_SAFE (connections->all, each, next) {
        if (each->users) {
            busy++;
        } else if (idle < MOST_IDLE) {
            idle++;
        } else {
            DL_DELETE(connections->all, each);
            DL_APPEND(spare, each);
        }
    }
    uint64_t idle_bytes = connections->memory_bytes / IDLE_SHARE;
    uint64_t busy_bytes = (connections->memory_bytes - idle * idle_bytes) / PQ_MAX(busy, 1);
    DL_FOREACH (connections->all, each)
        if (each->store)
            pq_fetcher_share(((pq_remote *)each->store)->fetcher,
                             each->users ? busy_bytes : idle_bytes, PQ_MAX(busy, 1));
    return spare;
}

pq_status pq_connection_use(pq_connections *connections, const char *name, pq_connect *connect,
                            void *context, const pq_cancel *cancel, pq_connection **out,
                            pq_error *err)
{
    PQ_AUTO_CONNECTION pq_connection *connection = enter(connections, name);
    pq_status status = open_once(connection, connect, context, cancel, err);
    close_all(share_out(connections));
    if (status == PQ_OK)
        *out = PQ_STEAL(connection);
    return status;
}

pq_store *pq_connection_store(const pq_connection *connection)
{
    return connection->store;
}

void pq_connection_leave(pq_connection **connection)
{
    if (!*connection)
        return;
    PQ_LOCK(&(*connection)->owner->lock);
    (*connection)->users--;
}
