/* `ls` and `cat`: the tree with no mount. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/losses.h"
#include "store/path.h"

enum { READ_BYTES = 1 << 20 };

static void print_raw(void *context, const char *name, bool is_directory, uint64_t serial)
{
    (void)context, (void)is_directory, (void)serial;
    puts(name);
}

static void print_for_terminal(void *context, const char *name, bool is_directory, uint64_t serial)
{
    (void)context, (void)serial;
    pq_print_line(stdout, "%s%s", name, is_directory ? "/" : "");
}

static pq_status resolve(const pq_command *command, const char *path, pq_node **out, pq_error *err)
{
    pq_status status = pq_tree_resolve(command->tree, path, command->cancel, out, err);
    return status == PQ_NOT_FOUND ? pq_fail_at(err, "%s", path) : status;
}

static pq_status list(const pq_command *command, const char *path, pq_error *err)
{
    pq_node_visit *print = isatty(STDOUT_FILENO) ? print_for_terminal : print_raw;
    PQ_AUTO pq_node *node = NULL;
    PQ_TRY(resolve(command, path, &node, err));
    PQ_AUTO_BUFFER pq_buffer told = {0};
    PQ_TRY(pq_losses_tell(node, &told, command->cancel, err));
    if (pq_node_peek(node).is_directory)
        return pq_node_list(node, NULL, print, NULL, command->cancel, err);
    print(NULL, path, false, 0);
    return PQ_OK;
}

int pq_command_ls(const pq_command *command)
{
    pq_error err;
    const char *path = command->operand_count ? command->operands[0] : ".";
    return list(command, path, &err) == PQ_OK ? PQ_EXIT_OK : pq_print_error(&err);
}

typedef struct {
    const pq_command *command;
    int write_errno; /* once set, there is no point in going on */
    pq_buffer told;
} output;

static pq_status write_loan(output *out, pq_loan *loan, pq_error *err)
{
    struct iovec *piece = loan->pieces.items;
    for (size_t left = loan->pieces.count; left;) {
        PQ_TRY(pq_cancel_check(out->command->cancel, err));
        ssize_t result = writev(STDOUT_FILENO, piece, (int)PQ_MIN(left, IOV_MAX));
        if (result < 0 && errno != EINTR) {
            out->write_errno = errno;
            return pq_fail_errno(err, out->write_errno, "cannot write the output");
        }
        size_t written = (size_t)PQ_MAX(result, 0);
        for (; left && written >= piece->iov_len; piece++, left--)
            written -= piece->iov_len;
        if (left)
            *piece = (struct iovec){(char *)piece->iov_base + written, piece->iov_len - written};
    }
    return PQ_OK;
}

static pq_status copy_out(output *out, pq_handle *handle, pq_error *err)
{
    for (uint64_t offset = 0;;) {
        __attribute__((cleanup(pq_loan_end))) pq_loan loan = {0};
        PQ_TRY(pq_handle_read(handle, offset, READ_BYTES, true, out->command->cancel, &loan, err));
        if (!loan.size)
            return PQ_OK;
        offset += loan.size;
        PQ_TRY(write_loan(out, &loan, err));
    }
}

static pq_status refuse_directory(const pq_command *command, pq_node *directory, const char *path,
                                  pq_error *err)
{
    PQ_AUTO pq_view *view = NULL;
    if (pq_node_view(directory, command->cancel, &view, err) != PQ_OK)
        return pq_fail(err, PQ_INVALID, "%s is a directory; parquetfs ls lists it", path);
    PQ_AUTO_FREE char *rows = pq_path_join(path, "data.csv");
    return pq_fail(err, PQ_INVALID, "%s is a directory; its rows are in %s", path, rows);
}

static pq_status print_file(output *out, const char *path, pq_error *err)
{
    const pq_command *command = out->command;
    PQ_AUTO pq_node *node = NULL;
    PQ_TRY(resolve(command, path, &node, err));
    if (pq_node_peek(node).is_directory)
        return refuse_directory(command, node, path, err);
    PQ_TRY(pq_losses_tell(node, &out->told, command->cancel, err));
    pq_handle *handle;
    PQ_TRY(pq_node_open(node, false, command->cancel, &handle, err));
    pq_status status = copy_out(out, handle, err);
    pq_handle_close(handle);
    return status;
}

int pq_command_cat(const pq_command *command)
{
    /* If it is a pipe, a larger one takes fewer switches between us and its reader. */
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, READ_BYTES);
    output out = {.command = command};
    int status = PQ_EXIT_OK;
    for (size_t i = 0; i < command->operand_count && !out.write_errno; i++) {
        pq_error err;
        if (print_file(&out, command->operands[i], &err) != PQ_OK && out.write_errno != EPIPE)
            status = pq_print_error(&err);
    }
    pq_buffer_free(&out.told);
    return status;
}
