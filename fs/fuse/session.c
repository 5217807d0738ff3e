/* Mounting, the loop that receives requests, and unmounting.
 *
 * The loop is ours because of how it must end. A thread that notifies the kernel may be waiting,
 * beyond the reach of any signal, for a request that we have yet to answer. So we cancel all work
 * and go on receiving until every thread is done; libfuse's loop would stop receiving first. */
#include "fuse/session.h"

#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "fuse/inodes.h"

enum {
    MOST_THREADS = 1024, /* of each pool; they start only as they are needed */
    MOST_BACKGROUND = 256,
    IDLE_MS = 3000,
    CLOSING_MS = 5000,
};

static void negotiate(void *context, struct fuse_conn_info *connection)
{
    (void)context;
    connection->max_background = MOST_BACKGROUND;
    connection->congestion_threshold = MOST_BACKGROUND;
    connection->max_write = PQ_MIB; /* the size of a read follows this */
    /* An inode's bytes never change, so a change of size is no reason to drop its pages. */
    connection->want &= ~(unsigned)(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_SPLICE_READ);
    connection->want |= connection->capable & FUSE_CAP_EXPLICIT_INVAL_DATA;
#ifdef FUSE_CAP_DIRECT_IO_ALLOW_MMAP
    /* A streamer such as rg would map only the guessed size. Refused, it reads instead. */
    connection->want &= ~(unsigned)FUSE_CAP_DIRECT_IO_ALLOW_MMAP;
#endif
    /* Without this, a slow lookup holds up the others in its directory. libfuse passes it to the
     * kernel only from 3.17, and there it must be asked for. */
    connection->want |= connection->capable & FUSE_CAP_PARALLEL_DIROPS;
}

static void describe_file_system(fuse_req_t req, fuse_ino_t id)
{
    (void)id;
    struct statvfs status = {.f_bsize = PQ_MIB, .f_frsize = 4096, .f_namemax = NAME_MAX};
    fuse_reply_statfs(req, &status);
}

/* The mount is read-only, so the kernel itself answers every write with EROFS. */
static const struct fuse_lowlevel_ops operations = {
    .init = negotiate,
    .statfs = describe_file_system,
    .lookup = pq_fuse_lookup,
    .forget = pq_fuse_forget,
    .getattr = pq_fuse_getattr,
    .access = pq_fuse_access,
    .opendir = pq_fuse_opendir,
    .readdir = pq_fuse_readdir,
    .readdirplus = pq_fuse_readdirplus,
    .releasedir = pq_fuse_release,
    .open = pq_fuse_open,
    .read = pq_fuse_read,
    .lseek = pq_fuse_lseek,
    .release = pq_fuse_release,
};

/* libfuse would only suggest modprobe. */
static pq_status check_device(pq_error *err)
{
    int fd = open("/dev/fuse", O_RDWR | O_CLOEXEC);
    if (fd >= 0) {
        close(fd);
        return PQ_OK;
    }
    const char *remedy = errno == EACCES ? "its mode should be 0666"
                                         : "run modprobe fuse, or start the container with "
                                           "--device /dev/fuse --cap-add SYS_ADMIN";
    pq_error_set_errno(err, errno, "cannot open /dev/fuse");
    return pq_fail(err, PQ_IO, "%s; %s (parquetfs ls and cat need no mount)", err->message, remedy);
}

static struct fuse_session *new_session(pq_mount *mount)
{
    const pq_mount_options *options = mount->options;
    PQ_AUTO_FREE char *name = pq_format("fsname=%s", options->name);
    PQ_AUTO_FREE char *list = pq_strdup("-oro,nosuid,nodev,subtype=parquetfs");
    fuse_opt_add_opt_escaped(&list, name);
    if (options->allow_other || options->allow_root)
        fuse_opt_add_opt(&list, options->allow_other ? "allow_other" : "allow_root");
    if (options->auto_unmount)
        fuse_opt_add_opt(&list, "auto_unmount");
    if (options->debug)
        fuse_opt_add_opt(&list, "debug");
    char *words[] = {"parquetfs", list, NULL};
    struct fuse_args arguments = FUSE_ARGS_INIT(2, words);
    struct fuse_session *session =
        fuse_session_new(&arguments, &operations, sizeof operations, mount);
    fuse_opt_free_args(&arguments);
    return session;
}

