/* `parquetfs cat`, and `parquetfs SOURCE` with no command: the tree's files with no mount. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/copy.h"
#include "cli/losses.h"
#include "cli/operand.h"

typedef struct {
    const pq_command *command;
    pq_copy_target sink;
    pq_buffer told;
} output;

static pq_status print_file(output *out, pq_node *file, pq_error *err)
{
    PQ_TRY(pq_losses_tell(file, &out->told, out->command->cancel, err));
    out->sink.ticker = pq_ticker_start(out->command);
    if (out->sink.may_be_mid_line)
        pq_ticker_pause(out->sink.ticker);
    pq_status status = pq_copy_file(file, &out->sink, out->command->cancel, err);
    pq_ticker_stop(PQ_STEAL(out->sink.ticker));
    return status;
}

static pq_status print_child(output *out, const pq_target *directory, const char *name,
                             pq_error *err)
{
    PQ_AUTO_TARGET pq_target file = {.path = pq_strdup(directory->path)};
    PQ_TRY(pq_target_enter(out->command, &file, name, err));
    return print_file(out, file.node, err);
}

/* A reader that has left has all that it wants. */
static int report(const output *out, const pq_error *err)
{
    return out->sink.write_errno == EPIPE ? PQ_EXIT_OK : pq_print_error(err);
}

static pq_status print_path(output *out, const char *path, pq_error *err)
{
    PQ_AUTO_TARGET pq_target target = {0};
    PQ_TRY(pq_target_find(out->command, path, &target, err));
    if (!pq_node_peek(target.node).is_directory)
        return print_file(out, target.node, err);
    if (pq_target_enter_table(out->command, &target) || pq_target_is_view(&target))
        return print_child(out, &target, "data.csv", err);
    return pq_fail(err, PQ_INVALID, "%s is a directory; parquetfs ls lists it", target.path);
}

/* `operand` has a SOURCE of its own. */
static pq_status print_operand(output *out, const char *operand, pq_error *err)
{
    __attribute__((cleanup(pq_operand_close))) pq_command other = *out->command;
    other.source = operand;
    other.tree = NULL;
    other.path = NULL;
    PQ_TRY(pq_operand_open(&other, err));
    output own = {.command = &other, .sink = out->sink};
    pq_status status = print_path(&own, ".", err);
    out->sink = own.sink;
    pq_buffer_free(&own.told);
    return status;
}

static bool starts_at_file(const pq_command *command)
{
    PQ_AUTO_TARGET pq_target start = {0};
    pq_error unused; /* it is met again, and reported, for each PATH */
    return pq_target_find(command, ".", &start, &unused) == PQ_OK &&
           !pq_node_peek(start.node).is_directory;
}

int pq_command_cat(const pq_command *command)
{
    /* If it is a pipe, a larger one takes fewer switches between us and its reader. */
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PQ_COPY_BYTES);
    output out = {.command = command, .sink.fd = STDOUT_FILENO};
    int status = PQ_EXIT_OK;
    pq_error err;
    /* No PATH can follow a file, so each operand is then whole, as in cat a/count.txt b/count.txt.
     */
    bool are_whole = !command->operand_count || starts_at_file(command);
    if (are_whole && print_path(&out, ".", &err) != PQ_OK)
        status = report(&out, &err);
    for (size_t i = 0; i < command->operand_count && !out.sink.write_errno; i++)
        if ((are_whole ? print_operand : print_path)(&out, command->operands[i], &err) != PQ_OK)
            status |= report(&out, &err);
    pq_buffer_free(&out.told);
    return status;
}

static pq_status print_overview(output *out, const pq_target *view, pq_error *err)
{
    PQ_TRY(print_child(out, view, "stats.txt", err));
    /* If this fails, so does the next write, which says why. */
    (void)!write(out->sink.fd, "\n", 1);
    return print_child(out, view, "head.txt", err);
}

static int show(output *out, pq_target *target)
{
    const pq_command *command = out->command;
    pq_error err;
    if (!pq_node_peek(target->node).is_directory)
        return print_file(out, target->node, &err) == PQ_OK ? PQ_EXIT_OK : report(out, &err);
    bool is_folder = pq_target_enter_table(command, target);
    if (!pq_target_is_view(target))
        return pq_command_ls(command);
    if (print_overview(out, target, &err) == PQ_OK)
        return PQ_EXIT_OK;
    /* Its files are not one table, but each of them, or of its folders, may be. */
    if (is_folder && err.status != PQ_CANCELLED && !out->sink.write_errno)
        (void)pq_command_ls(command);
    return report(out, &err);
}

int pq_command_show(const pq_command *command)
{
    pq_error err;
    PQ_AUTO_TARGET pq_target target = {0};
    if (pq_target_find(command, ".", &target, &err) != PQ_OK)
        return pq_print_error(&err);
    output out = {.command = command, .sink.fd = STDOUT_FILENO};
    int status = show(&out, &target);
    pq_buffer_free(&out.told);
    return status;
}
