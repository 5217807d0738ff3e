/* parquetfs export SOURCE [VIEW] OUT */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/copy.h"
#include "cli/losses.h"
#include "cli/operand.h"
#include "cli/outfile.h"
#include "cli/overlap.h"
#include "cli/readings.h"
#include "store/filename.h"
#include "store/path.h"
#include "table/dataset.h"
#include "table/derived.h"
#include "tree/logs.h"

typedef struct {
    pq_ticker *ticker;
    pq_progress progress;
    int fd;
    uint64_t bytes;
} watch;

/* The file of a view that has the text which OUT's name asks for; NULL for Parquet. */
static const char *text_file_for(const char *path)
{
    static const struct {
        const char *extension, *file;
    } formats[] = {{".csv", "data.csv"},
                   {".tsv", "data.tsv"},
                   {".jsonl", "data.jsonl"},
                   {".ndjson", "data.jsonl"}};
    for (size_t i = 0; i < PQ_COUNT(formats); i++)
        if (strcasecmp(pq_path_extension(path), formats[i].extension) == 0)
            return formats[i].file;
    return NULL;
}

/* No file gets bytes of one format under the name of another. */
static pq_status check_name(const char *path, pq_error *err)
{
    if (strstr(path, "://"))
        return pq_fail(err, PQ_INVALID, "OUT must be a local file");
    if (text_file_for(path) || pq_filename_naming(basename(path)) != PQ_NAMED_OTHER)
        return PQ_OK;
    if (strcasecmp(pq_path_extension(path), ".json") == 0)
        return pq_fail(err, PQ_INVALID,
                       "export writes a JSON object on each line, which is not one JSON document: "
                       "name it .jsonl");
    PQ_AUTO_FREE char *stem =
        pq_format("%.*s", (int)(strlen(path) - strlen(pq_path_extension(path))), path);
    if (text_file_for(stem))
        return pq_fail(err, PQ_INVALID,
                       "export does not compress text: pipe parquetfs cat SOURCE VIEW/%s into gzip "
                       "or its like",
                       text_file_for(stem));
    return pq_fail(err, PQ_INVALID,
                   "export does not write that format: name it .parquet, .csv, .tsv or .jsonl");
}

/* Fills `old` if the file exists. */
static pq_status check_kind(const char *path, struct stat *old, pq_error *err)
{
    bool is_pipe = strcmp(path, "-") == 0;
    if (!is_pipe && lstat(path, old) != 0)
        return PQ_OK;
    if (!is_pipe && stat(path, old) != 0)
        return pq_fail(err, PQ_INVALID, "it is a link that leads nowhere");
    if (!is_pipe && S_ISDIR(old->st_mode))
        return pq_fail(err, PQ_INVALID, "it is a directory: name a file in it");
    if (is_pipe || !S_ISREG(old->st_mode))
        return pq_fail(err, PQ_INVALID,
                       "it is not a regular file: to stream, use parquetfs cat SOURCE "
                       "VIEW/data.csv, or data.parquet");
    return PQ_OK;
}

/* `root` is NULL for a remote source. */
static pq_status check_replaceable(const pq_command *command, const pq_table *table,
                                   const char *root, const struct stat *old, pq_error *err)
{
    pq_store *store = pq_tree_store(command->tree);
    bool is_source = root && pq_overlap_holds(root, pq_store_glob(store), old, command->cancel);
    if (!is_source && command->options->tree.external_paths)
        PQ_TRY(pq_overlap_external(table, store, old, command->cancel, &is_source, err));
    if (is_source)
        return pq_fail(err, PQ_DENIED, "it is part of the source, which is never overwritten");
    if (!command->options->force)
        return pq_fail(err, PQ_DENIED, "it already exists: use --force to replace it");
    return PQ_OK;
}

static pq_status check_beside_log(const pq_command *command, const char *root, const char *folder,
                                  const char *path, pq_error *err)
{
    pq_table_overlap overlap = pq_overlap_table(root, folder, path);
    if (overlap == PQ_IN_LOG)
        return pq_fail(err, PQ_DENIED,
                       "it would lie in the table's log, which is never written to");
    if (overlap == PQ_AMONG_DATA && !text_file_for(path) && !command->options->force)
        return pq_fail(
            err, PQ_DENIED,
            "it would lie among the table's data files, where a vacuum deletes it: write "
            "it elsewhere, or use --force");
    return PQ_OK;
}

static pq_status check_target(const pq_command *command, const pq_node *directory,
                              const pq_table *table, const char *path, pq_error *err)
{
    struct stat old = {0};
    PQ_TRY(check_name(path, err));
    PQ_TRY(check_kind(path, &old, err));
    PQ_AUTO_FREE char *root = NULL;
    PQ_TRY(pq_overlap_root(command, &root, err));
    if (S_ISREG(old.st_mode))
        PQ_TRY(check_replaceable(command, table, root, &old, err));
    if (!root)
        return PQ_OK;
    const pq_lake_format *format;
    PQ_TRY(pq_log_format_of(directory->anchor, command->cancel, &format, err));
    if (format)
        return check_beside_log(command, root, directory->anchor->path, path, err);
    const pq_inventory *inventory = pq_table_is_dataset(table) ? pq_dataset_inventory(table) : NULL;
    if (inventory && !command->options->force && pq_overlap_joins(root, inventory, path))
        return pq_fail(err, PQ_DENIED,
                       "it would join the dataset that it is made from, and repeat its rows: "
                       "write it elsewhere, %sor use --force",
                       inventory->selection ? "" : "start its name with _, ");
    return PQ_OK;
}

