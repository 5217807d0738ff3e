/* The root's README.txt: what the source is, commands to paste, and the names that every table has.
 * It fits a screen of 24 lines. */
#include "base/ascii.h"
#include "inspect/human.h"
#include "tree/example.h"
#include "tree/guides.h"
#include "tree/outline.h"

enum { NAME_LIST_WIDTH = 28, TROUBLE_WIDTH = 120 };

static const char reference[] =
    "Every table, and every query of it, has these, listed or not:\n"
    "  head.txt head.csv count.txt  the first 20 rows; the number of rows\n"
    "  data.csv data.jsonl          every row; also data.tsv and data.parquet\n"
    "  schema.txt schema.json       types; stats.txt and profile.txt describe values\n"
    "  columns/NAME/files/          a file for each cell; also column.csv, values.txt\n"
    "  rows/N/cells/                a file for each column of row N\n"
    "  where/ search/ select/ rows/ sample/ sort/ group/  queries; see README.txt\n"
    "A file has metadata.json, layout.txt and row_groups/, whose columns have\n"
    "pages.txt and dictionary.csv. A query has explain.txt, and _all/ has files.txt.\n"
    "A bad query or file holds error.txt. .parquetfs/ has status.json and errors.log.\n"
    "ls -l shows a large file's size as 4096 until it has been read.\n";

static void add_names(const pq_names *names, pq_buffer *out)
{
    PQ_AUTO_BUFFER pq_buffer all = {0};
    PQ_EACH (name, names)
        pq_buffer_printf(&all, "%s%s", all.size ? ", " : "", *name);
    pq_human_clip(out, pq_buffer_bytes(&all), NAME_LIST_WIDTH);
}

static void add_keys(const pq_outline *outline, pq_buffer *out)
{
    PQ_AUTO_BUFFER pq_buffer all = {0};
    for (size_t i = outline->partitions.count; i--;) {
        const char *folder = outline->partitions.items[i];
        pq_buffer_printf(&all, "%.*s%s", (int)strcspn(folder, "="), folder, i ? ", " : "");
    }
    pq_human_clip(out, pq_buffer_bytes(&all), NAME_LIST_WIDTH);
}

static bool root_is_partitioned(const pq_outline *outline)
{
    return outline->partitions.count && !*outline->dataset;
}

static void describe_table(const pq_tree *tree, const pq_outline *outline, pq_buffer *out)
{
    if (outline->format)
        pq_buffer_printf(out, "This is one table, read by its %s log", outline->format);
    else if (tree->root->key.kind == &pq_file_kind)
        pq_buffer_add_text(out, "This is one Parquet file");
    else if (outline->part_count)
        pq_buffer_printf(out, "This is one table of %s",
                         pq_human_many(outline->part_count, "file").text);
    else
        pq_buffer_add_text(out, "This is one table of the files that match");
    if (outline->column_count)
        pq_buffer_printf(out, ", with %s", pq_human_many(outline->column_count, "column").text);
    pq_buffer_add_text(
        out, outline->has_fault ? ". Its current version cannot be read: error.txt says why."
             : outline->format  ? ". versions/ has it as it was; history.txt lists the versions."
                                : ". It is read-only, and only what you touch is read.");
}

static void describe_folder(const pq_outline *outline, pq_buffer *out)
{
    if (outline->splits.count) {
        pq_buffer_add_text(out, "This is a dataset with ");
        if (outline->config)
            pq_buffer_printf(out, "%s and ", pq_human_many(outline->config_count, "config").text);
        pq_buffer_add_text(out, "splits (");
        add_names(&outline->splits, out);
        pq_buffer_add_text(out, "), each a table in the unlisted _splits/.");
    } else if (root_is_partitioned(outline)) {
        pq_buffer_add_text(out, "This is a dataset partitioned by ");
        add_keys(outline, out);
        pq_buffer_add_text(out, ". The unlisted _all/ is all of it as one table.");
    } else if (outline->format) {
        pq_buffer_printf(out,
                         "This folder has tables with logs, such as %s's. Each has a history.txt "
                         "and versions/.",
                         outline->format);
    } else if (outline->file && !outline->dataset) {
        pq_buffer_add_text(out,
                           "The files here belong to a table whose log is not read, so they may "
                           "hold deleted rows.");
    } else {
        pq_buffer_add_text(out, "This is a folder");
        if (outline->file_count)
            pq_buffer_printf(out, " with %s",
                             pq_human_many(outline->file_count, "Parquet file").text);
        if (outline->folder_count)
            pq_buffer_printf(out, " %s %s", outline->file_count ? "and" : "with",
                             pq_human_many(outline->folder_count, "folder").text);
        pq_buffer_add_text(out, ". Any folder's unlisted _all/ is its files as one table.");
    }
    pq_buffer_add_text(out, outline->splits_are_unknown ? " It may have splits: try ls _splits/."
                            : outline->splits.count     ? " _all/ is every file as one."
                                                        : " Each file is a table too.");
}

