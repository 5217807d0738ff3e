/* Finding children.
 *
 * Some children depend only on where their directory stands: README.txt, .parquetfs/ and _all/.
 * They resolve without the source, so errors.log can be read while a server is down. */
#include "table/derived.h"
#include "tree/alternatives.h"
#include "tree/body.h"
#include "tree/cell_names.h"
#include "tree/folders.h"
#include "tree/log_nodes.h"
#include "tree/mirror.h"
#include "tree/mistakes.h"
#include "tree/place.h"
#include "tree/slash.h"
#include "tree/split_nodes.h"

/* Queries chain without end, and a node's place is found by recursion. */
enum { MAX_DEPTH = 1000 };

static pq_status no_entry(pq_error *err)
{
    return pq_fail(err, PQ_NOT_FOUND, "no such file or directory");
}

static pq_node *fixed_child(pq_node *parent, const pq_node_kind *kind)
{
    /* _all/ has no version until something in it is asked for, so that its lookup is quick. */
    bool is_anchor = kind->traits & PQ_IN_DATASET;
    pq_cached_stat seen = {{.mtime = pq_node_cached_stat(parent).stat.mtime},
                           is_anchor ? 0 : pq_clock_ms() + parent->tree->ttl_ms};
    return pq_node_get(parent->tree, (pq_node_key){.parent = parent, .kind = kind}, kind->name,
                       is_anchor ? parent->path : NULL, &seen);
}

static pq_status find_kind(const pq_node *parent, pq_place *place, const char *name,
                           const pq_cancel *cancel, const pq_node_kind **out, pq_error *err)
{
    *out = pq_kind_named(name, place->traits);
    if (*out) {
        bool exists;
        PQ_TRY(pq_place_ask(place, (*out)->exists, cancel, &exists, err));
        if (!exists)
            return no_entry(err);
        return (*out)->step ? pq_place_step(place, *out, name, cancel, err) : PQ_OK;
    }
    /* No column's name starts with a dot, and shells and editors look for .git and its like. */
    *out = parent->key.kind->each;
    if (!*out && place->traits & PQ_IN_VIEW)
        *out = pq_mistake_named(name);
    if (name[0] == '.' && place->traits & PQ_IN_SEARCH)
        return pq_fail(err, PQ_NOT_FOUND, "no such file or directory: write a first dot as %%2E");
    if (!*out && place->traits & PQ_IN_VIEW && strcmp(name, "or") == 0)
        return pq_fail(err, PQ_NOT_FOUND,
                       "no such file or directory: or/ follows only a test of where/");
    if (!*out || name[0] == '.')
        return no_entry(err);
    if (parent->key.kind->find_cell) {
        bool is_directory = false;
        PQ_TRY(pq_place_resolve(place, cancel, err));
        if (place->view)
            PQ_TRY(pq_cell_lookup(parent->key.kind, place, name, cancel, &is_directory, err));
        *out = is_directory ? &pq_cell_list_kind : *out;
        return PQ_OK;
    }
    /* Any text is a query, if only a bad one. */
    return (*out)->traits & PQ_IN_QUERY ? PQ_OK : pq_place_step(place, *out, name, cancel, err);
}

static pq_status lookup_in_place(pq_node *parent, pq_place *place, const char *name,
                                 const pq_cancel *cancel, pq_node **out, pq_error *err)
{
    pq_node_key key = {.parent = parent};
    PQ_TRY(pq_node_note_change(parent, find_kind(parent, place, name, cancel, &key.kind, err)));
    if (key.kind->content)
        key.version = place->source.version;
    /* A refusal may change while the version stays, and a file's bytes must not. */
    if (key.kind->resolves == PQ_IN_FAULT)
        key.version.low ^= pq_version_of(pq_bytes_of(place->fault.message)).low;
    pq_cached_stat seen = {place->source, place->expires_ms};
    *out = pq_node_get(parent->tree, key, name, NULL, &seen);
    return PQ_OK;
}

/* With `strictly`, a directory that has a fault gives it for any name but error.txt. */
static pq_status lookup_in_anchor(pq_node *parent, const char *name, bool strictly,
                                  const pq_cancel *cancel, pq_node **out, pq_error *err)
{
    PQ_TRY(pq_log_node_lookup(parent, name, cancel, out, err));
    if (*out || !parent->anchor)
        return *out ? PQ_OK : no_entry(err);
    PQ_AUTO_PLACE pq_place place = {0};
    PQ_TRY(pq_place_of_directory(parent, cancel, &place, err));
    if (strictly && !pq_kind_named(name, PQ_IN_FAULT) && !pq_goes_on_with_or(parent, name))
        PQ_TRY(pq_place_check(&place, err));
    return lookup_in_place(parent, &place, name, cancel, out, err);
}

/* In a table our names win. In a folder within one its own entries do, and our names say where to
 * go. ripgrep asks every folder for a hidden name, which therefore suggests no table. */
static pq_status lookup_in_mirror(pq_node *parent, const char *name, bool strictly,
                                  const pq_cancel *cancel, pq_node **out, pq_error *err)
{
    if (!pq_is_table_name(name))
        return pq_mirror_lookup(parent, name, cancel, out, err);
    PQ_AUTO pq_node *twin = NULL;
    PQ_TRY(
        pq_folder_as_table(parent, *name == '.' ? PQ_TO_LIST : PQ_TO_LOOK_UP, cancel, &twin, err));
    if (!twin) {
        pq_status status = pq_mirror_lookup(parent, name, cancel, out, err);
        if (status != PQ_NOT_FOUND || *name == '.')
            return status;
        pq_error failure;
        if (pq_folder_within_table(parent, cancel, &twin, &failure) != PQ_OK)
            return (*err = failure).status;
    }
    if (twin)
        return lookup_in_anchor(twin, name, strictly, cancel, out, err);
    if (!pq_kind_named(name, PQ_IN_DATASET | PQ_HAS_COLUMNS))
        return PQ_NOT_FOUND;
    return pq_fail(err, PQ_NOT_FOUND,
                   "this is a directory of files; for all of them, start the path with _all/%s",
                   name);
}

