/* The command that mounts.
 *
 * Threads do not survive a fork, so it forks first. The child does everything, with the terminal's
 * stderr until the mount is ready. The parent only waits to hear that it is, or that the child has
 * failed. */
#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/losses.h"
#include "fuse/mountpoint.h"
#include "store/catalog/catalog.h"

/* A catalog, an external path and key material open their stores later, and -o key_command runs
 * later. Their settings may have relative paths. */
static bool needs_working_directory(const pq_command *command)
{
    return pq_source_is_catalog(command->source) || command->options->tree.external_paths ||
           command->runtime->settings.keyring;
}

/* Fails if the parent is gone: whoever ended it does not expect a mount. */
static pq_status detach(const pq_command *command, pq_error *err)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0 || setsid() < 0 || (!needs_working_directory(command) && chdir("/") != 0))
        return pq_fail_errno(err, errno, "cannot detach");
    openlog("parquetfs", LOG_PID, LOG_DAEMON);
    pq_log_redirect(command->runtime->log, PQ_LOG_SYSLOG);
    dup2(null, STDIN_FILENO);
    dup2(null, STDERR_FILENO);
    bool heard = write(STDOUT_FILENO, "", 1) == 1;
    dup2(null, STDOUT_FILENO);
    close(null);
    return heard ? PQ_OK : pq_fail(err, PQ_CANCELLED, "interrupted");
}

/* Only the root of a glob is a dataset. */
static pq_status tell_losses(const pq_command *command, pq_error *err)
{
    PQ_AUTO pq_node *root = pq_tree_root(command->tree);
    PQ_AUTO_BUFFER pq_buffer told = {0};
    return pq_losses_tell(root, &told, command->cancel, err);
}

static int serve(const pq_command *command)
{
    const pq_options *options = command->options;
    pq_error err;
    pq_mount *mount;
    if (tell_losses(command, &err) != PQ_OK ||
        pq_mount_open(command->runtime, command->tree, options->tree.store.mountpoint,
                      &options->mount, &mount, &err) != PQ_OK)
        return pq_print_error(&err);
    pq_status status = options->foreground ? PQ_OK : detach(command, &err);
    if (status == PQ_OK)
        status = pq_mount_serve(mount, command->cancel, &err);
    pq_mount_close(mount);
    return status == PQ_OK ? PQ_EXIT_OK : pq_print_error(&err);
}

static int prepare_and_serve(pq_options *options)
{
    const pq_cancel *cancel = pq_signals_catch();
    const char *source = options->operands[0];
    pq_error err;
    __attribute__((cleanup(pq_mountpoint_free))) pq_mountpoint place = {0};
    if (pq_mountpoint_prepare(options->operands[1], &place, &err) != PQ_OK)
        return pq_print_error(&err);
    options->tree.store.mountpoint = place.path;
    options->tree.shows_mtimes = true;

    /* Others see only what everybody may read. The cache may hold more, from a private mount. */
    options->tree.store.public_only = options->mount.allow_other;
    if (options->mount.allow_other &&
        (!pq_source_is_remote(source) || options->tree.external_paths))
        options->no_cache = true;
    if (options->mount.allow_other && !options->may_decrypt)
        options->keys.refusal = "it is encrypted, and -o allow_other would show it decrypted to "
                                "every user: add -o decrypt to allow that";

    PQ_AUTO_FREE char *name = pq_source_public_name(source); /* for /proc/mounts */
    options->mount.source_is_remote = pq_source_is_remote(source);
    if (!options->mount.name)
        options->mount.name = name;
    int status = pq_command_run(options, options->operands, 1, true, cancel, serve);
    if (status != PQ_EXIT_OK)
        pq_mountpoint_undo(&place);
    return status;
}

static int wait_until_ready(int from_child, pid_t child)
{
    char byte;
    if (read(from_child, &byte, 1) == 1)
        return PQ_EXIT_OK;
    int ending;
    if (waitpid(child, &ending, 0) == child && WIFSIGNALED(ending))
        pq_print_line(stderr, "parquetfs: stopped before the mount was ready: %s",
                      strsignal(WTERMSIG(ending)));
    return PQ_EXIT_FAILURE;
}

/* If a standard stream were closed, /dev/fuse could take its number, and be closed on detaching. */
static void fill_standard_streams(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

int pq_command_mount(pq_options *options)
{
    fill_standard_streams();
    if (options->foreground)
        return prepare_and_serve(options);
    int ends[2];
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0) {
        pq_error err;
        pq_error_set_errno(&err, errno, "cannot start the mount's process");
        return pq_print_error(&err);
    }
    if (child == 0)
        dup2(ends[1], STDOUT_FILENO); /* the way back to the parent */
    close(ends[1]);
    if (child > 0)
        return wait_until_ready(ends[0], child);
    close(ends[0]);
    return prepare_and_serve(options);
}
