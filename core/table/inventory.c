/* The walk goes a level at a time, listing all of a level's directories at once, so a remote
 * dataset costs one round trip for each level. Files that their listing cannot settle, for want of
 * a known extension or a version, are then asked about at once too. */
#include "table/inventory.h"

#include "store/filename.h"
#include "store/listing.h"
#include "store/path.h"
#include "table/datafile.h"
#include "table/duplicate.h"
#include "table/inventory_private.h"
#include "table/recheck.h"

enum { MAX_DEPTH = 100 };

static void clear(candidates *list)
{
    PQ_EACH (c, list) {
        free(c->failure);
        pq_release(c->listing);
    }
    pq_array_free(list);
}

static const char *below(const pq_inventory *inventory, const char *path)
{
    return path + strlen(inventory->path) + (*inventory->path != '\0');
}

static pq_choice choose(const pq_inventory *inventory, const char *path, bool is_directory)
{
    const pq_selection *selection = inventory->selection;
    if (selection)
        return selection->choose(selection, below(inventory, path), is_directory);
    return (pq_choice){true, .reason = pq_filename_ignored(basename(path), is_directory)};
}

static bool is_taken(pq_choice choice)
{
    return choice.is_selected && !choice.reason;
}

bool pq_inventory_would_take(const pq_inventory *inventory, const char *path)
{
    pq_choice choice = choose(inventory, path, false);
    return is_taken(choice) || (choice.may_be_loss && *basename(path) != '_');
}

static void note_gone(const walk *w, candidate *c, const char *words, bool is_loss)
{
    if (is_loss) {
        PQ_AUTO_FREE char *where = pq_store_describe(w->store, c->item.path);
        c->failure = pq_format("%s: %s", where, words);
    } else {
        c->left_out = c->item.may_be_loss = true;
        c->item.reason = words;
    }
}

/* Whether an entry that is listed but absent means lost data. A directory does not if the listing
 * was exact, so that it has just been removed, or if it is a bucket's prefix with no keys. */
static bool held_data(const walk *w, const candidate *c)
{
    if (c->item.stat.is_directory)
        return !pq_store_io(w->store).has_exact_listings && !c->is_prefix;
    return pq_filename_means_data(basename(c->item.name));
}

static pq_status note_failure(const walk *w, candidate *c, pq_status status, const pq_error *err)
{
    if (status == PQ_NOT_FOUND)
        note_gone(w, c, "it is listed, but does not exist", held_data(w, c));
    else if (pq_datafile_is_bad(status))
        c->failure = pq_strdup(err->message);
    else
        return status;
    return PQ_OK;
}

static void leave_out_repeat(walk *w, candidate *c, const char *original)
{
    PQ_AUTO_FREE char *words = pq_format(
        "it is the same %s as %s", c->item.stat.is_directory ? "directory" : "file", original);
    c->item.reason = pq_arena_copy(&w->inventory->arena, pq_bytes_of(words));
    c->left_out = true;
    free(PQ_STEAL(c->failure));
}

static void skip_repeated_directories(walk *w)
{
    PQ_EACH (c, &w->level) {
        const char *original = c->route ? pq_routes_enter(&w->routes, c->route) : NULL;
        if (original)
            leave_out_repeat(w, c, original);
    }
}

static bool is_routed_file(const candidate *c)
{
    return c->route && !c->left_out && !c->item.stat.is_directory;
}

static void skip_repeated_files(walk *w)
{
    const pq_selection *selection = w->inventory->selection;
    candidate *all = w->found.items;
    size_t count = w->found.count, files = 0;
    PQ_AUTO_FREE const pq_route **routes = pq_alloc(count, sizeof *routes);
    PQ_AUTO_FREE const char **same_as = pq_alloc(count, sizeof *same_as);
    for (size_t i = 0; i < count; i++)
        if (is_routed_file(&all[i]))
            routes[files++] = all[i].route;
    pq_routes_find_repeats(routes, files, same_as);
    for (size_t i = 0, file = 0; i < count; i++) {
        const char *original = is_routed_file(&all[i]) ? same_as[file++] : NULL;
        if (original && (all[i].is_below_link || !(selection && selection->keeps_linked_files)))
            leave_out_repeat(w, &all[i], original);
    }
}

static pq_status list_directory(void *context, size_t index, pq_error *err)
{
    const walk *w = context;
    candidate *c = &w->level.items[index];
    if (c->left_out || c->listing)
        return PQ_OK;
    PQ_TRY(pq_cancel_check(w->cancel, err));
    pq_status status = pq_store_list(w->store, c->item.path, w->cancel, &c->listing, err);
    return *c->item.name ? note_failure(w, c, status, err) : status;
}