/* Adds a path and a slash, or nothing for the root. */
static void add_directory(const char *path, pq_buffer *out)
{
    pq_example_path(path, out);
    pq_buffer_add_text(out, *path ? "/" : "");
}

static void add_split(const pq_outline *outline, pq_buffer *out)
{
    const char *split = outline->splits.items[0];
    PQ_EACH (name, &outline->splits)
        split = strcmp(*name, "train") == 0 ? *name : split;
    PQ_AUTO_FREE char *path = outline->config ? pq_format("_splits/%s/%s", outline->config, split)
                                              : pq_format("_splits/%s", split);
    add_directory(path, out);
}

/* Files that lie side by side need not be one table, but partitions and parts are. */
static bool is_part_of_dataset(const pq_outline *outline)
{
    return outline->dataset && (outline->partitions.count ||
                                pq_bytes_starts(pq_bytes_of(basename(outline->file)), "part-"));
}

/* The examples of queries are the file's, so they go to a table that is sure to have its rows. */
static void add_commands(const pq_outline *outline, pq_buffer *out)
{
    PQ_AUTO_BUFFER pq_buffer file = {0}, all = {0}, split = {0}, test = {0};
    add_directory(outline->file, &file);
    if (outline->dataset) {
        add_directory(outline->dataset, &all);
        pq_buffer_add_text(&all, "_all/");
    }
    if (outline->format)
        pq_buffer_printf(out, "  cat %s%s\n", pq_buffer_text(&file),
                         outline->has_fault ? "error.txt" : "history.txt");
    if (outline->has_fault)
        return;
    bool uses_all = is_part_of_dataset(outline) && !outline->splits.count;
    const char *table = pq_buffer_text(uses_all ? &all : &file), *first = table;
    if (outline->splits.count) {
        add_split(outline, &split);
        first = pq_buffer_text(&split);
        pq_buffer_add_text(out, "  ls _splits/\n");
    } else if (outline->dataset) {
        pq_buffer_printf(out, "  ls %s\n", pq_buffer_text(&all));
    }
    pq_buffer_printf(out, "  cat %shead.txt\n  cat %sschema.txt\n", first, first);
    if (uses_all && outline->partitions.count) {
        pq_example_partition(outline->partitions.items[outline->partitions.count - 1], &test);
        pq_buffer_printf(out, "  cat %swhere/%s/count.txt\n", table, pq_buffer_text(&test));
    }
    if (!outline->test) {
        pq_buffer_printf(out, "  cat %srows/:100/data.csv\n  cat %swhere/README.txt\n", first,
                         first);
        return;
    }
    /* There is room for one example of a test. */
    if (!test.size)
        pq_buffer_printf(out, "  cat %swhere/%s/head.txt\n", table, outline->test);
    if (outline->media)
        pq_buffer_printf(out, "  ls %srows/:10/columns/%s/files/\n", table, outline->media);
    pq_buffer_printf(out, "  cat %sselect/%s/rows/:100/data.csv\n", table, outline->columns);
}

pq_status pq_guide_root(const pq_place *place, const pq_cancel *cancel, pq_buffer *out,
                        pq_error *err)
{
    PQ_AUTO_OUTLINE pq_outline outline = {0};
    PQ_AUTO_BUFFER pq_buffer words = {0};
    PQ_TRY(pq_outline_take(place->tree, cancel, &outline, err));
    bool is_table = place->traits & PQ_IN_TABLE || (outline.format && !*outline.file);
    if (is_table)
        describe_table(place->tree, &outline, &words);
    else if (pq_store_io(place->tree->store).is_catalog)
        pq_buffer_add_text(&words, "This is an Iceberg catalog: its folders are namespaces and "
                                   "tables. Each table has a history.txt and versions/.");
    else
        describe_folder(&outline, &words);
    if (outline.trouble) {
        pq_buffer_add_text(&words, " No more can be said now: ");
        pq_human_clip(&words, pq_bytes_of(outline.trouble), TROUBLE_WIDTH);
    }
    pq_human_paragraph(out, "", "%s", pq_buffer_text(&words));
    pq_buffer_add_byte(out, '\n');
    if (outline.file) {
        add_commands(&outline, out);
        pq_buffer_add_byte(out, '\n');
    }
    pq_buffer_add_text(out, reference);
    /* Among files, a folder or a table may itself be named columns. */
    pq_buffer_printf(out,
                     "\nTo search each row once, use rg PATTERN, or:\n"
                     "  grep -r --include=data.jsonl%s PATTERN .\n",
                     is_table ? " --exclude-dir={columns,row_groups}" : "");
    return PQ_OK;
}