/* The root's .rgignore is another file once the root is a table. */
static pq_node *fixed_child_of_face(pq_node *parent, const pq_node_kind *kind,
                                    const pq_cancel *cancel)
{
    PQ_AUTO pq_node *twin = NULL;
    bool is_table =
        parent->key.kind == &pq_mirror_kind && pq_is_table_name(kind->name) &&
        pq_folder_as_table(parent, PQ_TO_LIST, cancel, &twin, &(pq_error){0}) == PQ_OK && twin;
    return fixed_child(is_table ? twin : parent, kind);
}

static pq_status lookup(pq_node *parent, const char *name, bool strictly, const pq_cancel *cancel,
                        pq_node **out, pq_error *err)
{
    if (parent->key.kind->content)
        return pq_fail(err, PQ_NOT_FOUND, "%s is not a directory", parent->name);
    if (!*name || strchr(name, '/') || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return no_entry(err);
    if (parent->depth >= MAX_DEPTH)
        return pq_fail(err, PQ_LIMIT, "the path is over the limit of %d components", MAX_DEPTH);

    const pq_node_kind *kind = pq_kind_named(name, pq_node_fixed_traits(parent));
    if ((kind ? kind : parent->key.kind)->traits & PQ_IN_SPLITS)
        return pq_split_node_lookup(parent, name, cancel, out, err);
    if (kind) {
        *out = fixed_child_of_face(parent, kind, cancel);
        return PQ_OK;
    }
    if (parent->key.kind == &pq_mirror_kind)
        return lookup_in_mirror(parent, name, strictly, cancel, out, err);
    return lookup_in_anchor(parent, name, strictly, cancel, out, err);
}

pq_status pq_node_lookup(pq_node *parent, const char *name, const pq_cancel *cancel, pq_node **out,
                         pq_error *err)
{
    pq_status status = lookup(parent, name, false, cancel, out, err);
    if (status == PQ_NOT_FOUND)
        pq_slash_log(parent, name, cancel);
    return status;
}

static pq_status follow(pq_node *node, const char *name, const pq_cancel *cancel, pq_node **out,
                        pq_error *err)
{
    bool up = strcmp(name, "..") == 0;
    if (node->key.kind->content || (!up && strcmp(name, ".") != 0))
        return lookup(node, name, true, cancel, out, err);
    const pq_node *next = up && node->key.parent ? node->key.parent : node;
    *out = next->key.kind == &pq_twin_kind ? pq_twin_mirror(next) : pq_retain(next);
    return PQ_OK;
}

pq_status pq_tree_resolve(pq_tree *tree, const char *path, const pq_cancel *cancel, pq_node **out,
                          pq_error *err)
{
    PQ_AUTO_FREE char *copy = pq_strdup(path);
    PQ_AUTO pq_node *node = pq_tree_root(tree);
    char *rest;
    const char *after_node = path;
    for (char *name = strtok_r(copy, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        pq_node *child;
        pq_status status = follow(node, name, cancel, &child, err);
        if (status == PQ_NOT_FOUND || status == PQ_INVALID)
            pq_slash_explain(node, after_node, cancel, err);
        PQ_TRY(status);
        after_node = path + (name - copy) + strlen(name);
        pq_release(node);
        node = child;
    }
    *out = PQ_STEAL(node);
    return PQ_OK;
}

pq_status pq_node_as_table(pq_node *node, const pq_cancel *cancel, pq_node **out, pq_error *err)
{
    *out = NULL;
    return node->key.kind == &pq_mirror_kind
               ? pq_folder_as_table(node, PQ_TO_READ_ALL, cancel, out, err)
               : PQ_OK;
}

pq_status pq_node_view(pq_node *node, const pq_cancel *cancel, pq_view **out, pq_error *err)
{
    if (node->key.kind == &pq_mirror_kind)
        return pq_fail(err, PQ_INVALID, "it is a directory of files; its _all is their table");
    if (!(node->key.kind->traits & PQ_IN_VIEW))
        return pq_fail(err, PQ_INVALID,
                       "it is not the directory of a table, a column, a row group or a query");
    PQ_AUTO_PLACE pq_place place = {0};
    PQ_TRY(pq_place_of_directory(node, cancel, &place, err));
    PQ_TRY(pq_place_check(&place, err));
    *out = PQ_STEAL(place.view);
    return PQ_OK;
}

pq_status pq_node_dataset(pq_node *node, const pq_cancel *cancel, pq_table **out, pq_error *err)
{
    PQ_AUTO_PLACE pq_place place = {0};
    if (node->anchor && node->anchor->key.kind->traits & PQ_IN_DATASET)
        PQ_TRY(node->key.kind->content ? pq_place_of_file(node, cancel, &place, err)
                                       : pq_place_of_directory(node, cancel, &place, err));
    const pq_table *table = place.view ? pq_view_shape_of(place.view)->table : NULL;
    *out = table ? pq_retain(pq_table_source(table)) : NULL;
    return PQ_OK;
}