static const char *name_of(pq_inventory *inventory, const char *path)
{
    const char *prefix = inventory->selection ? inventory->selection->name_prefix : NULL;
    if (!prefix || !*prefix)
        return below(inventory, path);
    PQ_AUTO_FREE char *name = pq_path_join(prefix, below(inventory, path));
    return pq_arena_copy(&inventory->arena, pq_bytes_of(name));
}

/* A copy cannot double the rows of an original that is not selected. */
static bool is_rival(const pq_inventory *inventory, const candidate *directory,
                     const pq_entry *original)
{
    PQ_AUTO_FREE char *path = pq_path_join(directory->item.path, original->name);
    return choose(inventory, path, original->stat.is_directory).is_selected;
}

static void add_entry(walk *w, const candidate *directory, const pq_entry *entry)
{
    pq_inventory *inventory = w->inventory;
    candidate added = {.item.stat = entry->stat,
                       .partial = entry->partial,
                       .is_link = entry->links > 0,
                       .is_below_link =
                           directory->is_below_link || (directory->is_link && directory->route),
                       .is_prefix = entry->is_prefix,
                       .needs_probe = pq_filename_naming(entry->name) == PQ_NAMED_NOTHING};
    pq_manifest_file *item = &added.item;
    /* A link that cannot be followed may lead to a directory, and so may one on a web page. */
    bool may_be_directory = entry->partial && added.needs_probe;
    item->stat.is_directory |= entry->links && may_be_directory;

    PQ_AUTO_FREE char *path = pq_path_join(directory->item.path, entry->name);
    pq_choice choice = choose(inventory, path, item->stat.is_directory);
    if (!choice.is_selected && !item->stat.is_directory)
        added.only_if_directory = may_be_directory && is_taken(choose(inventory, path, true));
    if (!is_taken(choice) && item->stat.is_directory)
        added.only_for_log = pq_walk_needs_log(w, entry->name);
    if (!choice.is_selected && !added.only_if_directory && !added.only_for_log)
        return;
    item->path = pq_arena_copy(&inventory->arena, pq_bytes_of(path));
    item->name = name_of(inventory, item->path);
    if (added.only_for_log) {
        pq_array_push(&w->next_level, added);
        added.only_for_log = false;
        if (!choice.is_selected)
            return;
    }
    item->reason = choice.reason;
    added.left_out = item->reason != NULL;
    item->may_be_loss = added.left_out && choice.may_be_loss;
    if (!added.left_out && entry->is_broken)
        note_gone(w, &added, "it is a symbolic link that dangles or loops",
                  pq_filename_means_data(entry->name));
    const pq_entry *original =
        added.left_out ? NULL : pq_duplicate_find_original(directory->listing, entry->name);
    if (original && is_rival(inventory, directory, original))
        added.original = pq_arena_copy(&inventory->arena, pq_bytes_of(original->name));
    if (!added.left_out && !entry->partial && pq_store_io(w->store).has_real_paths)
        added.route = pq_routes_add(&w->routes, directory->route, item->name, entry, choice.stage);
    bool enter = item->stat.is_directory && !added.left_out && !added.failure;
    candidates *list = enter ? &w->next_level : &w->found;
    pq_array_push(list, added);
}

/* What a listing could not name may be data, so it counts as a file that cannot be read. */
static void add_omission(walk *w, const candidate *directory)
{
    PQ_AUTO_FREE char *name = pq_store_describe(w->store, directory->item.path);
    candidate added = {.item = directory->item,
                       .failure = pq_format("%s: %s", name, directory->listing->omission)};
    pq_array_push(&w->found, added);
}

static void descend(walk *w)
{
    PQ_EACH (directory, &w->level) {
        const pq_listing *listing = directory->listing;
        if (directory->only_for_log)
            continue;
        w->can_be_rechecked =
            w->can_be_rechecked && listing && pq_listing_can_be_rechecked(listing, w->started);
        if (w->can_be_rechecked)
            pq_array_push(&w->versions, listing->version);
        if (!listing) {
            pq_array_push(&w->found, *directory);
            directory->failure = NULL;
            continue;
        }
        w->inventory->ctime = pq_time_later(w->inventory->ctime, listing->ctime);
        pq_array_push(&w->listed, directory->item.path);
        if (listing->omission)
            add_omission(w, directory);
        for (size_t j = 0; j < listing->count; j++)
            add_entry(w, directory, &listing->entries[j]);
    }
    clear(&w->level);
    w->level = w->next_level;
    w->next_level = (candidates){0};
}

