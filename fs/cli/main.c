#include <errno.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/expansion.h"
#include "cli/readings.h"
#include "query/nearest.h"

static const char help[] =
    "Examples:\n"
    "  parquetfs events.parquet            its statistics and first rows\n"
    "  parquetfs cat events.parquet/where/id=42   reads only pages that can match\n"
    "  parquetfs cat s3://lake/sales _all/count.txt\n"
    "  parquetfs events.parquet mnt        mount it; fusermount3 -u mnt unmounts\n"
    "  grep FAIL mnt/data.csv              every row; mnt/README.txt is a guide\n"
    "\n"
    "Usage: parquetfs [options] SOURCE [MOUNTPOINT]       show it, or mount it\n"
    "       parquetfs ls [-l] [options] SOURCE [PATH]     the same tree, unmounted\n"
    "       parquetfs cat [options] SOURCE [PATH...]      a file, or a view as CSV\n"
    "       parquetfs verify [options] SOURCE             decode and check it all\n"
    "       parquetfs export [options] SOURCE [VIEW] OUT  .parquet .csv .tsv .jsonl\n"
    "SOURCE is a Parquet file, a directory, a Delta or Iceberg table, a quoted glob,\n"
    "or a URL: http(s), s3, gs, az, hf or iceberg+https. SOURCE/PATH may be one word.\n"
    "\n"
    "  -f, -d    stay in the foreground; also trace each request\n"
    "  --force   let export replace OUT, or add it to the dataset that it reads\n"
    "  -h, -V    show this help; show the version\n"
    "  -o OPTION[,OPTION...]   man parquetfs has them all. Among them:\n"
    "      delimiter=CHAR noheader null=TEXT binary=hex spreadsheet types=stored\n"
    "      memory=256M cache_size=2G nocache ttl=SECONDS max_measure=1G allow_other\n"
    "      endpoint=URL region=NAME profile=NAME no_sign_request header_file=PATH\n"
    "      schema=first skip_bad_files codec=zstd bloom=COLUMN:COLUMN\n"
    "      table_format=none external_paths warehouse=NAME key_file=PATH decrypt\n";

typedef struct {
    const char *name, *usage;
    size_t fewest, most; /* operands, with SOURCE */
    pq_takes takes;
    bool needs_tree;
    pq_command_body *body;
} subcommand;

static const subcommand subcommands[] = {
    {"ls", "[-l] SOURCE [PATH]", 1, 2, PQ_TAKES_PATHS, true, pq_command_ls},
    {"cat", "SOURCE [PATH...]; a PATH is a file of the tree, such as data.csv", 1, SIZE_MAX,
     PQ_TAKES_PATHS, true, pq_command_cat},
    {"verify", "SOURCE", 1, 1, PQ_TAKES_NOTHING, false, pq_command_verify},
    {"export", "SOURCE [VIEW] OUT; a VIEW is a directory of the tree, such as where/id=42", 2, 3,
     PQ_TAKES_PATH_AND_OUT, true, pq_command_export},
};

/* By default glibc maps each large buffer afresh, so that every page of it faults, and keeps a heap
 * for each thread, so that what one frees another cannot use. With two heaps that hold the large
 * buffers too, the memory in use stays close to what the budget has granted. With only one, threads
 * that read small files queue for its lock. */
static void tune_malloc(void)
{
    mallopt(M_ARENA_MAX, 2);
    mallopt(M_MMAP_THRESHOLD, 8 * PQ_MIB);
    mallopt(M_TRIM_THRESHOLD, 24 * PQ_MIB);
}

/* Sources are kept open while they are read, and the usual soft limit is only 1,024. */
static void allow_more_descriptors(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return;
    files.rlim_cur = PQ_MAX(files.rlim_cur, PQ_MIN(files.rlim_max, (rlim_t)4 * PQ_MOST_HOLDS));
    setrlimit(RLIMIT_NOFILE, &files);
}

static int run(const pq_options *options, size_t first, bool needs_tree, pq_command_body *body)
{
    int status = pq_command_run(options, options->operands + first, options->operand_count - first,
                                needs_tree, pq_signals_catch(), body);
    pq_signals_rethrow();
    return status;
}

