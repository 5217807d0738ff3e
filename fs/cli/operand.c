#include "cli/operand.h"

#include <sys/stat.h>

#include "cli/readings.h"
#include "store/catalog/catalog.h"
#include "store/filename.h"
#include "store/path.h"
#include "tree/folders.h"

static bool is_mirror(const pq_node *node)
{
    return node->key.kind->traits & PQ_IN_MIRROR;
}

/* How much of a local operand exists: all of it, or up to a slash. */
static size_t measure_real(const char *operand, bool *is_directory)
{
    PQ_AUTO_FREE char *front = pq_strdup(operand);
    struct stat status;
    while (*front && stat(front, &status) != 0)
        (void)pq_path_climb(front, 1);
    *is_directory = !*front || S_ISDIR(status.st_mode);
    return strlen(front);
}

static pq_status open_tree(pq_command *command, const char *source, const char *path, pq_error *err)
{
    PQ_TRY(pq_tree_open(command->runtime, source, &command->options->tree, command->cancel,
                        &command->tree, err));
    command->path = pq_strdup(path);
    return PQ_OK;
}

void pq_operand_close(pq_command *command)
{
    pq_tree_close(PQ_STEAL(command->tree));
    free(PQ_STEAL(command->path));
}

/* Whether SOURCE is a directory, and the next name is, or is meant to be, one of its own. */
static bool goes_on_in_source(const pq_command *command, const char *name)
{
    PQ_AUTO pq_node *root = pq_tree_root(command->tree);
    if (!name || !is_mirror(root))
        return false;
    if (!pq_is_tree_name(name))
        return true;
    pq_error absent;
    const pq_lake_format *format;
    if (pq_filename_naming(name) == PQ_NAMED_PARQUET) /* a table's data.parquet is ours */
        return pq_folder_format(command->tree, "", PQ_TO_LOOK_UP, command->cancel, &format,
                                &absent) != PQ_OK ||
               !format;
    pq_store *store = pq_tree_store(command->tree);
    bool is_table; /* of a catalog, where no file of its folder hides one of our names */
    if (pq_store_io(store).is_catalog &&
        pq_catalog_is_table(store, "", command->cancel, &is_table, &absent) == PQ_OK && is_table)
        return false;
    pq_stat unused;
    return pq_store_stat(store, name, command->cancel, &unused, &absent) == PQ_OK;
}

/* A server that lists no directories denies what it lacks. */
static bool may_be_elsewhere(pq_status status)
{
    return status == PQ_NOT_FOUND || status == PQ_DENIED || status == PQ_REFUSED ||
           status == PQ_INVALID;
}

/* If none opens, the error is that of the likeliest. */
static pq_status open_some_reading(pq_command *command, const pq_readings *readings, pq_error *err)
{
    bool has_failed = false;
    for (const pq_reading *reading = readings->items; reading < readings->items + readings->count;
         reading++) {
        pq_error fault;
        pq_status status = open_tree(command, reading->source, reading->path, &fault);
        if (status == PQ_OK && goes_on_in_source(command, reading->next_name)) {
            pq_operand_close(command);
        } else if (status == PQ_OK && reading->is_ambiguous) {
            return pq_fail(err, PQ_INVALID,
                           "the ? in the test could start the URL's query string: write %%3F for "
                           "one in a value, or give the URL and the PATH as two arguments");
        } else if (status == PQ_OK) {
            return PQ_OK;
        } else {
            if (!has_failed || status == PQ_CANCELLED)
                *err = fault;
            has_failed = true;
            if (!may_be_elsewhere(status))
                break;
        }
    }
    return pq_error_status(err);
}

pq_status pq_operand_open(pq_command *command, pq_error *err)
{
    const char *operand = command->source;
    PQ_TRY(pq_source_check(operand, err));
    bool is_directory = true;
    size_t real = pq_source_is_remote(operand) ? 0 : measure_real(operand, &is_directory);
    if (!operand[real] || !is_directory) {
        PQ_AUTO_FREE char *source = pq_format("%.*s", (int)real, operand);
        return open_tree(command, source, operand + real + strspn(operand + real, "/"), err);
    }
    PQ_AUTO_READINGS pq_readings readings = pq_readings_of(operand, real);
    return open_some_reading(command, &readings, err);
}

void pq_target_free(pq_target *target)
{
    pq_release(target->node);
    free(target->path);
}

static char *join(const char *directory, const char *path)
{
    if (strcmp(path, ".") == 0 || !*path)
        return pq_strdup(*directory ? directory : ".");
    return pq_path_join(strcmp(directory, ".") == 0 ? "" : directory, path);
}

static pq_status move_to(const pq_command *command, pq_target *target, char *path, pq_error *err)
{
    pq_target_free(target);
    *target = (pq_target){.path = path};
    pq_status status = pq_tree_resolve(command->tree, path, command->cancel, &target->node, err);
    return status == PQ_NOT_FOUND ? pq_fail_at(err, "%s", path) : status;
}

pq_status pq_target_find(const pq_command *command, const char *path, pq_target *out, pq_error *err)
{
    return move_to(command, out, join(*path == '/' ? "" : command->path, path), err);
}

pq_status pq_target_enter(const pq_command *command, pq_target *target, const char *name,
                          pq_error *err)
{
    return move_to(command, target, join(target->path, name), err);
}

static void mention_splits(const pq_command *command, const pq_target *folder)
{
    PQ_AUTO_TARGET pq_target splits = {.path = pq_strdup(folder->path)};
    pq_error absent;
    if (pq_target_enter(command, &splits, "_splits", &absent) == PQ_OK)
        pq_print_line(stderr, "parquetfs: this is every split as one table; %s/ has them apart",
                      splits.path);
}

bool pq_target_enter_table(const pq_command *command, pq_target *target)
{
    pq_error unused;
    pq_node *table;
    if (pq_node_as_table(target->node, command->cancel, &table, &unused) == PQ_OK && table) {
        pq_release(target->node);
        target->node = table;
        return true;
    }
    if (!is_mirror(target->node) ||
        pq_node_lookup(target->node, "_all", command->cancel, &table, &unused) != PQ_OK)
        return false;
    mention_splits(command, target);
    pq_target moved = {table, join(target->path, "_all")};
    pq_target_free(target);
    *target = moved;
    return true;
}

bool pq_target_is_view(const pq_target *target)
{
    return target->node->key.kind->traits & PQ_IN_VIEW;
}