static pq_status examine(const walk *w, candidate *c, pq_error *err)
{
    pq_manifest_file *item = &c->item;
    if (c->partial)
        PQ_TRY(pq_store_stat(w->store, item->path, w->cancel, &item->stat, err));
    if (item->stat.is_directory || c->only_if_directory)
        return PQ_OK;
    pq_contents contents = {.is_parquet = true};
    pq_duplicate_kind duplicate = PQ_NOT_A_COPY;
    if (c->needs_probe || c->original)
        PQ_TRY(pq_datafile_probe(w->runtime, w->store, item->path, &item->stat, w->cancel,
                                 &contents, err));
    if (c->original)
        PQ_TRY(pq_duplicate_judge(w->runtime, w->store, item->path, &contents, c->original,
                                  w->cancel, &duplicate, err));
    /* A file that is named as Parquet counts however damaged it is. */
    if (!item->stat.size)
        item->reason = "it is empty";
    else if (duplicate == PQ_PACKED_COPY)
        item->reason = "it is taken for a packed copy";
    else if (c->needs_probe && !contents.is_parquet)
        item->reason = "it is not Parquet";
    c->left_out = item->reason != NULL;
    item->may_be_loss = c->left_out && pq_filename_means_data(basename(item->name));
    if (duplicate != PQ_MAY_BE_COPY)
        return PQ_OK;
    PQ_AUTO_FREE char *where = pq_store_describe(w->store, item->path);
    return pq_fail(err, PQ_UNSUPPORTED,
                   "%s: it may be a copy of %s, or more rows; end its name with .bak or .parquet",
                   where, c->original);
}

static pq_status settle(void *context, size_t index, pq_error *err)
{
    const walk *w = context;
    candidate *c = &w->found.items[index];
    if (c->left_out || c->failure || c->settled)
        return PQ_OK;
    PQ_TRY(pq_cancel_check(w->cancel, err));
    c->settled = true;
    return note_failure(w, c, examine(w, c, err), err);
}

/* A web page may link to a directory with no slash, which then passes for a file until its stat. */
static void requeue_directories(walk *w)
{
    size_t kept = 0;
    PQ_EACH (c, &w->found) {
        if (c->item.stat.is_directory && !c->left_out && !c->failure) {
            c->only_if_directory = false;
            pq_array_push(&w->level, *c);
        } else if (!c->only_if_directory || c->failure) {
            w->found.items[kept++] = *c;
        }
    }
    w->found.count = kept;
}

static int by_name(const void *a, const void *b)
{
    return pq_path_compare(((const candidate *)a)->item.name, ((const candidate *)b)->item.name);
}

static void add_string(pq_buffer *description, const char *text)
{
    pq_buffer_add_text(description, text ? text : "");
    pq_buffer_add_byte(description, 0);
}

static void publish(walk *w)
{
    pq_inventory *inventory = w->inventory;
    size_t count = w->found.count, file_count = 0;
    candidate *all = w->found.items;
    if (count)
        qsort(all, count, sizeof *all, by_name);
    for (size_t i = 0; i < count; i++)
        file_count += !all[i].left_out;
    pq_manifest_file *files = pq_arena_alloc(&inventory->arena, count, sizeof *files);
    pq_manifest_file *left_out = files + file_count;

    PQ_AUTO_BUFFER pq_buffer description = {0};
    add_string(&description, inventory->table_format);
    for (size_t i = 0; i < count; i++) {
        pq_manifest_file item = all[i].item;
        if (all[i].failure)
            item.reason = pq_arena_copy(&inventory->arena, pq_bytes_of(all[i].failure));
        add_string(&description, item.name);
        add_string(&description, item.reason);
        if (!all[i].left_out || item.may_be_loss)
            inventory->ctime = pq_time_later(inventory->ctime, item.stat.ctime);
        if (all[i].left_out) {
            left_out[inventory->left_out_count++] = item;
            continue;
        }
        files[inventory->file_count++] = item;
        pq_buffer_add(&description, &item.stat.version, sizeof item.stat.version);
    }
    const char **directories = pq_arena_alloc(&inventory->arena, w->listed.count, sizeof(char *));
    PQ_EACH (path, &w->listed)
        directories[inventory->directory_count++] = *path;
    inventory->directories = directories;
    inventory->files = files;
    inventory->left_out = left_out;
    uint64_t lifted_denials = pq_store_review_denials(w->store, inventory->path, w->cancel);
    pq_buffer_add(&description, &lifted_denials, sizeof lifted_denials);
    inventory->version = pq_version_of(pq_buffer_bytes(&description));
}

