#include "cli/commands.h"

#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "cli/operand.h"

void pq_print_line(FILE *to, const char *format, ...)
{
    char raw[8192];
    va_list args;
    va_start(args, format);
    vsnprintf(raw, sizeof raw, format, args);
    va_end(args);

    PQ_AUTO_BUFFER pq_buffer line = {0};
    pq_buffer_add_printable(&line, pq_bytes_of(raw));
    fprintf(to, "%s\n", pq_buffer_text(&line));
}

int pq_print_error(const pq_error *err)
{
    if (err->status != PQ_CANCELLED)
        pq_print_line(stderr, "parquetfs: %s", err->message);
    return PQ_EXIT_FAILURE;
}

static pq_status open_source(pq_command *command, pq_error *err)
{
    const pq_tree_options *options = &command->options->tree;
    if (!options->store.mountpoint)
        return pq_operand_open(command, err);
    return pq_tree_open(command->runtime, command->source, options, command->cancel, &command->tree,
                        err);
}

/* One would hold keys and rows. The limit also holds for -o key_command, but not where dumps go to
 * a pipe. */
static void forbid_core_dumps(void)
{
    prctl(PR_SET_DUMPABLE, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
}

int pq_command_run(const pq_options *options, const char *const *operands, size_t operand_count,
                   bool open_tree, const pq_cancel *cancel, pq_command_body *body)
{
    pq_options own = *options;
    own.settings.log_sink = PQ_LOG_STDERR;
    own.settings.binary_hex = own.tree.text.binary_hex;
    pq_error err;
    if (pq_keyring_open(&own.keys, &own.settings.keyring, &err) != PQ_OK)
        return pq_print_error(&err);
    if (own.settings.keyring)
        forbid_core_dumps();
    pq_command command = {
        .options = &own,
        .source = operands[0],
        .operands = operands + 1,
        .operand_count = operand_count - 1,
        .runtime = pq_runtime_new(own.settings),
        .cancel = cancel,
    };
    if (!own.no_cache)
        command.disk_cache = pq_disk_cache_open(command.runtime, own.cache_dir, own.cache_bytes);
    own.tree.store.disk_cache = own.tree.writer.scratch = command.disk_cache;

    bool ready = !open_tree || open_source(&command, &err) == PQ_OK;
    int status = ready ? body(&command) : pq_print_error(&err);

    pq_operand_close(&command);
    pq_disk_cache_close(command.disk_cache);
    pq_runtime_free(command.runtime);
    pq_keyring_close(own.settings.keyring);
    return status;
}