static int run_subcommand(const subcommand *which, pq_options *options)
{
    size_t count = options->operand_count - 1;
    if (count && pq_expansion_refuse(which->name, which->takes, options->operands + 1, count))
        return PQ_EXIT_USAGE;
    if (count < which->fewest || count > which->most) {
        pq_print_line(stderr, "parquetfs: usage: parquetfs %s [options] %s", which->name,
                      which->usage);
        return PQ_EXIT_USAGE;
    }
    if (which->body == pq_command_export && !options->may_decrypt)
        options->keys.refusal =
            "it is encrypted, and export would write it decrypted: add -o decrypt to allow that";
    return run(options, 1, which->needs_tree, which->body);
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* As in `parquetfs verfy events.parquet`. With a likely MOUNTPOINT, a word is a missing SOURCE. */
static bool refuse_unknown_command(const pq_options *options)
{
    const char *word = options->operands[0];
    if (!*word || strpbrk(word, "./*?[") || pq_is_tree_name(word) || exists(word))
        return false;
    pq_nearest nearest = {.typed = pq_bytes_of(word)};
    for (size_t i = 0; i < PQ_COUNT(subcommands); i++)
        pq_nearest_offer(&nearest, subcommands[i].name);
    if (options->operand_count == 2 && !nearest.name && !is_file(options->operands[1]) &&
        !strpbrk(options->operands[1], ":*") && !strcasestr(options->operands[1], ".parquet"))
        return false;
    if (nearest.name)
        pq_print_line(stderr, "parquetfs: %s is neither a command nor a file; did you mean %s?",
                      word, nearest.name);
    else
        pq_print_line(stderr,
                      "parquetfs: %s is neither a command nor a file; see --help for ls, cat, "
                      "verify and export",
                      word);
    return true;
}

static int show_or_mount(pq_options *options)
{
    const char *const *operands = options->operands;
    size_t count = options->operand_count;
    if (refuse_unknown_command(options) ||
        pq_expansion_refuse(NULL, PQ_TAKES_MOUNTPOINT, operands, count))
        return PQ_EXIT_USAGE;
    /* Whoever passes an option of mounts has forgotten the MOUNTPOINT. */
    const pq_mount_options *mount = &options->mount;
    if (count == 1 && !options->foreground && !mount->allow_other && !mount->allow_root &&
        !mount->auto_unmount)
        return run(options, 0, true, pq_command_show);
    if (count > 1 && pq_is_tree_file_name(operands[1]) && !exists(operands[1]))
        pq_print_line(stderr,
                      "parquetfs: to print %s, use parquetfs cat; to mount there, write ./%s",
                      operands[1], operands[1]);
    else if (count == 2)
        return pq_command_mount(options);
    else
        pq_print_line(stderr, "parquetfs: usage: parquetfs [options] SOURCE MOUNTPOINT; see --help "
                              "for ls, cat, verify and export");
    return PQ_EXIT_USAGE;
}

static const subcommand *find_subcommand(const char *name)
{
    for (size_t i = 0; i < PQ_COUNT(subcommands); i++)
        if (strcmp(name, subcommands[i].name) == 0)
            return &subcommands[i];
    return NULL;
}

static int complete(const subcommand *which, pq_options *options)
{
    options->keys.key_command = NULL; /* a line that is still being typed runs nothing */
    if (!which)
        return pq_command_complete(options, false, 0);
    if (!which->needs_tree)
        return PQ_EXIT_FAILURE;
    return pq_command_complete(options, true, which->most - which->fewest);
}

static int dispatch(pq_options *options)
{
    const subcommand *which = options->operand_count ? find_subcommand(options->operands[0]) : NULL;
    if (options->complete)
        return complete(which, options);
    if (options->help && options->long_listing) {
        pq_print_line(stderr, "parquetfs: ls -l gives sizes in bytes; -h alone is help");
        return PQ_EXIT_USAGE;
    }
    if (options->help || options->version) {
        fputs(options->help ? help : "parquetfs " PQ_VERSION "\n", stdout);
        return PQ_EXIT_OK;
    }
    if (!options->operand_count) {
        fputs(help, stderr);
        return PQ_EXIT_USAGE;
    }
    if (options->long_listing && (!which || which->body != pq_command_ls)) {
        pq_print_line(stderr, "parquetfs: -l is an option of parquetfs ls");
        return PQ_EXIT_USAGE;
    }
    return which ? run_subcommand(which, options) : show_or_mount(options);
}

int main(int argc, char **argv)
{
    tune_malloc();
    allow_more_descriptors();
    pq_error err;
    __attribute__((cleanup(pq_options_free))) pq_options options;
    if (pq_options_parse(argc, argv, &options, &err) != PQ_OK) {
        pq_print_error(&err);
        return PQ_EXIT_USAGE;
    }
    int status = dispatch(&options);
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE) {
        pq_error_set_errno(&err, errno, "cannot write the output");
        return pq_print_error(&err);
    }
    return status;
}