static void on_progress(void *context, uint64_t rows, uint64_t bytes)
{
    watch *w = context;
    if (rows) {
        pq_ticker_pause(w->ticker);
        pq_progress_show(&w->progress, rows);
    }
    /* The disk writes one row group while the next is encoded, so the last sync is short. */
    if (bytes > w->bytes)
        (void)sync_file_range(w->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    w->bytes = bytes;
}

static pq_status write_parquet(const pq_command *command, const pq_view *view, int fd,
                               pq_ticker *ticker, pq_error *err)
{
    /* Counting the matches of a filter would read the source twice. */
    uint64_t total = 0;
    if (isatty(STDERR_FILENO) && !pq_view_shape_of(view)->predicate_count)
        PQ_TRY(pq_view_count(view, command->cancel, &total, err));

    watch w = {.ticker = ticker,
               .progress = pq_progress_start(command->runtime->log, "exporting", "rows", total),
               .fd = fd};
    pq_writer_options options = command->options->tree.writer;
    options.bloom_required = true;
    options.progress = on_progress;
    options.context = &w;
    pq_status status =
        pq_write_view(view, &options, &(pq_destination){.fd = fd}, command->cancel, err);
    pq_progress_clear(&w.progress);
    return status;
}

static pq_status write_text(const pq_command *command, pq_node *directory, const char *name, int fd,
                            pq_ticker *ticker, pq_error *err)
{
    PQ_AUTO pq_node *file = NULL;
    PQ_TRY(pq_node_lookup(directory, name, command->cancel, &file, err));
    pq_progress progress = pq_progress_start(command->runtime->log, "exporting", NULL, 0);
    pq_copy_target sink = {.fd = fd, .progress = &progress, .ticker = ticker};
    pq_status status = pq_copy_file(file, &sink, command->cancel, err);
    pq_progress_clear(&progress);
    return status;
}

static pq_status export_view(const pq_command *command, pq_node *directory, const pq_view *view,
                             const char *path, pq_ticker *ticker, pq_error *err)
{
    __attribute__((cleanup(pq_outfile_close))) pq_outfile file = PQ_OUTFILE_INIT;
    PQ_TRY(check_target(command, directory, pq_table_source(pq_view_shape_of(view)->table), path,
                        err));
    PQ_AUTO void *hold = NULL;
    PQ_TRY(pq_view_hold(view, command->cancel, &hold, err));
    PQ_TRY(pq_outfile_open(&file, path, err));
    const char *text_file = text_file_for(path);
    PQ_TRY(text_file ? write_text(command, directory, text_file, file.fd, ticker, err)
                     : write_parquet(command, view, file.fd, ticker, err));
    return pq_outfile_publish(&file, command->options->force, command->cancel, err);
}

static pq_status find_view(const pq_command *command, pq_target *target, pq_view **out,
                           pq_error *err)
{
    const char *path = command->operand_count > 1 ? command->operands[0] : ".";
    PQ_TRY(pq_target_find(command, path, target, err));
    (void)pq_target_enter_table(command, target);
    PQ_AUTO_BUFFER pq_buffer told = {0};
    PQ_TRY(pq_losses_tell(target->node, &told, command->cancel, err));
    if (pq_node_view(target->node, command->cancel, out, err) != PQ_OK)
        return pq_fail_at(err, "%s", target->path);
    return PQ_OK;
}

/* As in `export events.parquet where/id=42`, or `export lake _all`. */
static bool lacks_out(const pq_command *command)
{
    const char *word = command->operands[0];
    PQ_AUTO_FREE char *first = pq_format("%.*s", (int)strcspn(word, "/"), word);
    return command->operand_count == 1 && pq_is_tree_name(first) && !pq_is_tree_file_name(first) &&
           (!word[strlen(first)] || access(first, F_OK) != 0);
}

int pq_command_export(const pq_command *command)
{
    const char *path = command->operands[command->operand_count - 1];
    if (lacks_out(command)) {
        pq_print_line(stderr, "parquetfs: %s is a VIEW; name the file to write after it", path);
        return PQ_EXIT_USAGE;
    }
    PQ_AUTO_TARGET pq_target directory = {0};
    PQ_AUTO pq_view *view = NULL;
    pq_error err;
    if (find_view(command, &directory, &view, &err) != PQ_OK)
        return pq_print_error(&err);
    uint64_t mark = pq_store_bytes_asked(pq_tree_store(command->tree));
    pq_ticker *ticker = pq_ticker_start(command);
    pq_status status = export_view(command, directory.node, view, path, ticker, &err);
    pq_ticker_stop(ticker);
    if (status != PQ_OK) {
        pq_error_prefix(&err, "cannot export to %s", path);
        return pq_print_error(&err);
    }
    pq_node_log_hints(directory.node, mark, command->cancel);
    return PQ_EXIT_OK;
}
