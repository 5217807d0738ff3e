#include "store/auth/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_OUTPUT_BYTES PQ_MIB
#define BLANKS " \t\n"
enum { READ_BYTES = 4096 };

bool pq_command_split(const char *line, pq_buffer *words)
{
    while (*(line += strspn(line, BLANKS))) {
        char quote = '\0';
        for (; *line && (quote || !strchr(BLANKS, *line)); line++) {
            bool escapes = *line == '\\' && line[1] &&
                           (!quote || (quote == '"' && (line[1] == '"' || line[1] == '\\')));
            if (escapes)
                pq_buffer_add_byte(words, (uint8_t) * ++line);
            else if (*line == quote)
                quote = '\0';
            else if (!quote && (*line == '"' || *line == '\''))
                quote = *line;
            else
                pq_buffer_add_byte(words, (uint8_t)*line);
        }
        if (quote)
            return false;
        pq_buffer_add_byte(words, '\0');
    }
    return true;
}

/* The child inherits neither our signal settings nor our descriptors: libcurl's sockets are not
 * closed on exec. Gives 0 or an errno. */
static int spawn(char *const *arguments, int directory_fd, int input, int output, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (directory_fd >= 0)
        posix_spawn_file_actions_addfchdir_np(&actions, directory_fd);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int failure = posix_spawnp(child, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static pq_status collect(pid_t child, int pipe_end, uint64_t deadline_ms, const pq_cancel *cancel,
                         pq_buffer *output, int *ending, pq_error *err)
{
    struct pollfd watch = {.fd = pipe_end, .events = POLLIN};
    while (watch.fd >= 0 || waitpid(child, ending, WNOHANG) == 0) {
        PQ_TRY(pq_cancel_check(cancel, err));
        if (pq_clock_ms() > deadline_ms)
            return pq_fail(err, PQ_IO, "it did not finish in time (-o timeout)");
        if (output->size > MOST_OUTPUT_BYTES)
            return pq_fail(err, PQ_IO, "its output is over the limit of 1 MiB");
        if (poll(&watch, 1, watch.fd >= 0 ? PQ_TICK_MS : 1) <= 0)
            continue;
        ssize_t got = read(pipe_end, pq_buffer_room(output, READ_BYTES), READ_BYTES);
        if (got > 0)
            output->size += (size_t)got;
        else if (got == 0 || errno != EINTR)
            watch.fd = -1;
    }
    return PQ_OK;
}

static pq_status run(char *const *arguments, int directory_fd, int input, uint64_t timeout_ms,
                     const pq_cancel *cancel, pq_buffer *output, pq_error *err)
{
    int ends[2], ending = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return pq_fail_errno(err, errno, "cannot make a pipe");
    pid_t child;
    int failure = spawn(arguments, directory_fd, input, ends[1], &child);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        /* Not PQ_NOT_FOUND, which would say that the file being read is missing. */
        pq_error_set_errno(err, failure, "cannot run it");
        return err->status = PQ_IO;
    }
    pq_status status =
        collect(child, ends[0], pq_clock_ms() + timeout_ms, cancel, output, &ending, err);
    close(ends[0]);
    if (status != PQ_OK) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        return status;
    }
    if (!WIFEXITED(ending))
        return pq_fail(err, PQ_IO, "it was killed by signal %d", WTERMSIG(ending));
    if (WEXITSTATUS(ending))
        return pq_fail(err, PQ_IO, "it exited with status %d", WEXITSTATUS(ending));
    return PQ_OK;
}

pq_status pq_command_output(pq_command_line command, const pq_cancel *cancel, pq_buffer *output,
                            pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer words = {0};
    if (!pq_command_split(command.line, &words) || !words.size)
        return pq_fail(err, PQ_INVALID, "the command is empty, or has a quote that is not closed");
    PQ_AUTO_FREE char **arguments = pq_alloc(words.size + 1, sizeof(char *));
    char *text = (char *)words.data;
    for (size_t at = 0, count = 0; at < words.size; at += strlen(text + at) + 1)
        arguments[count++] = text + at;

    /* Unlike a pipe, a file in memory takes all of the input at once, read or not. */
    pq_bytes input = command.input;
    int fd = memfd_create("input", MFD_CLOEXEC);
    pq_status status =
        fd >= 0 && (!input.size || pwrite(fd, input.data, input.size, 0) == (ssize_t)input.size)
            ? run(arguments, command.directory_fd, fd, command.timeout_ms, cancel, output, err)
            : pq_fail_errno(err, errno, "cannot pass it its input");
    if (fd >= 0)
        close(fd);
    return status == PQ_OK || command.may_be_secret ? status : pq_fail_at(err, "%s", text);
}
