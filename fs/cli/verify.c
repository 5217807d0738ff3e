/* parquetfs verify: finding the files and the tables that SOURCE stands for. */
#include "cli/operand.h"
#include "cli/verifier.h"
#include "inspect/human.h"
#include "store/catalog/catalog.h"
#include "store/filename.h"
#include "store/path.h"
#include "table/matches.h"

typedef PQ_ARRAY(const char *) folder_list;

static bool lies_in_any(const char *path, const folder_list *folders)
{
    PQ_EACH (folder, folders)
        if (pq_path_within(path, *folder))
            return true;
    return false;
}

/* An OK must not seem to cover a file that looks like data and was never read. */
static void name_left_out(const pq_inventory *inventory, const folder_list *tables)
{
    for (size_t i = 0; i < inventory->left_out_count; i++) {
        const pq_manifest_file *item = &inventory->left_out[i];
        bool may_be_data = item->may_be_loss || item->stat.is_directory ||
                           pq_filename_naming(basename(item->name)) == PQ_NAMED_PARQUET;
        if (may_be_data && !lies_in_any(item->path, tables))
            pq_print_line(stderr, "parquetfs: %s is not checked: %s", item->name, item->reason);
    }
}

/* A table that cannot be opened is one fault, and the others are still checked. */
static pq_status verify_tables_beneath(pq_verifier *v, const pq_inventory *inventory,
                                       folder_list *tables, pq_error *err)
{
    for (size_t i = 0; i < inventory->directory_count; i++) {
        const char *path = inventory->directories[i];
        PQ_AUTO pq_node *folder = NULL;
        bool is_table = false;
        if (lies_in_any(path, tables) ||
            pq_tree_resolve(v->command->tree, path, v->command->cancel, &folder, err) != PQ_OK)
            continue;
        pq_status status = pq_verify_if_table(v, folder, &is_table, err);
        if (is_table)
            pq_array_push(tables, path);
        if (status == PQ_CANCELLED)
            return status;
        if (status != PQ_OK) {
            pq_print_line(stdout, "%s: %s", path, err->message);
            v->faults++, v->files++, v->faulty_files++;
        }
    }
    return pq_cancel_check(v->command->cancel, err);
}

static void add_folder(void *context, const char *name, bool is_directory, uint64_t serial)
{
    (void)serial;
    if (is_directory && strcmp(name, ".parquetfs") != 0)
        pq_buffer_add(context, name, strlen(name) + 1);
}

/* A namespace whose listing leaves something out cannot be called sound. */
static pq_status check_listed_whole(pq_verifier *v, const char *path, pq_error *err)
{
    PQ_AUTO pq_listing *listing = NULL;
    pq_status status = pq_store_list(v->store, path, v->command->cancel, &listing, err);
    if (status != PQ_OK) /* The store lacks a path that the tree has renamed, such as _all_. */
        return status == PQ_NOT_FOUND ? PQ_OK : status;
    if (listing->omission)
        return pq_fail(err, PQ_IO, "not all is checked: %s", listing->omission);
    return PQ_OK;
}

/* Checks the table at `path` in a catalog, or every table beneath it. As above, one that cannot be
 * opened is one fault. */
static pq_status verify_in_catalog(pq_verifier *v, const char *path, pq_error *err)
{
    const pq_cancel *cancel = v->command->cancel;
    PQ_AUTO pq_node *folder = NULL;
    PQ_AUTO_BUFFER pq_buffer names = {0};
    bool is_table = false;
    pq_status status = pq_tree_resolve(v->command->tree, path, cancel, &folder, err);
    if (status == PQ_OK)
        status = pq_verify_if_table(v, folder, &is_table, err);
    if (status == PQ_OK && !is_table)
        status = pq_node_list(folder, NULL, add_folder, &names, cancel, err);
    if (status == PQ_OK && !is_table)
        status = check_listed_whole(v, path, err);
    if (status != PQ_OK && status != PQ_CANCELLED) {
        pq_print_line(stdout, "%s: %s", *path ? path : ".", err->message);
        v->faults++, v->files++, v->faulty_files++;
    }
    for (size_t at = 0; at < names.size; at += strlen((char *)names.data + at) + 1) {
        PQ_AUTO_FREE char *child = pq_path_join(path, (char *)names.data + at);
        PQ_TRY(verify_in_catalog(v, child, err));
    }
    return pq_cancel_check(cancel, err);
}