pq_status pq_mount_open(pq_runtime *runtime, pq_tree *tree, const char *mountpoint,
                        const pq_mount_options *options, pq_mount **out, pq_error *err)
{
    PQ_TRY(check_device(err));
    PQ_AUTO_FREE pq_mount *mount = pq_alloc(1, sizeof *mount);
    *mount = (pq_mount){.runtime = runtime, .tree = tree, .options = options};
    mount->session = new_session(mount);
    if (!mount->session || fuse_session_mount(mount->session, mountpoint) != 0) {
        if (mount->session)
            fuse_session_destroy(mount->session);
        return pq_fail(err, PQ_IO, "cannot mount on %s (parquetfs ls and cat need no mount)",
                       mountpoint);
    }
    /* A request can be withdrawn between the poll and the read. */
    fcntl(fuse_session_fd(mount->session), F_SETFL, O_NONBLOCK);
    /* fusermount3 unmounts when its socket closes, but only if the device has closed by then. Linux
     * releases a dead process's files from the last descriptor down, so the device needs one that
     * is above the socket's. */
    mount->late_device =
        options->auto_unmount ? fcntl(fuse_session_fd(mount->session), F_DUPFD_CLOEXEC, 0) : -1;
    pthread_mutex_init(&mount->opened_lock, NULL);
    mount->inodes = pq_inodes_new(mount);
    mount->globs = pq_globs_new();
    mount->request_pool = pq_pool_new(MOST_THREADS);
    mount->job_pool = pq_pool_new(MOST_THREADS);
    *out = PQ_STEAL(mount);
    return PQ_OK;
}

/* Handles one request, if one comes in time; a negative time is no limit. Gives 0 or an errno. */
static int receive(pq_mount *mount, struct fuse_buf *buffer, int wait_ms, const sigset_t *signals)
{
    struct pollfd device = {.fd = fuse_session_fd(mount->session), .events = POLLIN};
    struct timespec wait = {wait_ms / 1000, wait_ms % 1000 * 1000000L};
    int ready = ppoll(&device, 1, wait_ms < 0 ? NULL : &wait, signals);
    if (ready == 0)
        return ETIMEDOUT;
    int result = ready < 0 ? -errno : fuse_session_receive_buf(mount->session, buffer);
    if (result > 0)
        fuse_session_process_buf(mount->session, buffer);
    if (result == -ECONNABORTED) { /* the unmount came while a request was being copied to us */
        fuse_session_exit(mount->session);
        return 0;
    }
    return result >= 0 || result == -EINTR || result == -EAGAIN ? 0 : -result;
}

/* ppoll lets signals in only if it has to wait, which on a busy mount it may never do. */
static void let_signals_in(const sigset_t *open, const sigset_t *closed)
{
    pthread_sigmask(SIG_SETMASK, open, NULL);
    pthread_sigmask(SIG_SETMASK, closed, NULL);
}

pq_status pq_mount_serve(pq_mount *mount, const pq_cancel *stop, pq_error *err)
{
    /* Signals are held back between the look at `stop` and the wait, so that none is missed. */
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    struct fuse_buf buffer = {0};
    int failure = 0;
    uint64_t signals_due_ms = 0;
    while ((!failure || failure == ETIMEDOUT) && !fuse_session_exited(mount->session) &&
           !pq_cancel_requested(stop)) {
        bool idle = failure == ETIMEDOUT;
        if (idle) { /* a mount that is left alone should not sit on its buffers */
            if (!mount->jobs)
                pq_tree_rest(mount->tree);
            pq_page_cache_clear(mount->runtime->pages);
            malloc_trim(0);
        }
        failure = receive(mount, &buffer, idle ? -1 : IDLE_MS, &usual);
        if (pq_clock_ms() >= signals_due_ms) {
            let_signals_in(&usual, &all);
            signals_due_ms = pq_clock_ms() + PQ_TICK_MS;
        }
    }
    free(buffer.mem);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (failure && failure != ETIMEDOUT)
        return pq_fail_errno(err, failure, "cannot read /dev/fuse");
    return PQ_OK;
}

static bool finish_jobs(pq_mount *mount)
{
    pq_cancel_request(&mount->closing);
    struct fuse_buf buffer = {0};
    for (uint64_t end = pq_clock_ms() + CLOSING_MS; mount->jobs && pq_clock_ms() < end;) {
        if (fuse_session_exited(mount->session))
            usleep(1000);
        else
            receive(mount, &buffer, 1, NULL);
    }
    free(buffer.mem);
    return mount->jobs == 0;
}

void pq_mount_close(pq_mount *mount)
{
    bool finished = finish_jobs(mount);
    if (mount->late_device >= 0)
        close(mount->late_device);
    fuse_session_unmount(mount->session);
    if (!finished) {
        pq_log_add(mount->runtime->log, "unmounted, though some work could not be stopped");
        _exit(EXIT_FAILURE);
    }
    pq_pool_free(mount->request_pool);
    pq_pool_free(mount->job_pool);
    while (mount->opened)
        pq_opened_release(mount, mount->opened);
    pq_inodes_free(mount->inodes);
    pq_globs_free(mount->globs);
    fuse_session_destroy(mount->session);
    free(mount);
}