/* The cause of a failure, or of a table's refusal, may lie outside what was walked. */
static void publish_versions(const walk *w)
{
    pq_inventory *inventory = w->inventory;
    if (!w->can_be_rechecked || inventory->table_format)
        return;
    PQ_EACH (c, &w->found)
        if (c->failure)
            return;
    pq_version *versions = pq_arena_alloc(&inventory->arena, w->versions.count, sizeof *versions);
    for (size_t i = 0; i < w->versions.count; i++)
        versions[i] = w->versions.items[i];
    inventory->directory_versions = versions;
}

static pq_status run(walk *w, const pq_listing *listing, pq_error *err)
{
    pq_pool *pool = w->runtime->io_pool;
    candidate top = {.item = {.path = w->inventory->path, .name = "", .stat.is_directory = true}};
    /* Any directory below the root may be a link, or lie beneath one. */
    top.is_link = *top.item.path && pq_store_io(w->store).has_real_paths;
    top.listing = pq_retain(listing);
    w->can_be_rechecked = !listing; /* which is older than the walk */
    clock_gettime(CLOCK_REALTIME, &w->started);
    pq_array_push(&w->level, top);
    for (unsigned depth = 0; w->level.count; depth++) {
        if (depth > MAX_DEPTH)
            return pq_fail(err, PQ_LIMIT, "directories nest over the limit of %d deep, at %s",
                           MAX_DEPTH, w->level.items->item.name);
        skip_repeated_directories(w);
        PQ_TRY(pq_pool_for(pool, w->level.count, list_directory, w, err));
        PQ_TRY(pq_walk_look_for_logs(w, err));
        descend(w);
        if (w->level.count)
            continue;
        PQ_TRY(pq_pool_for(pool, w->found.count, settle, w, err));
        requeue_directories(w);
    }
    PQ_TRY(pq_walk_judge_logs(w, err));
    skip_repeated_files(w);
    publish(w);
    publish_versions(w);
    return PQ_OK;
}

static void destroy(void *object)
{
    pq_inventory *inventory = object;
    pq_release(inventory->selection);
    pq_arena_free(&inventory->arena);
}

static pq_status take(walk w, const char *path, const pq_selection *selection,
                      const pq_listing *listing, pq_inventory **out, pq_error *err)
{
    PQ_AUTO pq_inventory *inventory = pq_shared_new(sizeof *inventory, destroy);
    inventory->path = pq_arena_copy(&inventory->arena, pq_bytes_of(path));
    inventory->selection = pq_retain(selection);
    w.inventory = inventory;
    pq_status status = run(&w, listing, err);
    clear(&w.level);
    clear(&w.found);
    pq_array_free(&w.listed);
    pq_array_free(&w.versions);
    pq_array_free(&w.tables);
    pq_routes_free(&w.routes);
    if (status == PQ_OK)
        *out = PQ_STEAL(inventory);
    return status;
}

pq_status pq_inventory_take(pq_runtime *runtime, pq_store *store, const char *path,
                            const pq_selection *selection, const pq_cancel *cancel,
                            pq_inventory **out, pq_error *err)
{
    return take((walk){runtime, store, .cancel = cancel}, path, selection, NULL, out, err);
}

pq_status pq_inventory_of_folder(pq_runtime *runtime, pq_store *store, const char *path,
                                 const pq_listing *listing, const pq_cancel *cancel,
                                 pq_inventory **out, pq_error *err)
{
    return take((walk){runtime, store, .cancel = cancel}, path, NULL, listing, out, err);
}

void pq_inventory_explain_lack(const pq_inventory *inventory, const char *lack, pq_error *out)
{
    const pq_manifest_file *example = inventory->left_out;
    for (size_t i = inventory->left_out_count; i--;)
        if (inventory->left_out[i].may_be_loss)
            example = &inventory->left_out[i];
    if (inventory->left_out_count)
        pq_error_set(out, PQ_UNSUPPORTED, "%s; %s, for one, is left out because %s", lack,
                     example->name, example->reason);
    else
        pq_error_set(out, PQ_UNSUPPORTED, "%s", lack);
}