static pq_status verify_source(pq_verifier *v, const char *source, pq_error *err)
{
    const pq_command *command = v->command;
    pq_manifest_file root = {.path = ""};
    PQ_AUTO pq_selection *matches = NULL;
    const pq_source_glob *glob = pq_store_glob(v->store);
    PQ_TRY(glob ? pq_matches_select(glob, &matches, err)
                : pq_store_stat(v->store, "", command->cancel, &root.stat, err));
    if (!glob && !root.stat.is_directory)
        return pq_verify_items(v, &root, 1, err);

    if (pq_store_io(v->store).is_catalog)
        return verify_in_catalog(v, "", err);

    PQ_AUTO pq_inventory *inventory = NULL;
    PQ_TRY(pq_inventory_take(command->runtime, v->store, "", matches, command->cancel, &inventory,
                             err));
    PQ_AUTO_ARRAY folder_list tables = {0};
    if (inventory->table_format && command->tree && !glob)
        PQ_TRY(verify_tables_beneath(v, inventory, &tables, err));
    name_left_out(inventory, &tables);
    if (!inventory->file_count && !tables.count)
        return pq_fail(err, PQ_NOT_FOUND, "%s: %s", source,
                       glob ? "no Parquet file matches it" : "there is no Parquet file beneath it");
    PQ_AUTO_ARRAY PQ_ARRAY(pq_manifest_file) plain = {0};
    for (size_t i = 0; i < inventory->file_count; i++)
        if (!lies_in_any(inventory->files[i].path, &tables))
            pq_array_push(&plain, inventory->files[i]);
    return pq_verify_items(v, plain.items, plain.count, err);
}

static int conclude(const pq_verifier *v, const char *source)
{
    if (!v->faults) {
        pq_print_line(stdout, "%s: OK (%s, %s, %s)", source, pq_human_many(v->files, "file").text,
                      pq_human_many(v->rows, "row").text, pq_human_bytes(v->done_bytes).text);
        return PQ_EXIT_OK;
    }
    fflush(stdout);
    pq_print_line(stderr, "parquetfs: %s in %s of %s", pq_human_many(v->faults, "fault").text,
                  pq_human_count(v->faulty_files).text, pq_human_many(v->files, "file").text);
    return PQ_EXIT_FAILURE;
}

/* Of the tree's own names, only a table's version can be verified. */
static pq_status verify_target(pq_verifier *v, bool *is_table, pq_error *err)
{
    PQ_AUTO_TARGET pq_target target = {0};
    PQ_TRY(pq_target_find(v->command, ".", &target, err));
    PQ_TRY(pq_verify_if_table(v, target.node, is_table, err));
    if (*is_table || !*v->command->path)
        return PQ_OK;
    return pq_fail(err, PQ_INVALID,
                   "%s: only a file, a folder, a table or one of its versions can be verified",
                   target.path);
}

static pq_status verify(pq_verifier *v, char **source, pq_error *err)
{
    const pq_command *command = v->command;
    pq_store *own = NULL;
    if (!command->tree)
        PQ_TRY(pq_store_open(command->runtime, command->source, &command->options->tree.store,
                             command->cancel, &own, err));
    v->store = own ? own : pq_tree_store(command->tree);
    bool is_table = false;
    pq_status status = own ? PQ_OK : verify_target(v, &is_table, err);
    *source =
        is_table ? pq_source_public_name(command->source) : pq_store_describe_source(v->store);
    if (status == PQ_OK && !is_table)
        status = verify_source(v, *source, err);
    pq_runtime_drain(command->runtime);
    pq_store_close(own);
    return status;
}

int pq_command_verify(const pq_command *command)
{
    /* It is the source that is in question, and not a copy of it. */
    pq_options options = *command->options;
    options.tree.store.disk_cache = NULL;
    pq_command uncached = *command;
    uncached.options = &options;
    pq_verifier v = {.command = &uncached};

    /* A file that does not open as a tree has its faults found all the same. */
    pq_error err;
    if (pq_operand_open(&uncached, &err) != PQ_OK)
        pq_operand_close(&uncached);
    if (!uncached.tree && pq_source_is_catalog(command->source))
        return pq_print_error(&err);
    PQ_AUTO_FREE char *source = NULL;
    pq_status status = verify(&v, &source, &err);
    pq_progress_clear(&v.progress);
    pq_operand_close(&uncached);
    return status == PQ_OK ? conclude(&v, source) : pq_print_error(&err);
}
