#include "store/local/hold.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <unistd.h>
#include <uthash.h>
#include <utlist.h>

#include "store/local/public.h"

/* Inotify has one watch for a file, though each chmod gives it another version to be held. */
typedef struct {
    int number;
    pq_hold *holds;
    UT_hash_handle hh;
} watch;

struct pq_hold {
    pq_holds *owner;
    pq_version version;
    struct timespec ctime;
    int fd; /* -1 if descriptors are scarce */

    /* Under the owner's lock. */
    bool written, listed;
    struct timespec checked_ctime; /* the ctime when we last looked for a writer */
    watch *watch;
    pq_hold *prev, *next;
    UT_hash_handle hh;
};

struct pq_holds {
    pthread_mutex_t lock;
    int inotify; /* -1 until it is needed */
    size_t most_descriptors;
    pq_hold *by_version;
    watch *watches;
};

pq_holds *pq_holds_new(void)
{
    pq_holds *holds = pq_alloc(1, sizeof *holds);
    pthread_mutex_init(&holds->lock, NULL);
    holds->inotify = -1;
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    holds->most_descriptors = files.rlim_cur / 4;
    return holds;
}

void pq_holds_free(pq_holds *holds)
{
    if (holds->inotify >= 0) {
        /* A close that overtakes the kernel's freeing of the last watch takes 10 ms longer. */
        usleep(200);
        close(holds->inotify);
    }
    free(holds);
}

static void note_write(const watch *written)
{
    pq_hold *hold;
    DL_FOREACH (written->holds, hold)
        hold->written = true;
}

static void note_event(pq_holds *holds, const struct inotify_event *event)
{
    watch *found;
    HASH_FIND_INT(holds->watches, &event->wd, found);
    if (found)
        note_write(found);
    if (event->mask & IN_Q_OVERFLOW)
        for (found = holds->watches; found; found = found->hh.next)
            note_write(found);
}

/* Events of files have no names, so they are all of one size. The read never waits. */
static void take_events(pq_holds *holds)
{
    for (struct inotify_event event; read(holds->inotify, &event, sizeof event) == sizeof event;)
        note_event(holds, &event);
}

static void leave_table(pq_hold *hold)
{
    if (hold->listed)
        HASH_DEL(hold->owner->by_version, hold);
    hold->listed = false;
}

static void unwatch(pq_hold *hold)
{
    pq_holds *holds = hold->owner;
    PQ_LOCK(&holds->lock);
    leave_table(hold);
    DL_DELETE(hold->watch->holds, hold);
    if (hold->watch->holds)
        return;
    inotify_rm_watch(holds->inotify, hold->watch->number);
    HASH_DEL(holds->watches, hold->watch);
    free(hold->watch);
}

static void destroy(void *object)
{
    pq_hold *hold = object;
    unwatch(hold);
    if (hold->fd >= 0)
        close(hold->fd);
}

/* With the lock held. One that is being destroyed makes way for its successor. */
static pq_hold *find(pq_holds *holds, pq_version version)
{
    pq_hold *found;
    HASH_FIND(hh, holds->by_version, &version, sizeof version, found);
    if (!found || pq_try_retain(found))
        return found;
    leave_table(found);
    return NULL;
}

pq_hold *pq_hold_find(pq_holds *holds, pq_version version)
{
    PQ_LOCK(&holds->lock);
    return find(holds, version);
}

/* A write through a mapping is reported only when its file is closed. */
static watch *add_watch(pq_holds *holds, int fd)
{
    if (holds->inotify < 0)
        holds->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    take_events(holds); /* of writes that came before this version */
    PQ_AUTO_FREE char *link = pq_format("/proc/self/fd/%d", fd);
    int number = inotify_add_watch(holds->inotify, link, IN_MODIFY | IN_CLOSE_WRITE);
    if (number < 0)
        return NULL;
    watch *found;
    HASH_FIND_INT(holds->watches, &number, found);
    if (!found) {
        found = pq_alloc(1, sizeof *found);
        found->number = number;
        HASH_ADD_INT(holds->watches, number, found);
    }
    return found;
}

pq_hold *pq_hold_take(pq_holds *holds, pq_version version, int fd, const struct stat *opened)
{
    if (!pq_is_on_plain_file_system(fd))
        return NULL;
    PQ_LOCK(&holds->lock);
    pq_hold *hold = find(holds, version);
    size_t count = HASH_COUNT(holds->by_version);
    watch *watched = hold || count >= PQ_MOST_HOLDS ? NULL : add_watch(holds, fd);
    if (!watched)
        return hold;

    /* What happened before the watch began is not known. */
    struct stat now;
    bool changed = fstat(fd, &now) != 0 || !pq_time_equal(now.st_ctim, opened->st_ctim);
    hold = pq_shared_new(sizeof *hold, destroy);
    *hold = (pq_hold){.owner = holds,
                      .version = version,
                      .ctime = opened->st_ctim,
                      .fd = count < holds->most_descriptors ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1,
                      .written = changed,
                      .listed = true,
                      .watch = watched};
    DL_APPEND(watched->holds, hold);
    HASH_ADD(hh, holds->by_version, version, sizeof version, hold);
    return hold;
}

int pq_hold_reopen(const pq_hold *hold)
{
    return hold->fd < 0 ? -1 : fcntl(hold->fd, F_DUPFD_CLOEXEC, 0);
}

/* The kernel refuses a read lease on a file that is open for writing. If somebody opens it while we
 * have the lease, we get a signal. F_SETSIG makes that SIGURG, which is ignored by default. */
static bool is_open_for_writing(int fd)
{
    fcntl(fd, F_SETSIG, SIGURG);
    if (fcntl(fd, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN;
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return false;
}

/* Inotify reports a write before the writer can put the mtime back. So if `now` hides a write,
 * take_events() finds it. */
void pq_hold_restore_ctime(pq_hold *hold, int fd, struct stat *now)
{
    PQ_LOCK(&hold->owner->lock);
    if (!pq_time_equal(now->st_ctim, hold->checked_ctime)) {
        hold->written |= is_open_for_writing(fd);
        hold->checked_ctime = now->st_ctim;
    }
    take_events(hold->owner);
    if (!hold->written)
        now->st_ctim = hold->ctime;
}
